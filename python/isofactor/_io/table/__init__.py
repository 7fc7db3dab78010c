"""Read a table: its first records give the layout, pandas the body, and each column gets a role."""

import re
from pathlib import Path

import numpy as np

from ..._input.options import ReadOptions
from ..._input.samples import Samples
from ..._util.errors import InputError, message_of
from ..._util.naming import name_some
from .body import parse_body
from .layout import find_layout
from .lines import read_lines
from .numbers import is_number
from .records import Records, find_delimiter
from .roles import as_samples
from .workbook import UNCALCULATED, sheet_lines

_WRITTEN_DATE = re.compile(r"|\d{4}-\d\d-\d\d( \d\d:\d\d:[\d.]+)?")


def read_table(path: Path, options: ReadOptions, progress: bool) -> Samples:
    options.refuse("a table", "key", "resize")
    notices: list[str] = []
    lines = read_lines(path, notices, options)
    text = Records(lines, options.stated("delimiter") or find_delimiter(lines, options))
    return _read(text, options, notices, progress)


def read_workbook(path: Path, options: ReadOptions, progress: bool) -> Samples:
    notices: list[str] = []
    text = Records(sheet_lines(path, options, notices), "\t")
    try:
        samples = _read(text, options, notices, progress)
    except ValueError as error:
        cause = f" {UNCALCULATED}" * (UNCALCULATED in notices)
        raise InputError(message_of(error), cause) from None
    for name, column in samples.aside.items():
        if column.dtype == object and all(map(_WRITTEN_DATE.fullmatch, column)):
            samples.aside[name] = column.astype("datetime64[us]")
    return samples


def _read(text: Records, options: ReadOptions, notices: list[str], progress: bool) -> Samples:
    # The rows that describe a transposed table's samples may hold text.
    described = list(text.take_rows(options.described)) if options.transpose else []
    layout = find_layout(text, options, notices)
    below = {line: text.cells(line) for line in text.comments if line > layout.line}
    full = (i for i, c in below.items() if len(c) >= len(layout.names) and any(map(is_number, c)))
    if skipped := name_some(list(map(str, full))):
        notices.append(f'Skipped rows that start with "#", on line {skipped}.')
    rows = {row[0]: np.array(row + [""] * len(layout.names), object) for row in described}
    body = parse_body(text, layout, options, progress)._replace(described_rows=rows)
    if short := name_some(body.short_lines):
        notices.append(f"Read the cells that short rows lack as gaps at the end, on line {short}.")
    return as_samples(body, options, notices)
