"""Find a table's header and first row from its first records."""

import re
from collections.abc import Callable
from statistics import mode
from typing import NamedTuple

import numpy as np

from ..._util.errors import InputError
from ..._util.messages import Message, Setting
from ..._util.naming import name_some
from ..options import SPACES, ReadOptions
from .by_values import are_names
from .numbers import UNIT, is_number, is_quantity, is_word, parse_number, split_unit
from .records import Cells, Records

# Genes are called "hid", "BID" and "Id2", so "id" counts only as a word of its own.
ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?id|id[ _.-]\D+|index|idx|name|barcode|no\.?|nr\.?|#|unnamed: \d+"
    r"|(sample|cell|patient|subject|row)[ _.-]?(id|name|no\.?|nr\.?|number)?)|.*[a-z]I[dD]"
)
_is_unit = re.compile(
    rf"[(\[].*|[-=_:\u2013\u2014]+|1|{UNIT.pattern}|(?i:units?|percent|celsius|kelvin"
    r"|(kilo|centi|milli)?(met(er|re)|gram|second|minute|hour|degree|volt|count|cell)s)"
).fullmatch


class Layout(NamedTuple):
    names: list[str]  # One per column; empty where the file gives none.
    line: int  # That of the first row.
    numeric: list[int]  # The columns that mostly hold numbers.


def find_layout(text: Records, options: ReadOptions, notices: list[str]) -> Layout:
    header, head = _first_records(text, options)  # The header's line is 0 while none is known.
    typical = _typical_rows(head)
    width = mode(map(_filled_width, typical))
    full = (cells[:width] for cells in typical if len(cells) >= width)
    counts = np.array([sum(map(is_number, column)) for column in zip(*full, strict=True)])
    numeric = np.flatnonzero(2 * counts > counts.max()).tolist()
    start = next((line for line, cells in head.items() if _most(is_number, cells, numeric)), 0)
    if not start:
        raise ValueError(f"line {min(head)} and the lines after it are mostly not numbers.")
    if not header and options.header is not False:
        # With marks between cells, a header may also name columns that most rows leave empty.
        widest = width if text.delimiter == SPACES else 2**30
        widths = range(width - _has_names(typical), widest + 1)
        header = _best_header({i: head[i] for i in head if i < start}, numeric, widths)
        above = text.cells(start - 1) if start - 1 in text.comments else []  # As NumPy writes it.
        if not header and _filled_width(above) == width and not any(map(is_number, above)):
            header = start - 1
        rows = [i for i in head if i >= start and not _most(UNIT.fullmatch, head[i], numeric)]
        is_header = _is_header([head[i] for i in rows], numeric, width, 0 < header == start - 1)
        if is_header is not False and options.header is None:
            said = "column names, although they are numbers" if is_header else "a sample"
            other = Setting("header", False if is_header else start)
            notices.append(Message(f"Read line {start} as {said}. If not so, give ", other, "."))
        if is_header or (rows[1:] and options.stated("header") and not header):
            header, start = rows[:2]
    broken = (i for i in head if header < i < start and _is_row(head[i], head[start], header))
    start, names = next(broken, start), text.cells(header) if header else []
    # Titles, which are narrower than the header below them, need no mention.
    lines = (i for i in head if i > header or _filled_width(head[i]) == _filled_width(names))
    if skipped := name_some([str(line) for line in lines if header != line < start]):
        said = f"Skipped text above the first row, on line {skipped}. If that names the columns, "
        notices.append(Message(said, "give its line with ", Setting("header"), "."))
    names = [""] * (len(names) == width - 1) + names  # R gives the row names' column no name.
    return Layout((names + [""] * width)[: max(width, _filled_width(names))], start, numeric)


def _first_records(text: Records, options: ReadOptions) -> tuple[int, dict[int, Cells]]:
    """The header's line, if the user states it or it holds a model's features; and what follows."""
    header = options.stated("header") if type(options.stated("header")) is int else 0
    features = set(() if options.transpose else options.features or ())
    head: dict[int, Cells] = {}
    for line in range(header + 1, len(text.lines)):
        if text.lines[line][:4] not in ("", "sep=") and any(cells := text.cells(line)):
            is_header = not header and features and features <= set(cells)
            header, head = (line, {}) if is_header else (header, head | {line: cells})
            sizes = list(map(len, head.values()))
            if len(head) == 200 or sum(sizes) > max(4000, 12 * max(sizes, default=0)):
                break
    return header, head


