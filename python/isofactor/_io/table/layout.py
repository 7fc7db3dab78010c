"""Find a table's header and first row from its first records."""

import re
from collections.abc import Callable
from itertools import accumulate, groupby
from statistics import mode
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._input.options import SPACES, ReadOptions
from ..._util.errors import InputError
from ..._util.messages import Message, Setting
from ..._util.naming import name_some
from .by_values import are_names
from .names import ID_NAME, joined_names
from .numbers import UNIT, is_number, is_quantity, is_word, parse_number, split_unit
from .records import Cells, Records, split_cells

_KEYWORD = re.compile(r"(?i)\W*(fields|columns|variables|names)[ :=]+")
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
    start = _first_row(head, numeric)
    above = {line: cells for line, cells in head.items() if line < start}
    if not header and options.header is not False:
        # With marks between cells, a header may also name columns that most rows leave empty.
        widest = width if text.delimiter == SPACES else 2**30
        widths = range(width - _has_names(typical), widest + 1)
        header = _best_header(above, numeric, widths)
        if not header or _KEYWORD.match(text.lines[header]):
            header = _header_in_comment(text, start, width) or header
        rows = [i for i in head if i >= start and not _most(UNIT.fullmatch, head[i], numeric)]
        is_header = _is_header([head[i] for i in rows], numeric, width, 0 < header == start - 1)
        if is_header is not False and options.header is None:
            notices.append(_numbers_read_as(bool(is_header), start))
        if is_header or (rows[1:] and options.stated("header") and not header):
            header, start = rows[:2]
    names, taken = text.cells(header) if header else [], [header]
    last = header or max(above, default=0)
    if options.header is not False and (
        joined := _joined_header(head, last, start, numeric, width)
    ):
        header, (names, taken) = last, joined
        notices += [_numbers_read_as(True, start)] * (start in taken)
        start = min((i for i in head if i >= start and i not in taken), default=start)
    broken = (i for i in head if max(taken) < i < start and _is_row(head[i], head[start], header))
    start = next(broken, start)
    # Titles, which are narrower than the header below them, need no mention.
    lines = (i for i in head if i > header or _filled_width(head[i]) == _filled_width(names))
    if skipped := name_some([str(line) for line in lines if line < start and line not in taken]):
        said = f"Skipped text above the first row, on line {skipped}. If that names the columns, "
        notices.append(Message(said, "give its line with ", Setting("header"), "."))
    if skipped := name_some(list(map(str, _take_legend(text, start, numeric)))):
        notices.append(f"Skipped text below the last row, on line {skipped}.")
    names = [""] * (len(names) == width - 1) + names  # R gives the row names' column no name.
    return Layout((names + [""] * width)[: max(width, _filled_width(names))], start, numeric)


def _numbers_read_as(is_header: bool, line: int) -> Message:
    said = "column names, although they are numbers" if is_header else "a sample"
    other = Setting("header", False if is_header else line)
    return Message(f"Read line {line} as {said}. If not so, give ", other, ".")


