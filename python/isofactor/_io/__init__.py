"""Files in, files out. A fault in the user's files is a ValueError that says where it is."""

from .._input.options import ReadOptions
from .._input.samples import Samples
from .factors_csv import write_factors
from .formats import files_of, holds_images, read, read_samples

__all__ = [
    "ReadOptions",
    "Samples",
    "files_of",
    "holds_images",
    "read",
    "read_samples",
    "write_factors",
]