def _typical_rows(head: dict[int, Cells]) -> list[Cells]:
    """The later half of the rows, by their cells, because a long preamble can hold numbers too."""
    if not (rows := [cells for cells in head.values() if any(map(is_quantity, cells))]):
        advice = (Setting("delimiter"), ", ", Setting("encoding"), " or ", Setting("header"))
        raise InputError("found no rows of numbers. If there are some, give ", *advice, ".")
    sizes = np.cumsum(list(map(len, rows)))
    typical = rows[np.searchsorted(sizes, sizes[-1] / 2, "right") :]
    if not any(is_number(cell) for cells in typical for cell in cells):  # All have units.
        for cells in rows:
            cells[:] = [split_unit(cell)[0] for cell in cells]
    return typical


def _filled_width(cells: Cells) -> int:
    return next((j for j in range(len(cells), 0, -1) if cells[j - 1]), 0)


def _most(test: Callable[[str], object], cells: Cells, columns: list[int]) -> bool:
    return 2 * sum(j < len(cells) and bool(test(cells[j])) for j in columns) > len(columns)


def _has_names(rows: list[Cells]) -> bool:
    """Whether the first column could be row names, which alone may go without a column name."""
    labels = [cells[0] for cells in rows]
    words, is_unique = sum(map(is_word, labels)), len(set(labels)) == len(labels)
    return 2 * words > len(labels) or (is_unique and (words > 1 or "".join(labels).isdecimal()))


def _best_header(above: dict[int, Cells], numeric: list[int], widths: range) -> int:
    """The header's line, among titles above it and units below it."""
    merits: dict[int, tuple[int, ...]] = {}
    for line, cells in above.items():
        aligned = ["", *cells] if len(cells) <= numeric[-1] else cells
        if len(cells) in widths and not _most(lambda cell: not is_word(cell), aligned, numeric):
            names = {cell for cell in cells if cell and not cell.startswith(("(", "["))}
            has_id = len(names) >= len(numeric) and any(map(ID_NAME.fullmatch, names))
            is_units = line - 1 in merits and _most(_is_unit, aligned, numeric)
            merits[line] = has_id, not is_units, min(len(names), widths.start), line
    return max(merits.values(), default=[0])[-1]


def _is_header(records: list[Cells], numeric: list[int], width: int, has_one: bool) -> bool | None:
    """Whether the first record of numbers names the columns; None if it might."""
    first, rest = records[0], [cells for cells in records[1:] if len(cells) >= width]
    if not rest or len(first) < width - 1:
        return False
    if ID_NAME.fullmatch(first[0]) and all(cells[0] != first[0] for cells in rest):
        return True
    if len(first) < width:
        return not (has_one or is_word(first[0])) and _has_names(rest)
    numeric = [j for j in numeric[:300] if is_number(first[j])]
    rows = [[cells[j].replace(",", ".") for j in numeric] for cells in (first, *rest)]
    if not first[0] and all(cells[0] for cells in rest) and _has_names(rest):
        return len(set(rows[0])) == len(numeric)
    values = np.array([[parse_number(cell, ".") for cell in row] for row in rows])
    is_header = are_names(values, whole=["." not in "".join(row) for row in rows])
    return (None if is_header else False) if has_one else is_header


def _is_row(cells: Cells, row: Cells, header: int) -> bool:
    """A first row with gaps must fail as a row, and not vanish as a title or a row of units."""
    words, numbers = sum(map(is_word, cells)), sum(map(is_number, cells))
    if not header:
        return words == 0 or (numbers > 0 and len(cells) == len(row))
    is_text = words > sum(map(is_word, row)) or any(cell.startswith(("(", "[")) for cell in cells)
    return not (all(map(_is_unit, filter(None, cells))) or (is_text and not numbers))
