"""Find a table's header, first row and decimal mark from its first records."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import mode

from ..samples import name_some
from .numbers import find_decimal_mark, is_number, is_word, parse_numbers
from .records import SPACES, Record, split_records

_RECORDS_JUDGED = 200
_CELLS_JUDGED = 200_000
# Genes are called "hid", "BID" and "Id2", so "id" counts only as a word of its own.
ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?id|id[ _.-]\D+|index|idx|name|barcode|no\.?|nr\.?|#|unnamed: \d+"
    r"|(sample|cell|patient|subject|row)[ _.-]?(id|name|no\.?|nr\.?|number)?)|.*[a-z]I[dD]"
)


@dataclass(frozen=True)
class Layout:
    names: list[str]
    """One per column; empty where the file gives none."""
    first_line: int
    decimal: str
    plain_columns: list[int]
    """Columns in which every judged row has a number."""
    hash_starts_rows: bool
    """Whether lines that start with "#" are rows ("#1", "#2") and not comments."""
    shows_empty_cells: bool


def find_layout(
    lines: Sequence[str], delimiter: str, notices: list[str], features: Sequence[str] | None = None
) -> Layout:
    """A record that holds all the ``features`` is the header, whatever it looks like."""
    head, hash_starts_rows = _first_records(lines, delimiter)
    expected = set(features or ())
    known = next((record for record in head if expected and expected <= set(record.cells)), None)
    below = head[head.index(known) + 1 :] if known else head
    numeric = [record for record in below if any(map(is_number, record.cells))]
    if not numeric:
        raise ValueError("found no rows of numbers.")
    # The later half, because a long preamble can hold numbers too.
    typical = numeric[len(numeric) // 2 :]
    width = mode(_filled_width(record.cells) for record in typical)
    columns = _number_columns([r.cells for r in typical if len(r.cells) >= width], width)

    first = len(head) - len(below)
    start = next((i for i in range(first, len(head)) if _is_row(head[i].cells, columns)), None)
    if start is None:
        raise ValueError(f"line {numeric[0].line} and the lines after it are mostly not numbers.")
    header = known
    if not known and _is_header_of_numbers(head[start:], columns, width):
        notices.append(f"Read line {head[start].line} as column names, although they are numbers.")
        header = head[start]
        start += 1
    elif not known:
        narrowest = width - _starts_with_row_names([record.cells for record in typical])
        # With marks between cells, a header may also name columns that most rows leave empty.
        widest = width if delimiter == SPACES else sys.maxsize - 1
        header = _best_header(head[:start], columns, range(narrowest, widest + 1))
    start = _step_back_over_broken_rows(head, start, header)
    if header is None:
        header = _commented_header(lines, delimiter, head[start].line, width)
    _notice_skipped([record for record in head[:start] if record is not header], header, notices)

    rows = [record.cells for record in head[start:]]
    names = header.cells if header else []
    if len(names) == width - 1:
        # R leaves the column of row names out of the header.
        names = ["", *names]
    names = names[: _filled_width(names)]
    # Only lines with a mark in a cell are evidence, and a table of counts may have none.
    may_hold_mark = re.compile('[."]' if delimiter == "," else '[.,"]').search
    marked = [line if may_hold_mark(line) else "" for line in lines]
    body = split_records(marked, delimiter, head[start].line)
    decimal = find_decimal_mark(
        (
            (record.line, [record.cells[j] for j in columns if j < len(record.cells)])
            for record in body
            if hash_starts_rows or not record.is_comment
        ),
        usual="," if delimiter == ";" else ".",
    )
    return Layout(
        names=names + [""] * (width - len(names)),
        first_line=head[start].line,
        decimal=decimal,
        plain_columns=[j for j in columns if all(j < len(r) and is_number(r[j]) for r in rows)],
        hash_starts_rows=hash_starts_rows,
        shows_empty_cells=delimiter != SPACES,
    )


def _first_records(lines: Sequence[str], delimiter: str) -> tuple[list[Record], bool]:
    """The first records that are not comments, and whether "#" starts rows in this file."""
    head: list[Record] = []
    n_cells = 0
    for record in split_records(lines, delimiter):
        if not record.is_comment and not lines[record.line - 1].startswith("sep="):
            head.append(record)
            n_cells += len(record.cells)
            if len(head) == _RECORDS_JUDGED or (n_cells > _CELLS_JUDGED and len(head) >= 20):
                break
    if any(is_number(cell) for record in head for cell in record.cells):
        return head, False
    unspaced = (r for r in split_records(lines, delimiter) if not re.match(r"#( |$)", r.cells[0]))
    return list(islice(unspaced, _RECORDS_JUDGED)), True


def _filled_width(cells: Sequence[str]) -> int:
    return next((j for j in range(len(cells), 0, -1) if cells[j - 1]), 0)


def _number_columns(rows: Sequence[Sequence[str]], width: int) -> list[int]:
    counts = [sum(is_number(row[j]) for row in rows) for j in range(width)]
    return [j for j, count in enumerate(counts) if 2 * count > max(counts)]


def _is_row(cells: Sequence[str], columns: Sequence[int]) -> bool:
    """Whether most of the number columns hold numbers here."""
    return 2 * sum(j < len(cells) and is_number(cells[j]) for j in columns) > len(columns)


def _starts_with_row_names(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first column could be row names, which alone may go without a column name."""
    labels = [cells[0] for cells in rows]
    is_index = all(map(str.isdecimal, labels)) and len(set(labels)) == len(labels)
    return is_index or any(map(is_word, labels))


