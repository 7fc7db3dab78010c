"""pandas parses the rows of a table. They are scanned again only to name a fault."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import compress, count, repeat
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from tqdm import tqdm

from ..._input.limits import check_values
from ..._input.options import NO_COLUMN, SPACES, ReadOptions
from ..._input.typed_columns import as_aside, cell_texts, columns_of, is_empty
from ..._util.errors import InputError
from ..._util.labels import as_names
from ..._util.messages import Part, Setting
from ..._util.naming import as_text
from ..._util.progress import bar_style
from .layout import Layout
from .names import FEATURE_NAME, LABEL_NAME
from .numbers import OTHER_MARK, find_decimal_mark, is_missing, is_number, parse_number, split_unit
from .records import Records, needlessly_quoted

# From version 3.1, pandas always rounds to the last bit.
_IS_EXACT = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
_EXACT: dict[str, Any] = {} if _IS_EXACT else {"float_precision": "round_trip"}
_PADDED = re.compile(r"0\d+").fullmatch
_CELLS_SEEN = 30_000
_MOST_EXACT_BYTES = 4_000_000  # Rounding 16 digits to the last bit takes pandas 2.5 times as long.
_TINY = re.compile(rb"[.,]0{5}\d{12}")  # Its quick way stops at 17 digits, leading zeros included.


class Body(NamedTuple):
    names: list[str]
    columns: list[Any]  # Arrays of numbers, with NaN for an empty cell; of dates; or of text.
    lines: Sequence[int]
    short_lines: list[str]  # Their last cells were taken for gaps.
    decimal: str = "."
    labels: Collection[int] = ()  # The columns that the file itself marks as no measurements.
    measured: Collection[int] = ()  # Those that it marks as measurements.
    noun: str = "line"
    described_rows: Mapping[str, Any] = {}  # Those that a transposed table keeps aside, as text.
    n_index: int = 0  # So many columns at the start are the file's own names of the rows.

    def title(self, column: int) -> str:
        return f'"{self.names[column]}"' if self.names[column] else str(column + 1)

    def typed(self, cells: Any, options: ReadOptions, is_label: bool = False) -> Any:
        """Text as numbers, with NaN for gaps, if all are one or the other and nothing is lost."""
        if cells.dtype != object:
            return as_aside(pd.Series(cells))
        codes, texts = pd.factorize(cells)
        filled = [text for text in texts if not (is_missing(text) or text in options.na_value)]
        if not (filled and all(map(is_number, filled))):
            return cells
        numbers = np.array([parse_number(text, self.decimal) for text in texts])
        if not is_label and numbers.max() > 2**53 and all(map(str.isdecimal, texts)):
            return pd.to_numeric(cells)  # Such as a clock in nanoseconds.
        found = numbers[~np.isnan(numbers)].tolist()
        spellings = {*as_text(found), *(str(x).replace(".", self.decimal) for x in found)}
        is_respelled = is_label and not spellings.issuperset(filled)
        # Such as 1.1 and 1.10, among a few labels.
        is_merged = len(set(found)) < len(found) and (is_label or 3 * len(found) <= len(cells))
        return cells if is_respelled or is_merged or any(map(_PADDED, filled)) else numbers[codes]

    def unit(self, column: int) -> str:
        cells = self.columns[column]
        split = map(split_unit, pd.unique(cells[:5000]) if cells.dtype == object else ())
        return mode([unit for text, unit in split if is_number(text)] or [""])

    def measurements(self, column: int, options: ReadOptions) -> Any:
        """The column's numbers. Any other cell is an error, unless it is an allowed gap."""
        cells = self.columns[column]
        if cells.dtype != object:
            is_bad = np.isinf(cells) if options.allows_gaps else ~np.isfinite(cells)
            for row in np.flatnonzero(is_bad):
                self._check_gap(row, column, "inf" if np.isinf(cells[row]) else "", options)
            return cells
        (codes, texts), unit = pd.factorize(cells), self.unit(column)
        bare = (number if own == unit else "" for number, own in map(split_unit, texts))
        numbers = np.array([parse_number(text, self.decimal) for text in bare])
        for code in np.flatnonzero(~np.isfinite(numbers)):
            self._check_gap(np.argmax(codes == code), column, texts[code], options)
        return numbers[codes]

    def _check_gap(self, row: Any, column: int, cell: str, options: ReadOptions) -> None:
        is_gap = cell in options.na_value or (is_missing(cell) and "inf" not in cell.lower())
        if is_gap and options.allows_gaps:
            return
        fault = f'"{cell[:40]}" is not a finite number' if cell else "the cell is empty"
        advice: tuple[Part, ...] = ()
        if is_gap:
            advice = (" To fill gaps, give ", Setting("missing", "fill"), ".")
            if np.mean([bool(is_missing(own)) for own in cell_texts(self.columns[column])]) > 0.5:
                known = " The column is mostly empty. To predict it from its known values, use "
                advice = (known, Setting("Calibrator"), ".", *advice)
        elif row == 0 and not any(self.names) and not is_number(cell):
            advice = (" If it names the column, give ", Setting("header", self.lines[0]), ".")
        elif is_number(split_unit(cell)[0]) and OTHER_MARK[self.decimal] in cell:
            fault = f'"{cell}" does not fit the table\'s decimal mark, which is "{self.decimal}"'
            advice = (" If the mark is wrong, give ", Setting("decimal"), ".")
        elif is_number(split_unit(cell)[0]) and not np.isinf(parse_number(cell, self.decimal)):
            fault = f'"{cell}" does not have the unit of the other cells'
        elif options.allows_gaps and not is_number(cell) and not is_missing(cell):
            advice = (" If it marks a gap, give ", Setting("na_value", cell[:40]), ".")
        place = f"{self.noun} {self.lines[row]}, column {self.title(column)}"
        raise InputError(f"{place}: {fault}. Correct it, or delete the row or the column.", *advice)


