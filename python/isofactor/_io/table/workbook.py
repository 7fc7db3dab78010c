"""Read a sheet of an Excel workbook as the lines of a tab-delimited table, one for each row."""

import re
import warnings
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd

from ..libraries import import_extra, parsing
from ..limits import check_text
from ..options import ReadOptions, no_such
from ..samples import name_some
from .numbers import is_quantity
from .records import quoted

_KIND = "an Excel workbook"
UNCALCULATED = "It has formulas that were never calculated. Recalculate it and save it."


def sheet_lines(path: Path, options: ReadOptions, notices: list[str]) -> list[str]:
    with parsing(_KIND), ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        mains = [archive.open(name) for name in archive.namelist() if "workbook" in name]
        # Programs that cannot calculate set this, and save no result or 0 for every formula.
        is_stale = any(re.search(b'CalcOnLoad="(1|true)', main.read(1 << 24)) for main in mains)
    check_text(size)
    name = _choose(_sheets(path, None), options, notices)
    cells = _sheets(path, name)[name]
    if (is_formula := cells.map(_is_formula)).any(axis=None):
        results = _sheets(path, name, results=True)[name].reindex_like(cells).fillna("")
        has_result = (is_formula & ~results.isin(["", 0])).any()
        is_stale |= bool(is_formula.sum().sum() > 9 and not has_result.any())
        lacking = is_formula & ((results == "") | ~has_result) & is_stale
        notices += [UNCALCULATED] * bool(lacking.any(axis=None))
        cells = results.mask(lacking, cells)
    texts = ([re.sub(r"[\t\r\n]+", " ", str(cell)) for cell in row] for row in cells.to_numpy())
    return ["\t".join(quoted(text) if '"' in text else text for text in row) for row in texts]


def _sheets(path: Path, name: str | None, results: bool = False) -> dict[str, Any]:
    """That sheet, or else the first rows of each."""
    load, frames = import_extra("openpyxl", _KIND).load_workbook, {}
    with parsing(_KIND), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # Of styles that saving would lose.
        with closing(load(path, read_only=True, data_only=results)) as book:
            for sheet in [book[name]] if name else book.worksheets:
                sheet.reset_dimensions()  # A wrong extent would cut the table short.
                rows = pd.DataFrame(islice(sheet.values, None if name else 300), dtype=object)
                frames[sheet.title] = rows.where(rows.notna(), "")
                frames[sheet.title].attrs["is_hidden"] = sheet.sheet_state != "visible"
    return frames


def _choose(sheets: dict[str, Any], options: ReadOptions, notices: list[str]) -> str:
    filled = [name for name, cells in sheets.items() if (cells != "").any(axis=None)]
    if options.key in filled:
        return str(options.key)
    if key := options.stated("key"):
        raise no_such("filled sheet", key, filled)
    if not (shown := [name for name in filled if not sheets[name].attrs["is_hidden"]] or filled):
        raise ValueError("the workbook is empty.")
    texts = {name: map(str, sheets[name].to_numpy().flat) for name in shown}
    numeric = [name for name in shown if any(is_quantity(t) or t[:1] == "=" for t in texts[name])]
    if len(likely := numeric or shown) != 1:
        names = name_some([f'"{name}"' for name in shown], limit=30)
        raise ValueError(f"Choose a sheet with --key: {names}.")
    if len(filled) > 1:
        notices.append(f'Read the sheet "{likely[0]}". The others are hidden or hold no numbers.')
    return likely[0]


def _is_formula(cell: Any) -> bool:
    return cell.startswith("=") if isinstance(cell, str) else hasattr(cell, "ref")
