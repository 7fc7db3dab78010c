"""Sort a table's columns into features, IDs and the rest."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._util.errors import InputError
from ..._util.messages import Part, Setting
from ..options import ReadOptions
from ..samples import name_some
from .layout import ID_NAME, Layout
from .numbers import is_missing, is_number, is_word, parse_numbers
from .records import Record

_GROUP_NAME = re.compile(r"label|class|cluster|batch|group|target", re.I)
# Over the first column of a transposed table, where genes and wavelengths may be numbers.
_FEATURE_NAME = re.compile(r"gene|entrez|feature|probe|transcript|protein|wave|m/?z", re.I)
_SUMMARY_NAME = re.compile(r"(grand )?totals?:?|sum|mean|average", re.I)


class Columns(NamedTuple):
    values: NDArray[np.float64]
    measured: list[int]
    """The table's column for each column of the values."""
    ids: list[str] | None
    labels: dict[int, list[str]]
    """The cells of the columns that are neither measurements nor the IDs."""


def collect_columns(
    records: Iterable[Record], layout: Layout, options: ReadOptions, notices: list[str]
) -> Columns:
    names = layout.names
    settled = _settled_roles(names, options)
    # Plain columns are parsed row by row, since all their cells as strings would fill memory.
    # The others are kept as text and judged once they are whole.
    plain = [j for j in layout.plain_columns if settled.get(j, j and not _has_label_name(names[j]))]
    texts: dict[int, list[str]] = {j: [] for j in sorted(set(range(len(names))) - set(plain))}
    lines: list[int] = []
    rows = []
    for line, cells in _full_rows(records, layout, options, notices):
        numbers = parse_numbers([cells[j] for j in plain], layout.decimal)
        for at in np.flatnonzero(~np.isfinite(numbers)).tolist():
            _check_gap(line, plain[at], cells[plain[at]], layout, options)
        lines.append(line)
        rows.append(numbers)
        for j, column_cells in texts.items():
            column_cells.append(cells[j])

    features = dict(zip(plain, np.array(rows).T, strict=True))
    del rows
    labels = {}
    for j, cells in texts.items():
        if settled[j] if j in settled else _is_feature(j, cells, names):
            features[j] = _parse_column(j, cells, lines, layout, options)
        elif names[j] or any(cells):
            labels[j] = cells
    for j in [j for j, values in features.items() if j not in settled and _counts_rows(values)]:
        labels[j] = [f"{value:.0f}" for value in features.pop(j)]
    if not features:
        raise ValueError("found no column of measurements, only text and IDs.")
    _refuse_summary_row(labels.values(), lines[-1])

    id_column = _choose_id_column(labels, names, options, notices)
    ids = None if id_column is None else labels.pop(id_column)
    if others := [
        _column_name(j, names) for j in sorted(labels) if names[j] not in options.described
    ]:
        why = "the model does not use them" if _knows(names, options) else "not measurements"
        notices.append(f"Set aside, as {why}: column {name_some(others, limit=20)}.")
    measured = sorted(features)
    values = np.column_stack([features[j] for j in measured])
    if options.allows_gaps and (blank := np.flatnonzero(np.isnan(values).all(axis=1)).tolist()):
        named = name_some([str(lines[row]) for row in blank])
        notices.append(
            f"Kept rows that hold no number, on line {named}. Delete any that is no data."
        )
    return Columns(values, measured, ids, labels)


def _knows(names: Sequence[str], options: ReadOptions) -> bool:
    """Whether a model's features are named among these columns."""
    return not options.transpose and not (set(options.features or ()) - {""}).isdisjoint(names)


def _settled_roles(names: Sequence[str], options: ReadOptions) -> dict[int, bool]:
    """Whether each column is a measurement, where the user or a model has said so."""
    if _knows(names, options):
        features = set(options.features or ())
        return {j: name in features for j, name in enumerate(names) if name or "" not in features}
    named = {options.id_column, *options.described}
    roles = {j: False for j, name in enumerate(names) if name in named}
    if options.transpose and _FEATURE_NAME.match(names[0]):
        roles[0] = False
    return roles


def _refuse_summary_row(labels: Iterable[list[str]], line: int) -> None:
    for cells in labels:
        if _SUMMARY_NAME.fullmatch(cells[-1]) and cells.count(cells[-1]) == 1:
            raise ValueError(
                f'line {line} is called "{cells[-1]}", so it looks like a summary and not a '
                "sample. Delete the line, or rename it."
            )


