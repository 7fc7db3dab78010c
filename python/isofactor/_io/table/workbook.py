"""Turn a sheet of an Excel workbook into the lines of a tab-delimited table, one for each row."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from ..libraries import import_extra, parsing
from ..limits import check_text
from ..options import ReadOptions, no_such
from ..samples import name_some
from .numbers import is_number

_KIND = "an Excel workbook"


def sheet_lines(path: Path, options: ReadOptions, notices: list[str]) -> list[str]:
    with parsing(_KIND), ZipFile(path) as archive:
        unpacked_size = sum(member.file_size for member in archive.infolist())
    check_text(unpacked_size)
    with _workbook(path, results=False) as book:
        filled = [sheet.title for sheet in book.worksheets if any(map(_has_value, _rows(sheet)))]
        numeric = [name for name in filled if any(map(_has_number, _rows(book[name])))]
    name = _choose(filled, numeric or filled, options)
    if name != options.key and len(filled) > 1:
        notices.append(f'Read the sheet "{name}", since the others hold no numbers.')
    with _workbook(path, results=False) as book:
        rows = list(_rows(book[name]))
    if any(map(_is_formula, (cell for row in rows for cell in row))):
        # A formula that was never calculated has no result, and then stays the text that it is.
        with _workbook(path, results=True) as book:
            rows = [
                tuple(typed if result is None else result for typed, result in zip_longest(*pair))
                for pair in zip(rows, _rows(book[name]), strict=True)
            ]
    width = max(map(len, rows))
    return ["\t".join([*map(_cell_text, row), *[""] * (width - len(row))]) for row in rows]


@contextmanager
def _workbook(path: Path, *, results: bool) -> Iterator[Any]:
    openpyxl = import_extra("openpyxl", _KIND)
    with parsing(_KIND), warnings.catch_warnings():
        # They concern styles and extensions that would be lost on saving.
        warnings.filterwarnings("ignore", module="openpyxl")
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=results)) as book:
            yield book


def _rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    # Some programs record a wrong extent, which would cut the table short.
    sheet.reset_dimensions()
    return sheet.iter_rows(values_only=True)


def _choose(filled: list[str], likely: list[str], options: ReadOptions) -> str:
    if options.key in filled:
        return str(options.key)
    if options.key is not None and "key" not in options.remembered:
        raise no_such("filled sheet", options.key, filled)
    if not filled:
        raise ValueError("the workbook is empty.")
    if len(likely) > 1:
        names = name_some([f'"{name}"' for name in filled], limit=30)
        raise ValueError(f"Choose a sheet with --key: {names}.")
    return likely[0]


def _has_value(row: tuple[Any, ...]) -> bool:
    return any(cell is not None for cell in row)


def _has_number(row: tuple[Any, ...]) -> bool:
    return any(is_number(str(cell)) or _is_formula(cell) for cell in row)


def _is_formula(cell: Any) -> bool:
    return cell.startswith("=") if isinstance(cell, str) else hasattr(cell, "ref")


def _cell_text(cell: Any) -> str:
    text = "" if cell is None else re.sub(r"[\t\r\n]+", " ", str(cell))
    return '"' + text.replace('"', '""') + '"' if '"' in text else text
