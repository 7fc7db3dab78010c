"""Write the tables of factors and of features."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._mapping.fitted_map import Placement
from .._model import FactorModel
from .._util.types import Floats

_FORMULA_START = re.compile(r"\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")
_TAKEN = re.compile(r"^((id|outlier|piece|score|factor_\d+)(_sd)?$|\s*[=+\-@])")  # Or a formula.
_ROWS_AT_ONCE = 1 << 16


def write_factors(
    path: Path, ids: Sequence[str], model: FactorModel, placed: Placement, known: dict[str, Floats]
) -> None:
    each = enumerate(zip(placed.coordinates.T, model.categorical_, strict=True), start=1)
    columns = {f"factor_{j}": own.astype(int) if is_class else own for j, (own, is_class) in each}
    columns["outlier"] = placed.outliers
    if model._reports_pieces:
        columns["piece"] = placed.piece
    columns["score"] = placed.scores
    columns |= {_TAKEN.sub(r"known_\g<0>", name): own for name, own in known.items()}
    write_columns(path, "id", ids, columns)


def write_columns(path: Path, heading: str, names: Sequence[str], columns: dict[str, Any]) -> None:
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
