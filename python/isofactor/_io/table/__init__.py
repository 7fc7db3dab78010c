"""Read a delimited table as people and spreadsheets write it.

Bytes become lines, lines become records, the first records give the layout, and the layout turns
the rest into columns. Every record keeps its line number for messages, which pandas would lose.
"""

import re
from pathlib import Path

from ..limits import check_values
from ..options import ReadOptions
from ..samples import Samples, reading_progress
from .columns import collect_columns
from .layout import find_layout
from .lines import read_lines
from .orientation import samples_in_columns, samples_in_rows, take_named_rows
from .records import find_delimiter, split_records
from .workbook import sheet_lines

__all__ = ["read_table", "read_text", "read_workbook"]

# A float64 in its row, and another in the finished array.
_BYTES_PER_CELL = 16
_WORKBOOK_DATE = r"|\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+"


def read_table(path: Path, options: ReadOptions, *, progress: bool = False) -> Samples:
    options.refuse("a table", "key")
    notices: list[str] = []
    lines = read_lines(path, notices)
    return read_text(lines, find_delimiter(lines), options, notices, progress)


def read_workbook(path: Path, options: ReadOptions, *, progress: bool = False) -> Samples:
    notices: list[str] = []
    samples = read_text(sheet_lines(path, options, notices), "\t", options, notices, progress)
    for name, column in samples.aside.items():
        if column.dtype == object and all(re.fullmatch(_WORKBOOK_DATE, cell) for cell in column):
            samples.aside[name] = column.astype("datetime64[us]")
    return samples


def read_text(
    lines: list[str], delimiter: str, options: ReadOptions, notices: list[str], progress: bool
) -> Samples:
    options.refuse("a table", "resize")
    named_rows = take_named_rows(lines, delimiter, options.described) if options.transpose else {}
    features = None if options.transpose else options.features
    layout = find_layout(lines, delimiter, notices, features)
    options.named_columns([*layout.names, *named_rows])
    check_values(len(lines) * len(layout.names), _BYTES_PER_CELL)
    records = split_records(lines, delimiter, start=layout.first_line)
    with reading_progress(records, len(lines), "rows", progress) as bar:
        columns = collect_columns(bar, layout, options, notices)
    if options.transpose:
        return samples_in_columns(columns, layout, named_rows, notices)
    return samples_in_rows(columns, layout, options, notices)