def parse_body(text: Records, layout: Layout, options: ReadOptions, progress: bool) -> Body:
    (names, start, numeric), lines, mark = layout, text.lines, text.delimiter
    blank, empty, comma = f"{mark} \t", f'{mark} \t"', '"' if mark == "," else ","
    rows = list(compress(count(start), map(str.strip, lines[start:], repeat(empty))))
    check_values(len(rows) * len(names), itemsize=32)  # pandas' index of a cell, and two copies.
    marked = ((i, text.cells(i)) for i in rows if "." in lines[i] or comma in lines[i])
    numbers = ((i, [cells[j] for j in numeric if j < len(cells)]) for i, cells in marked)
    usual = options.decimal or ("," if mark == ";" else ".")
    decimal = options.stated("decimal") or find_decimal_mark(numbers, usual, bool(options.decimal))
    # One column more than the table has catches the cells that are too many.
    numbering, end = mark.join(map(str, range(len(names)))), f'{mark}""\n'.encode()
    trimmed = map(str.rstrip, map(lines.__getitem__, rows), repeat(blank))
    data = end.join(map(str.encode, [numbering, *trimmed, ""]))
    if b'""' + end in data:
        data = re.sub(rf'([{re.escape(blank)}]+"")+\n'.encode(), end, data)  # Empty cells.
    is_exact = len(data) < _MOST_EXACT_BYTES or _TINY.search(data, 0, 200_000)
    # pandas and R give the column of row names no name. As text, an ID keeps its leading zeros.
    has_names = (options.transpose and FEATURE_NAME.match(names[0])) if names[0] else any(names)
    named = {options.id_column, *options.described}.difference(as_names(options.time))
    texts = [j for j, name in enumerate(names) if LABEL_NAME.fullmatch(name) or name in named]
    labels = [0] * bool(has_names) + _written_as_text(text, rows, numeric, options)
    body, suspects = Body(names, [], rows, [], decimal, labels, n_index=int(bool(has_names))), rows
    texts += [*body.labels, *set(range(len(names))).difference(numeric)]
    parse: Any = partial(
        pd.read_csv,
        sep=r"\s+" if mark == SPACES else mark,
        converters=dict.fromkeys(texts, str.strip),
        na_values=["", *(("NA", "NaN", "nan") if options.allows_gaps else ())],
        keep_default_na=False,
        decimal=decimal,
        skipinitialspace=True,
        index_col=False,
        **(_EXACT if is_exact else {}),
    )
    style = bar_style(progress)
    with suppress(pd.errors.ParserError), warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", pd.errors.DtypeWarning)
        warnings.simplefilter("ignore", pd.errors.ParserWarning)  # A long row is named below.
        with tqdm.wrapattr(BytesIO(data), "read", len(data), desc="Reading", **style) as file:
            frame = parse(file)
        if warned:  # The quick way types a long column piece by piece, and the pieces differ.
            frame = parse(BytesIO(data), low_memory=False)
        if len(frame) == len(rows) and not any(text.cells(start)[len(names) :]):
            body.columns.extend(columns_of(frame))
            is_suspect = ~is_empty(body.columns.pop()) | is_empty(body.columns[numeric[-1]])
            suspects = [rows[row] for row in np.flatnonzero(is_suspect)]
    for line, cells in zip(suspects, map(text.cells, suspects), strict=True):
        fault = f"line {line} has {len(cells)} cells but the table has {len(names)} columns."
        if any(cells[len(names) :]):
            advice = "Put quotes around a cell that holds the delimiter, or give "
            raise InputError(f"{fault} {advice}", Setting("delimiter"), ".")
        if len(cells) <= numeric[-1] and options.allows_gaps and mark != SPACES:
            body.short_lines.append(str(line))
        elif len(cells) <= numeric[-1]:  # Any cell may have been lost, and the rest have moved up.
            lacking = f"Nothing is left for line {line}, column {body.title(len(cells))}."
            raise ValueError(f"{fault} {lacking} Write NA in the gaps, or delete the line.")
        if not body.columns and (line == rows[-1] or any(cell[:1] == '"' for cell in cells)):
            raise ValueError(f"line {line}, or one above it, has a quote that does not close.")
    return body


def _written_as_text(
    text: Records, rows: list[int], numeric: list[int], options: ReadOptions
) -> list[int]:
    """The few columns of numbers that have leading zeros, or quotes where the others have none."""
    some = rows[:: 1 + len(rows) * len(numeric) // _CELLS_SEEN]
    padded = {j for line in some for j, cell in enumerate(text.cells(line)) if _PADDED(cell)}
    quotes = Counter(j for i in some for j in needlessly_quoted(text.lines[i], text.delimiter))
    quoted = {j for j, n in quotes.items() if 2 * n > len(some)}
    found = [own.intersection(numeric) for own in (padded, set() if options.decimal else quoted)]
    are_few = (own for own in found if len(own) <= max(len(numeric) / 2, min(len(numeric) - 1, 2)))
    return [] if NO_COLUMN in options.aside else [j for own in are_few for j in own]
