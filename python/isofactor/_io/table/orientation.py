"""Take a table's samples from its rows, or from its columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..options import ReadOptions
from ..samples import Samples, row_numbers
from .columns import Columns
from .layout import Layout
from .numbers import is_missing, parse_numbers
from .records import split_records


def samples_in_rows(
    columns: Columns, layout: Layout, options: ReadOptions, notices: list[str]
) -> Samples:
    aside = {}
    for j, cells in columns.labels.items():
        name = layout.names[j] or f"column {j + 1}"
        if any(cells) and (not options.aside or name in options.described):
            aside[f"{name} ({j + 1})" if name in aside else name] = _typed(cells, layout.decimal)
    ids = columns.ids or row_numbers(len(columns.values))
    return Samples(columns.values, ids, notices, _measured_names(columns, layout), aside)


def samples_in_columns(
    columns: Columns, layout: Layout, named_rows: Mapping[str, list[str]], notices: list[str]
) -> Samples:
    aside = {
        name: _typed([cells[j] if j < len(cells) else "" for j in columns.measured], layout.decimal)
        for name, cells in named_rows.items()
    }
    ids = _measured_names(columns, layout) or row_numbers(len(columns.measured))
    return Samples(columns.values.T, ids, notices, columns.ids, aside)


def take_named_rows(lines: list[str], delimiter: str, names: Sequence[str]) -> dict[str, list[str]]:
    """Blank the rows that start with one of these names, which may hold text, and return them."""
    taken = {}
    for index, line in enumerate(lines):
        if line.lstrip(' "').startswith(tuple(names)):
            for record in split_records([line], delimiter):
                if record.cells[0] in names:
                    taken[record.cells[0]], lines[index] = record.cells, ""
    return taken


def _measured_names(columns: Columns, layout: Layout) -> list[str] | None:
    names = [layout.names[j] for j in columns.measured]
    return names if any(names) else None


def _typed(cells: Sequence[str], decimal: str) -> NDArray[Any]:
    """Numbers, with NaN for gaps, if every cell is one or the other; otherwise text."""
    numbers = parse_numbers(cells, decimal)
    unread = {cell for cell, number in zip(cells, numbers, strict=True) if not np.isfinite(number)}
    is_numeric = all(map(is_missing, unread)) and np.isfinite(numbers).any()
    return numbers if is_numeric else np.array(cells, dtype=object)
