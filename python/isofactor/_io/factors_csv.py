"""Write the tables of factors and of features."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FORMULA_START = re.compile(r"\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")
_TAKEN = re.compile(r"^((id|outlier|piece|score|factor_\d+)(_sd)?$|\s*[=+\-@])")  # Or a formula.
_ROWS_AT_ONCE = 1 << 16


def write_factors(
    path: Path,
    ids: Sequence[str],
    factors: NDArray[np.floating],
    outliers: NDArray[np.bool_],
    pieces: NDArray[np.integer] | None = None,
    scores: NDArray[np.floating] | None = None,
    predicted: dict[str, NDArray[np.floating]] | None = None,
) -> None:
    rest = {"outlier": outliers, "piece": pieces, "score": scores}
    own = {_TAKEN.sub(r"known_\g<0>", name): x for name, x in (predicted or {}).items()}
    _write_columns(path, "id", ids, factors, **rest, **own)


def write_features(path: Path, names: Sequence[str], shares: NDArray[np.floating]) -> None:
    _write_columns(path, "feature", names, shares.round(6))


def _write_columns(
    path: Path, heading: str, names: Sequence[str], factors: Any, /, **rest: Any
) -> None:
    columns = {f"factor_{number}": own for number, own in enumerate(factors.T, start=1)}
    columns |= {name: own for name, own in rest.items() if own is not None}
    # A file name can hold bytes that are not valid UTF-8.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([heading, *columns])
        for start in range(0, max(len(names), *map(len, columns.values())), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            cells = (column[rows].tolist() for column in columns.values())
            writer.writerows(zip(map(_as_spreadsheet_text, names[rows]), *cells, strict=True))


def _as_spreadsheet_text(name: str) -> str:
    """Spreadsheets run a cell such as ``=1+1``, quoted or not, unless an apostrophe leads."""
    # The writer may leave a carriage return unquoted, where it would start a row.
    name = name.replace("\r", "\n")
    is_formula = _FORMULA_START.match(name) and not _SIGNED_NUMBER.fullmatch(name)
    return f"'{name}" if is_formula else name