def _is_header_of_numbers(records: Sequence[Record], columns: Sequence[int], width: int) -> bool:
    """Whether the first record names its columns by numbers: wavelengths, or 0, 1, 2."""
    first, *rest = (record.cells for record in records)
    rest = [cells for cells in rest if len(cells) >= width]
    if not rest or len(first) < width - 1:
        return False
    if ID_NAME.fullmatch(first[0]) and all(cells[0] != first[0] for cells in rest):
        return True
    if len(first) < width:
        return not is_word(first[0]) and _starts_with_row_names(rest)
    if not first[0] and _starts_with_row_names(rest) and _rises(first[1:width]):
        return True
    names, rows = [first[j] for j in columns], [[cells[j] for j in columns] for cells in rest]
    if len(names) < 2 or not _rises(names) or all(map(_rises, rows)):
        return False
    # Rising is chance in a narrow table (once in 3.6 million rows at ten columns), so there the
    # names must also be the only row of integers, or count up from 0.
    if len(names) >= 10 and not any(map(_rises, rows)):
        return True
    counts_up = names == [str(j) for j in range(len(names))]
    alone_whole = "".join(names).isdecimal() and not any("".join(row).isdecimal() for row in rows)
    return (counts_up and len(names) > 4) or (alone_whole and (counts_up or len(names) > 2))


def _rises(cells: Sequence[str]) -> bool:
    values = parse_numbers([cell.replace(",", ".") for cell in cells], ".")
    return bool((values[1:] > values[:-1]).all())


def _best_header(records: Sequence[Record], columns: Sequence[int], widths: range) -> Record | None:
    """The header among titles above it and units below it."""

    def names_numbers(cells: Sequence[str]) -> bool:
        shifted = ["", *cells] if len(cells) <= columns[-1] else cells
        return 2 * sum(is_word(shifted[j]) for j in columns) >= len(columns)

    def merit(record: Record) -> tuple[bool, int, int]:
        names = {cell for cell in record.cells if cell and not cell.startswith(("(", "["))}
        has_id = any(ID_NAME.fullmatch(name) for name in names)
        return has_id and len(names) >= len(columns), min(len(names), widths.start), record.line

    fitting = (r for r in records if len(r.cells) in widths and names_numbers(r.cells))
    return max(fitting, key=merit, default=None)


def _step_back_over_broken_rows(head: Sequence[Record], start: int, header: Record | None) -> int:
    """Where the rows begin: a first row with gaps must fail as a row, not vanish as a title."""
    for index, (line, cells, _) in enumerate(head[:start]):
        words, numbers = sum(map(is_word, cells)), sum(map(is_number, cells))
        if header is None:
            is_broken_row = words == 0 or (numbers > 0 and len(cells) == len(head[start].cells))
        else:
            row_words = sum(map(is_word, head[start].cells))
            is_units = numbers == 0 and (words > row_words or _has_bracketed_cell(cells))
            is_broken_row = line > header.line and not is_units
        if is_broken_row:
            return index
    return start


def _has_bracketed_cell(cells: Sequence[str]) -> bool:
    return any(cell.startswith(("(", "[")) for cell in cells)


def _commented_header(
    lines: Sequence[str], delimiter: str, first_line: int, width: int
) -> Record | None:
    """The comment just above the rows, if it names each column as ``numpy.savetxt`` does."""
    above = lines[first_line - 2].lstrip(" ") if first_line > 1 else ""
    if above.startswith("#"):
        for record in split_records([above.lstrip("# ")], delimiter):
            if _filled_width(record.cells) == width and not any(map(is_number, record.cells)):
                return record._replace(line=first_line - 1)
    return None


def _notice_skipped(records: Sequence[Record], header: Record | None, notices: list[str]) -> None:
    """Report the skipped lines, except titles: those above a header and narrower than it."""
    doubtful = [
        str(line)
        for line, cells, _ in records
        if not header or line > header.line or _filled_width(cells) == _filled_width(header.cells)
    ]
    if doubtful:
        notices.append(f"Skipped text above the first row, on line {name_some(doubtful)}.")
