"""Make each line hold one record, and split a record into cells."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from ..._input.options import SPACES, ReadOptions
from .numbers import is_number, is_quantity

# Tabs, semicolons and bars come first because they seldom stand inside a cell, as commas do.
_MARKS = "\t;|,"
_QUOTED = r'"([^"]*(?:""[^"]*)*)"'
# "#N/A" and "#DIV/0!" are a spreadsheet's missing values.
_COMMENT = re.compile(r" *#(?!N/A|[A-Z/0]+[!?])")
_END_COMMENT = re.compile(r'(?<=\d) +# [^;|\t"]*$')
_FRACTION = re.compile(r",0\d").search  # A cell of its own would not start with a zero.
Cells = list[str]


def split_cells(line: str, delimiter: str) -> list[str]:
    """A quote that does not enclose a whole cell is text."""
    if '"' not in line:
        return line.split() if delimiter == SPACES else list(map(str.strip, line.split(delimiter)))
    return [(bare or inner.replace('""', '"')).strip() for inner, bare in _cells(line, delimiter)]


def needlessly_quoted(line: str, delimiter: str) -> set[int]:
    """The cells that are numbers in quotes, which say that they are text."""
    cells = enumerate(_cells(line, delimiter) if '"' in line else ())
    return {j for j, (inner, _) in cells if is_number(inner) and delimiter not in inner}


def _cells(line: str, delimiter: str) -> list[tuple[str, str]]:
    if delimiter == SPACES:
        return re.findall(rf"{_QUOTED}(?![^ \t])|([^ \t]+)", line)
    mark = re.escape(delimiter)
    return re.findall(rf"{mark} *(?:{_QUOTED} *(?={mark}|$)|([^{mark}]*))", delimiter + line)


def find_delimiter(lines: list[str], options: ReadOptions) -> str:
    """The delimiter that parts most of the last lines into cells with a number among them."""
    last = [line[:2000] for line in islice(filter(re.compile(r"\d").search, reversed(lines)), 1000)]
    judged = ([line for line in last if not _COMMENT.match(line)] or last)[:50]

    def text_cells(delimiter: str) -> list[str] | None:
        rows = [split_cells(line, delimiter) for line in judged]
        fits = 2 * sum(len(row) > 1 and any(map(is_quantity, row)) for row in rows) > len(rows)
        return [c for row in rows for c in row if c and not is_quantity(c)] if fits else None

    spaced = text_cells(SPACES)
    has_fraction = options.decimal == "," or ("," not in lines[0] and _FRACTION(" ".join(last)))
    if has_fraction and judged[1:] and all(map(is_number, judged[:-1])):  # One column.
        return SPACES
    for mark in (options.delimiter or "").strip() + _MARKS:
        if (marked := text_cells(mark)) is not None:
            # In "1,5 2,5" the commas belong to the numbers.
            is_spaced = spaced is not None and len(spaced) < len(marked)
            unquoted = "".join(cell for cell in spaced or () if " " not in cell)
            return SPACES if is_spaced and mark not in unquoted else mark
    # A header whose names hold digits can outvote a single row.
    return find_delimiter(last[:1], options) if spaced is None and 1 < len(last) < 5 else SPACES


class Records:
    """Lines by their numbers, from 1. Those of comments are blank."""

    def __init__(self, lines: list[str], delimiter: str) -> None:
        self.lines, self.delimiter = ["", *lines], delimiter
        self._take_comments()
        self._pair_quotes()

    def cells(self, line: int) -> list[str]:
        text = self.lines[line] or self.comments.get(line, "").lstrip("# ")
        return split_cells(text, self.delimiter)

    def take_rows(self, names: list[str]) -> Iterator[list[str]]:
        """Blanks the rows that start with one of these names, and gives their cells."""
        for line, text in enumerate(self.lines):
            if text.lstrip(' "').startswith(tuple(names)) and self.cells(line)[0] in names:
                yield self.cells(line)
                self.lines[line] = ""

    def _take_comments(self) -> None:
        marked = {i: _END_COMMENT.sub("", text) for i, text in enumerate(self.lines) if "#" in text}
        others = (i for i, text in enumerate(self.lines) if text and not _COMMENT.match(text))
        has_rows = any(any(map(is_quantity, self.cells(line))) for line in islice(others, 200))
        comment = _COMMENT if has_rows else re.compile(r" *#(\W|$)")  # The rows are "#1", "#2".
        self.comments = {line: text for line, text in marked.items() if comment.match(text)}
        for line, text in marked.items():
            self.lines[line] = "" if line in self.comments else text

    def _pair_quotes(self) -> None:
        """Joins the lines of a cell that holds line breaks, and makes any other lone quote text."""
        lines, mark = self.lines, self.delimiter
        odd = [i for i, text in enumerate(lines) if '"' in text and text.count('"') % 2]
        for first, last in pairwise(odd + odd[-1:]):
            cells = _cells(joined := "\n".join(lines[first : last + 1]), mark)
            held = [cell.replace("\n", mark).split(mark) for cell, _ in cells if "\n" in cell]
            swallows_row = any(len(h) > len(cells) and any(map(is_number, h)) for h in held)
            if held and not swallows_row and not any("\n" in bare for _, bare in cells):
                lines[first : last + 1] = [joined, *[""] * (last - first)]
            elif lines[first]:
                lines[first] = mark.join(map(quoted, self.cells(first)))


def quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
