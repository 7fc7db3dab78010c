"""Read a sheet of an Excel workbook as the lines of a tab-delimited table, one for each row."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd

from ..._input.limits import check_text
from ..._input.options import ReadOptions
from ..._util.libraries import import_extra, parsing
from ..._util.naming import name_some, no_such
from .numbers import is_number, is_quantity
from .records import quoted

_KIND = "an Excel workbook"
# Programs that cannot calculate set the last two, and save no result or 0 for every formula.
_MARKS = (b"mergeCell ", b'CalcOnLoad="1', b'CalcOnLoad="true')
_AS_STORED: dict[str, Any] = {"header": None, "dtype": object, "na_filter": False}
UNCALCULATED = "Some formulas seem never to have been calculated. Recalculate the workbook."


def sheet_lines(path: Path, options: ReadOptions, notices: list[str]) -> list[str]:
    import_extra("openpyxl", _KIND)
    with parsing(_KIND), ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    check_text(size)
    with parsing(_KIND), ZipFile(path) as archive:
        parts = (archive.read(name) for name in archive.namelist() if name.endswith(".xml"))
        marks = {mark for part in parts for mark in _MARKS if mark in part}
    is_stale, is_merged = bool(marks - {_MARKS[0]}), _MARKS[0] in marks
    name = _choose_sheet(path, options, notices)
    cells = _read_sheet(path, name, is_merged)
    if (is_formula := cells.map(lambda c: str(c)[:1] == "=" or hasattr(c, "ref"))).any(axis=None):
        results = _read_sheet(path, name, is_merged, results=True)
        results = results.reindex(cells.index, columns=cells.columns, fill_value="")
        has_result = (is_formula & ~results.isin(["", 0])).any()  # For each column.
        lacks_result = is_formula & ((results == "") | ~has_result) & is_stale
        notices += [UNCALCULATED] if lacks_result.any(axis=None) or not has_result.any() else []
        cells = results.mask(lacks_result, cells)
    return ["\t".join([_written(cell, options) for cell in row]) for row in cells.to_numpy()]


@contextmanager
def _opened(path: Path, **settings: bool) -> Iterator[Any]:
    with parsing(_KIND), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # Of styles that saving would lose.
        with pd.ExcelFile(path, "openpyxl", engine_kwargs={"data_only": False} | settings) as file:
            yield file


def _read_sheet(path: Path, name: str, is_merged: bool, results: bool = False) -> Any:
    """A merged cell counts in each of its rows. Only openpyxl's slower way shows them."""
    with _opened(path, data_only=results, read_only=not is_merged) as file:
        cells: Any = pd.read_excel(file, name, **_AS_STORED)
        for span in file.book[name].merged_cells.ranges if is_merged else ():
            own = cells.iloc[span.min_row - 1 : span.max_row, span.min_col - 1 : span.min_col]
            if own.size:
                cells.iloc[own.index, span.min_col - 1] = own.iat[0, 0]
        # An ID such as 007 is stored as 7, with a format that shows its zeros.
        first = chain.from_iterable(file.book[name].iter_rows(max_row=min(len(cells), 100)))
        formats = {c.column - 1: c.number_format for c in first if type(c.value) is int}
    for j in (j for j, own in formats.items() if re.fullmatch("00+", own)):
        cells[j] = [f"{c:0{len(formats[j])}}" if type(c) is int else c for c in cells[j]]
    return cells


def _choose_sheet(path: Path, options: ReadOptions, notices: list[str]) -> str:
    with _opened(path) as file:
        sheets = pd.read_excel(file, None, nrows=300, **_AS_STORED)
        hidden = [sheet.title for sheet in file.book if sheet.sheet_state != "visible"]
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
    return quoted(text) if '"' in text or (isinstance(cell, str) and is_number(text)) else text
