"""Files in, files out. A fault in the user's files is a ValueError that says where it is."""

from .factors_csv import write_factors
from .output import check_output, staged_output
from .read import read_samples
from .samples import Samples

__all__ = ["Samples", "check_output", "read_samples", "staged_output", "write_factors"]