def _full_rows(
    records: Iterable[Record], layout: Layout, options: ReadOptions, notices: list[str]
) -> Iterable[tuple[int, list[str]]]:
    """Line numbers and cells of the rows, each at least as wide as the table."""
    width = len(layout.names)
    commented_rows = []
    for line, cells, is_comment in records:
        if is_comment and not (layout.hash_starts_rows and len(cells) >= width):
            if len(cells) >= width and any(map(is_number, cells)):
                commented_rows.append(str(line))
        elif any(cells[width:]):
            raise ValueError(
                f"line {line} has {len(cells)} cells but the table has {width} columns. "
                "Put quotes around a cell that holds the delimiter."
            )
        elif options.allows_gaps and len(cells) < width and not layout.shows_empty_cells:
            raise ValueError(
                f"line {line} has {len(cells)} cells but the table has {width} columns, and spaces "
                "do not show which are empty. Write NA in the gaps."
            )
        else:
            yield line, cells + [""] * (width - len(cells))
    if commented_rows:
        notices.append(f'Skipped rows that start with "#", on line {name_some(commented_rows)}.')


def _has_label_name(name: str) -> bool:
    return bool(ID_NAME.fullmatch(name) or _GROUP_NAME.fullmatch(name))


def _is_index(column: int, names: Sequence[str]) -> bool:
    """Whether this is the unnamed first column that pandas and R write."""
    return column == 0 and not names[0] and any(names)


def _is_feature(column: int, cells: Sequence[str], names: Sequence[str]) -> bool:
    if _is_index(column, names) or names[column].lower() == "id":
        return False
    numbers = [cell for cell in cells if is_number(cell)]
    if _has_label_name(names[column]) and all(re.fullmatch(r"-?\d+([.,]0+)?", n) for n in numbers):
        return False
    # Each word counts once, so that a column with many a "<LOD" fails and is not set aside.
    return len(numbers) > sum(map(is_word, set(cells)))


def _parse_column(
    column: int, cells: Sequence[str], lines: Sequence[int], layout: Layout, options: ReadOptions
) -> NDArray[np.float64]:
    values = parse_numbers(cells, layout.decimal)
    for row in np.flatnonzero(~np.isfinite(values)).tolist():
        _check_gap(lines[row], column, cells[row], layout, options)
    return values


def _counts_rows(values: NDArray[np.float64]) -> bool:
    return len(values) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _choose_id_column(
    labels: dict[int, list[str]], names: Sequence[str], options: ReadOptions, notices: list[str]
) -> int | None:
    """The label column that best names the rows."""

    def merit(column: int) -> tuple[bool, bool, bool, int]:
        cells = labels[column]
        is_named = bool(ID_NAME.fullmatch(names[column])) or _is_index(column, names)
        is_unique = all(cells) and len(set(cells)) == len(cells)
        # Genes that share a name are common, and the first column still names them.
        is_named |= options.transpose and column == 0
        is_measured = not is_named and any(is_number(c) and not c.isdecimal() for c in cells[:100])
        return names[column].lower() == "id", is_unique and not is_measured, is_named, -column

    chosen = next((j for j in labels if names[j] == options.id_column), None)
    if chosen is not None:
        return chosen
    best = max((j for j in labels if names[j] not in options.described), key=merit, default=None)
    if best is None or not (any(labels[best]) and any(merit(best)[:3])):
        return None
    what = "features' names" if options.transpose else "IDs"
    notices.append(f"Took the {what} from column {_column_name(best, names)}.")
    return best


def _column_name(column: int, names: Sequence[str]) -> str:
    return f'"{names[column]}"' if names[column] else str(column + 1)


def _check_gap(line: int, column: int, cell: str, layout: Layout, options: ReadOptions) -> None:
    """Raises, unless this cell, which is no number, is a gap and gaps are allowed."""
    is_gap = cell in options.na_value or (is_missing(cell) and "inf" not in cell.lower())
    if is_gap and options.allows_gaps:
        return
    advice: tuple[Part, ...] = ()
    if is_gap:
        advice = (" To fill gaps, give ", Setting("missing", "fill"), ".")
    elif options.allows_gaps and not is_number(cell) and not is_missing(cell):
        advice = (" If it marks a gap, give ", Setting("na_value", cell[:40]), ".")
    if not cell:
        fault = "the cell is empty"
    elif is_number(cell) and ("," if layout.decimal == "." else ".") in cell:
        fault = f'"{cell}" does not fit the table\'s decimal mark, which is "{layout.decimal}"'
    else:
        fault = f'"{cell[:40]}" is not a finite number'
    raise InputError(
        f"line {line}, column {_column_name(column, layout.names)}: {fault}. "
        "Correct it, or delete the row or the column.",
        *advice,
    )
