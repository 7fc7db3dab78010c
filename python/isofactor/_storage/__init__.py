"""Fitted models in files. docs/model-files.md defines the format."""

from .attachment import Attachment
from .model import load, read_model, save, write_model

__all__ = ["Attachment", "load", "read_model", "save", "write_model"]