def _first_records(text: Records, options: ReadOptions) -> tuple[int, dict[int, Cells]]:
    """The header's line, if the user states it or it holds a model's features; and what follows."""
    header = options.stated("header") if type(options.stated("header")) is int else 0
    features = set(() if options.transpose else options.features or ())
    head, sizes = dict[int, Cells](), list[int]()
    for line in range(header + 1, len(text.lines)):
        if text.lines[line][:4] not in ("", "sep=") and any(cells := text.cells(line)):
            is_header = not header and features and features <= set(cells)
            header, head = (line, {}) if is_header else (header, head | {line: cells})
            # A preamble may describe every column in words, and those lines do not count.
            sizes += [len(cells)] * any(map(is_quantity, cells[1 :: 1 + len(cells) // 5]))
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


def _first_row(head: dict[int, Cells], numeric: list[int]) -> int:
    """Where the block of like rows begins. Rows of numbers may also stand among the text above."""
    rows = {line for line, cells in head.items() if _most(is_number, cells, numeric)}
    if not rows:
        raise ValueError(f"line {min(head)} and the lines after it are mostly not numbers.")
    votes = (1 if i in rows else -_most(is_word, cells, numeric) for i, cells in head.items())
    before = dict(zip(head, accumulate(votes), strict=True))
    return min(rows, key=lambda line: (before[line], line))


def _header_in_comment(text: Records, start: int, width: int) -> int:
    """Anywhere above the rows behind a keyword; or just above them, as NumPy writes it."""
    lines = ((i, text.comments.get(i, text.lines[i])) for i in range(start))
    written = [(i, own[found.end() :]) for i, own in lines if (found := _KEYWORD.match(own))]
    for line, names in [*written, (start - 1, text.comments.get(start - 1, "").lstrip("# "))]:
        cells = split_cells(names, text.delimiter)
        if _filled_width(cells) == width and not any(map(is_number, cells)):
            text.lines[line], text.comments[line] = "", names
            return line
    return 0


def _joined_header(
    head: dict[int, Cells], header: int, start: int, numeric: list[int], width: int
) -> tuple[Cells, list[int]] | None:
    """The names and their lines. Several rows are joined if one does not tell the columns apart."""
    # A merged cell is written only over its first column, so a row with gaps may also end early.
    head = {i: own + [""] * (width - len(own)) * ("" in own[1:]) for i, own in head.items()}
    if len(names := head.get(header, [])) < width:
        return None
    width, columns = len(names), [j for j in numeric if j or names[0]]
    rows = {i: [*cells, ""][:width] for i, cells in head.items() if abs(len(cells) - width) < 2}
    block = [
        i for i in rows if i < start and any(rows[i][1:]) and not _most(is_number, rows[i], numeric)
    ]
    if header not in block or _are_distinct(rows[header], columns):
        return None
    filled = {i: pd.Series(rows[i]).replace("", None).ffill().fillna("").tolist() for i in block}
    groups = [list(own) for _, own in groupby(numeric, lambda j: [r[j] for r in filled.values()])]
    runs = [tuple(rows.get(start, rows[header])[j] for j in own) for own in groups if own != [0]]
    if len(set(runs)) == 1 < len(runs):
        block.append(start)  # A last row of numbers that counts within each group.
    for lines in ([i for i in block if not _most(_is_unit, rows[i], numeric)], block):
        parts = [rows[i] if i == lines[-1] else filled[i] for i in lines]
        if parts[1:] and _are_distinct(names := joined_names(parts), columns):
            below = next((i for i in head if i > lines[-1]), start)
            # pandas names its index in a row of its own.
            if (n := _filled_width(head[below])) <= max(numeric[0], 1):
                return head[below][:n] + names[n:], [*lines, below]
            return names, lines
    return None


def _are_distinct(names: Cells, columns: list[int]) -> bool:
    return len({names[j] for j in columns} - {""}) == len(columns)


def _take_legend(text: Records, start: int, numeric: list[int]) -> list[int]:
    """Blanks the text below the block of rows. A last row that is only damaged stays, to fail."""
    row, below, n_legend = text.cells(start), list[int](), 0
    for line in range(len(text.lines) - 1, start, -1):
        if not (text.lines[line] and any(cells := text.cells(line))):
            n_legend = len(below)  # Set apart, it may also hold numbers or fill every column.
            continue
        values = [cells[j] for j in numeric if j < len(cells)]
        is_id = is_word(row[0]) and _form(cells[0]) <= _form(row[0])
        is_row = _most(is_number, cells, numeric) and len(values) == len(numeric)
        if is_row or not is_word(cells[0]) or (is_id and not any(map(is_word, values))):
            break
        is_narrow = _filled_width(cells) < len(row) and not any(map(is_number, values))
        n_legend += n_legend == len(below) and (is_narrow or text.delimiter == SPACES)
        below.append(line)
    for line in below[:n_legend]:
        text.lines[line] = ""
    return below[:n_legend][::-1]


def _form(name: str) -> set[str]:
    """What tells a sample's name from a sentence: how it starts, and its marks."""
    return {str(name[:1].isdigit()), *re.sub(r"[\w.-]", "", name)}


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
