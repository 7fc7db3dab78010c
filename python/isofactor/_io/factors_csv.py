"""Write the table of factors."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_FORMULA_START = re.compile(r"\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")


def write_factors(
    path: Path,
    ids: Sequence[str],
    factors: NDArray[np.floating],
    outliers: NDArray[np.bool_],
    pieces: NDArray[np.integer] | None = None,
) -> None:
    columns = {"id": [_as_spreadsheet_text(name) for name in ids]}
    for number, factor in enumerate(factors.T, start=1):
        columns[f"factor_{number}"] = factor.tolist()
    columns["outlier"] = outliers.tolist()
    if pieces is not None:
        columns["piece"] = pieces.tolist()
    # A file name can hold bytes that are not valid UTF-8.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))


def _as_spreadsheet_text(name: str) -> str:
    """Spreadsheets run a cell such as ``=1+1``, quoted or not, unless an apostrophe leads."""
    # The writer may leave a carriage return unquoted, where it would start a row.
    name = name.replace("\r", "\n")
    is_formula = _FORMULA_START.match(name) and not _SIGNED_NUMBER.fullmatch(name)
    return f"'{name}" if is_formula else name
