"""Split lines into cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from .numbers import is_number

SPACES = " "
"""The delimiter of a table whose cells are parted by any run of spaces and tabs."""

# Tabs, semicolons and bars come first because they seldom stand inside a cell, as commas do.
_MARKS = "\t;|,"
_SPACED_CELL = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')
_END_COMMENT = re.compile(r'(?<=\d) +# [^;|\t"]*$')
_LINES_JUDGED = 50
_CHARACTERS_JUDGED = 2000


class Record(NamedTuple):
    line: int
    """Where the record starts, counted from 1."""
    cells: list[str]
    is_comment: bool


def split_records(lines: Sequence[str], delimiter: str, start: int = 1) -> Iterator[Record]:
    """The records from line ``start`` on, without the empty ones."""
    index = start - 1
    while index < len(lines):
        line, used = lines[index], 1
        # "#N/A" and "#DIV/0!" are a spreadsheet's missing values.
        is_comment = bool(re.match(r" *#(?!N/A|[A-Z/0]+[!?])", line))
        if " # " in line:
            line = _END_COMMENT.sub("", line)
        if delimiter == SPACES:
            cells = _split_on_spaces(line)
        elif '"' in line and not is_comment:
            following = (lines[later] for later in range(index + 1, len(lines)))
            cells, used = _split_quoted(line, following, delimiter)
        else:
            cells = line.split(delimiter)
        cells = list(map(str.strip, cells))
        if any(cells):
            yield Record(index + 1, cells, is_comment)
        index += used


def find_delimiter(lines: Sequence[str]) -> str:
    """The delimiter that parts most lines into several cells with a number among them."""
    filled = list(islice((line for line in reversed(lines) if re.search(r"\d", line)), 10_000))
    judged = [line for line in filled if not line.lstrip().startswith("#")] or filled
    judged = [line[:_CHARACTERS_JUDGED] for line in reversed(judged[:_LINES_JUDGED])]

    def text_cells(delimiter: str) -> list[str] | None:
        rows = [record.cells for record in split_records(judged, delimiter)]
        parted = sum(len(row) > 1 and any(map(is_number, row)) for row in rows)
        if 2 * parted <= len(rows):
            return None
        return [cell for row in rows for cell in row if cell and not is_number(cell)]

    spaced = text_cells(SPACES)
    for mark in _MARKS:
        marked = text_cells(mark)
        if marked is not None:
            # In "1,5 2,5" the commas belong to the numbers.
            if spaced is not None and len(spaced) < len(marked) and mark not in "".join(spaced):
                return SPACES
            return mark
    # A header whose names hold digits can outvote a single row.
    return find_delimiter(filled[:1]) if spaced is None and 1 < len(filled) < 5 else SPACES


def _split_on_spaces(line: str) -> list[str]:
    if '"' not in line:
        return line.split()
    return [bare or quoted.replace('""', '"') for quoted, bare in _SPACED_CELL.findall(line)]


def _split_quoted(line: str, following: Iterator[str], delimiter: str) -> tuple[list[str], int]:
    """The cells, and how many lines they took: a quoted cell may hold line breaks."""
    closed = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line)
    source = (f"{text}\n" for text in chain([closed], following))
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        # A stray quote is text. To read on in search of its partner would swallow rows.
        return line.split(delimiter), 1
