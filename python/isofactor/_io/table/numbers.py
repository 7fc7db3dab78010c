"""Turn cells into numbers, with either decimal mark."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

_SPACERS = " '\u2019\u00a0\u2009\u202f"
_GROUP_MARKS = {".": "," + _SPACERS, ",": "." + _SPACERS}
_NUMBER = {
    decimal: re.compile(
        rf"[-+\u2212]?(?=[{decimal}]?\d)(\d*|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)"
        rf"([{decimal}]\d*)?([eEdD][-+\u2212]?\d+)?"
    )
    for decimal, groups in _GROUP_MARKS.items()
}
# Fortran writes its exponents with a D.
_TO_PYTHON = {
    decimal: str.maketrans(f"{decimal}\u2212dD", ".-ee", groups)
    for decimal, groups in _GROUP_MARKS.items()
}
_MISSING = re.compile(r"|[-?.]|n/?a|null|none|[-+]?(nan|inf|infinity)|#[a-z/0]+[!?]|#n/a", re.I)
_ENOUGH_EVIDENCE = 1000


def parse_number(cell: str, decimal: str) -> float:
    """The cell's value, or NaN if it is no number with this decimal mark."""
    if _NUMBER[decimal].fullmatch(cell):
        return float(cell.translate(_TO_PYTHON[decimal]))
    return math.nan


def parse_numbers(cells: Sequence[str], decimal: str) -> NDArray[np.float64]:
    """``parse_number`` for many cells, ten times as fast where all are plain."""
    joined = "\0".join(cells)
    # float() would take "1_2" for 12, and a thousands dot for a decimal point.
    if "_" not in joined and (decimal == "." or "." not in joined):
        plain = cells if decimal == "." else joined.replace(",", ".").split("\0")
        with suppress(ValueError):
            return np.fromiter(map(float, plain), np.float64, len(cells))
    return np.array([parse_number(cell, decimal) for cell in cells])


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def is_word(cell: str) -> bool:
    """Whether the cell is text: not a number, one like "<0.5" or "(3)", or a missing value."""
    return not is_number(cell.strip("()<>~-%*$ ")) and not is_missing(cell)


def find_decimal_mark(rows: Iterable[tuple[int, Sequence[str]]], usual: str) -> str:
    """The mark that most cells need, from pairs of a line number and that line's cells.

    "1,234" and "1.234" can be read with either mark, so they are no evidence. Without any, the
    delimiter's ``usual`` mark holds, unless such a cell uses the other one.
    """
    evidence: Counter[str] = Counter()
    doubt = None
    for line, cells in rows:
        joined = "".join(cells)
        if "." not in joined and "," not in joined:
            continue
        for cell in cells:
            marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
            if len(marks) == 1:
                evidence[marks[0]] += 1
            elif marks and doubt is None and ("." if usual == "," else ",") in cell:
                doubt = line, cell
        if evidence.total() >= _ENOUGH_EVIDENCE:
            break
    if evidence:
        return evidence.most_common(1)[0][0]
    if doubt:
        line, cell = doubt
        small, large = sorted((parse_number(cell, mark) for mark in ".,"), key=abs)
        raise ValueError(
            f'line {line}: "{cell}" could mean {small:g} or {large:.0f}. Save the table with '
            "commas between columns, decimal points and no thousands separators."
        )
    return usual
