"""Read a sheet of an Excel workbook as the lines of a tab-delimited table, one for each row."""

import re
import warnings
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd

from ..._util.naming import name_some, no_such
from ..libraries import import_extra, parsing
from ..limits import check_text
from ..options import ReadOptions
from .numbers import is_quantity
from .records import quoted

_KIND = "an Excel workbook"
UNCALCULATED = "Some formulas seem never to have been calculated. Recalculate the workbook."


def sheet_lines(path: Path, options: ReadOptions, notices: list[str]) -> list[str]:
    import_extra("openpyxl", _KIND)
    with parsing(_KIND), ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        mains = [archive.open(name) for name in archive.namelist() if "workbook" in name]
        # Programs that cannot calculate set this, and save no result or 0 for every formula.
        is_stale = any(re.search(b'CalcOnLoad="(1|true)', main.read(1 << 24)) for main in mains)
    check_text(size)
    name = _choose_sheet(path, options, notices)
    cells, _ = _read_sheets(path, name)
    if (is_formula := cells.map(lambda c: str(c)[:1] == "=" or hasattr(c, "ref"))).any(axis=None):
        results = _read_sheets(path, name, results=True)[0]
        results = results.reindex(cells.index, columns=cells.columns, fill_value="")
        has_result = (is_formula & ~results.isin(["", 0])).any()  # For each column.
        lacks_result = is_formula & ((results == "") | ~has_result) & is_stale
        notices += [UNCALCULATED] if lacks_result.any(axis=None) or not has_result.any() else []
        cells = results.mask(lacks_result, cells)
    return ["\t".join([_written(cell, options) for cell in row]) for row in cells.to_numpy()]


def _read_sheets(path: Path, name: str | None, results: bool = False) -> tuple[Any, list[str]]:
    """The cells of that sheet, or else the first rows of each; and the names of the hidden ones."""
    with parsing(_KIND), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # Of styles that saving would lose.
        with pd.ExcelFile(path, "openpyxl", engine_kwargs={"data_only": results}) as file:
            rows = None if name else 300
            cells = file.parse(name, header=None, nrows=rows, dtype=object, na_filter=False)
            return cells, [sheet.title for sheet in file.book if sheet.sheet_state != "visible"]


def _choose_sheet(path: Path, options: ReadOptions, notices: list[str]) -> str:
    sheets, hidden = _read_sheets(path, None)
    filled = [name for name, cells in sheets.items() if cells.size]
    if options.key in filled:
        return str(options.key)
    if key := options.stated("key"):
        raise no_such("filled sheet", key, filled)
    if not (shown := [name for name in filled if name not in hidden] or filled):
        raise ValueError("the workbook is empty.")
    texts = {name: map(str, sheets[name].to_numpy().flat) for name in shown}
    numeric = [name for name in shown if any(is_quantity(t) or t[:1] == "=" for t in texts[name])]
    if len(likely := numeric or shown) > 1:
        names = name_some([f'"{name}"' for name in shown], limit=30)
        raise ValueError(f"Choose a sheet with --key: {names}.")
    if len(filled) > 1:
        notices.append(f'Read the sheet "{likely[0]}". The others are hidden or hold no numbers.')
    return likely[0]


def _written(cell: Any, options: ReadOptions) -> str:
    if isinstance(cell, float):  # pandas gives NaN for errors, such as #DIV/0!.
        return str(cell).replace(".", options.decimal or ".").replace("nan", "#ERROR!")
    text = re.sub(r"[\t\r\n]+", " ", str(cell))
    return quoted(text) if '"' in text else text
