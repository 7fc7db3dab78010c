"""Read a NumPy array file."""

from pathlib import Path
from tokenize import TokenError

from numpy.lib.format import open_memmap

from .samples import Samples, row_numbers


def read_npy(path: Path) -> Samples:
    try:
        # A memory map costs no copy, and cannot hold pickled objects.
        values = open_memmap(path, mode="r")
    except (ValueError, EOFError, OverflowError, SyntaxError, TokenError) as error:
        raise ValueError(
            f"not a whole .npy array of numbers ({error}). Write it again with numpy.save; "
            "pickled objects are never loaded."
        ) from error
    if values.dtype.kind not in "biuf":
        raise ValueError(f"the array holds {values.dtype}, but real numbers are needed.")
    if not 2 <= values.ndim <= 4:
        raise ValueError(
            f"the array has shape {values.shape}, but (samples, features) or "
            "(samples, height, width[, channels]) is needed."
        )
    return Samples(values, row_numbers(len(values)))
