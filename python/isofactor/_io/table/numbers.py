"""Tell numbers from words, with either decimal mark and with a unit."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ..._util.errors import InputError
from ..._util.messages import Setting

OTHER_MARK = {".": ",", ",": "."}
_GROUP_MARKS = {mark: OTHER_MARK[mark] + " '\u2019\u00a0\u2009\u202f" for mark in ".,"}
_NUMBER = {
    decimal: re.compile(
        rf"[-+\u2212]?(?=[{decimal}]?\d)(\d*|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)"
        rf"([{decimal}]\d*)?([eEdD][-+\u2212]?\d+)?"
    )
    for decimal, groups in _GROUP_MARKS.items()
}
# Fortran writes its exponents with a D.
_TO_PYTHON = {d: str.maketrans(f"{d}\u2212dD", ".-ee", marks) for d, marks in _GROUP_MARKS.items()}
is_missing = re.compile(r"(?i)|[-?.]|#?n/?a|null|none|[-+]?(nan|inf(inity)?)|#[\w/]+[!?]").fullmatch
_SYMBOL = (
    r"(?:[pnuµ\u03bcmcdhkMG]?(?:mol|eV|Hz|Pa|Wh|bar|rad|[gmslLMAVWNJKSTΩ])|[%‰€$£¥℃]|[°º] ?[CF]?"
    r"|deg ?[CF]?|min|sec|[hd]|pp[mb]|[rb]pm|dB|px|in|ft|lb|psi|mmHg|a\.?u\.?)(?:\^?-?\d|[²³])?"
)
UNIT = re.compile(rf"(?:1?/)?{_SYMBOL}(?:[/·* ]{_SYMBOL})*")
# A unit that is no known symbol must stand apart, so that "3a" and "12.png" stay names.
_QUANTITY = re.compile(rf"(-?)([€$£¥]?) ?(.*?\d)(?:\s?({UNIT.pattern})|\s([^\W\d]\S*))?")


def parse_number(cell: str, decimal: str) -> float:
    """The cell's value, or NaN if it is no number with this decimal mark."""
    return float(cell.translate(_TO_PYTHON[decimal]) if decimal in _marks(cell) else "nan")


@lru_cache(1 << 16)
def _marks(cell: str) -> str:
    return "".join([mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)])


def is_number(cell: str) -> bool:
    return bool(_marks(cell))


def split_unit(cell: str) -> tuple[str, str]:
    """The number and the unit of "30%", "$1.50" or "12 mm". Any other cell has no unit."""
    match = None if is_number(cell) or len(cell) > 50 else _QUANTITY.fullmatch(cell)
    if match and is_number(number := match[1] + match[3]):
        return number, match[2] + (match[4] or match[5] or "")
    return cell, ""


def is_quantity(cell: str) -> bool:
    """Whether the cell is a number, perhaps with a known unit."""
    return is_number(cell) or bool(UNIT.fullmatch(split_unit(cell)[1]))


def is_word(cell: str) -> bool:
    """Whether the cell is text: not a number, one like "<0.5" or "(3)", or a missing value."""
    return not is_number(cell.strip("()<>~-%*$ ")) and not is_missing(cell)


def find_decimal_mark(rows: Iterable[tuple[int, list[str]]], usual: str, is_sure: bool) -> str:
    """The mark that most cells need. "1,234" and "1.234" fit either, and so are no evidence."""
    needed, n_rows = dict.fromkeys(".,", 0), 0
    either: dict[str, list[tuple[int, str]]] = {".": [], ",": []}
    for n_rows, (line, cells) in enumerate(rows, 1):
        for cell in (split_unit(cell)[0] for cell in cells):
            if len(marks := _marks(cell)) == 1:  # One "0,5" may be a slip, but no "1.234,5" is.
                needed[marks] += 1000 if cell.count(".") + cell.count(",") > 1 else 1
            elif marks and ("." in cell or "," in cell):
                either["." if "." in cell else ","].append((line, cell))
        if n_rows * len(cells) > 3000 and (any(needed.values()) or not either[OTHER_MARK[usual]]):
            break
    decimal = max(".,", key=lambda mark: (needed[mark], mark == usual))
    grouped = [] if is_sure and decimal == usual else either[OTHER_MARK[decimal]]
    if needed[decimal] < len(grouped) and needed[decimal] <= max(n_rows / 10, 1):
        small, large = sorted((parse_number(grouped[0][1], mark) for mark in ".,"), key=abs)
        doubt = 'line {}: "{}" could mean {:g} or {:.0f}. Give '.format(*grouped[0], small, large)
        raise InputError(doubt, Setting("decimal", "."), " or ", Setting("decimal", ","), ".")
    return decimal
