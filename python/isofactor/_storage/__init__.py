"""Fitted estimators in files. docs/model-files.md defines the format."""

from .model import NETWORK_FORMAT, read_model, write_model

__all__ = ["NETWORK_FORMAT", "read_model", "write_model"]
