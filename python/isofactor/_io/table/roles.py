"""Sort a table's columns into features, IDs and the rest."""

import re
from collections.abc import Iterator
from itertools import filterfalse, takewhile
from typing import Any

import numpy as np

from ..._input.options import NO_COLUMN, ReadOptions
from ..._input.samples import GuessedIds, Samples, row_numbers, within_span
from ..._input.typed_columns import cell_texts, is_empty
from ..._util.labels import as_names
from ..._util.messages import Message, Part, Setting
from ..._util.naming import name_some
from ..._util.stamps import as_dates
from .body import Body
from .by_values import (
    CLOCK,
    COUNTER,
    DATES,
    ONE_WAY,
    SERIAL,
    find_giants,
    find_summary_row,
    find_traits,
)
from .names import ID_NAME, LABEL_NAME
from .numbers import is_missing, is_number, is_quantity, is_word, split_unit

_CERTAIN, _TIMES = (CLOCK, SERIAL), (COUNTER, CLOCK, ONE_WAY, DATES)
_is_date = re.compile(r"\d{1,4}([-/. ])(\d\d?|[A-Z][a-z]{2})\1\d{2,4}(\b|T)|\d\d?:\d\d").match
# Also nitric oxide, a refractive index, a battery's cell and the like.
_may_be_measured = re.compile(r"(?i)no|nr|index|idx|target|cell|sample").fullmatch
_is_code = re.compile(r"nan|-?\d+([.,]0+)?|\d+[ED]\d+").fullmatch
_is_time_unit = re.compile(r"|[mµun]?s|sec\w*|min\w*|h|hours?|d|days?").fullmatch
# Those outside the group are also the names of people, states and genes.
_as_summary = re.compile(
    r"(?i)(?:grand |column |overall )?(?:(totals?|sum|mean|average|avg|median|variance|std"
    r"|st\w*\.? ?(?:dev|err)\w*)|sd|sem?|var|cv|n|count|m(?:in|ax)(?:imum)?|\d+%)[ .:]*(?:\(.*\))?"
).fullmatch


def as_samples(body: Body, options: ReadOptions, notices: list[str]) -> Samples:
    names, keys = body.names, [name or f"column {j + 1}" for j, name in enumerate(body.names)]
    named = options.named_columns([*names, *keys, *body.described_rows])
    # Whether a column is a measurement, where the file, the user or a model has said so.
    settled = {j: False for j, key in enumerate(keys) if key in named or j in body.labels}
    if span := not options.transpose and options.span(names):
        settled = {j: j in span and keys[j] not in named for j in range(len(names))}
    settled |= {j: True for j in body.measured if j not in settled}
    if options.time_format and options.time_format.count("%") > 2:
        dates = (as_dates(cells, options.time_format) for cells in body.columns)
        settled |= {j: False for j, found in enumerate(dates) if found is not None}
    wanted = set(() if options.transpose else options.features or ())
    if is_known := not (wanted - {""}).isdisjoint(names):
        settled |= {j: name in wanted for j, name in enumerate(names) if name or "" not in wanted}
    values, measured, traits = _measure(body, settled, options)
    others = sorted(set(range(len(names))) - set(measured))
    labels = [j for j in others if names[j] or not is_empty(body.columns[j]).all()]
    labels = [j for j in labels if not (span and is_number(names[j]))]  # Other wavelengths.

    unasked = [j for j in labels if keys[j] not in options.described]
    id_column = next((j for j in labels if keys[j] == options.id_column), None)
    is_guessed = id_column is None
    if is_guessed and (id_column := _choose_ids(body, unasked, options)) is not None:
        what = "features' names" if options.transpose else "IDs"
        notices.append(f"Took the {what} from column {body.title(id_column)}.")
    if listed := name_some([body.title(j) for j in unasked if j != id_column], limit=20):
        why = "outside the range" if span else "not measurements"
        why = "the model does not use them" if is_known else why
        notices.append(f"Set aside, as {why}: column {listed}.")
    if listed := name_some([f"{body.title(j)} ({u})" for j in measured if (u := body.unit(j))]):
        notices.append(f"Read as numbers, without their units: column {listed}.")
    if options.transpose or (values[:100] % 1 == 0).all():  # Other columns may differ in unit.
        notices += _name_giants(values, [keys[j] for j in measured], "column")
    notices += _check_rows(values, body, labels, options)
    traits |= {j: DATES for j in unasked if all(map(_is_date, cell_texts(body.columns[j][:9])))}
    told = [j for j in sorted(traits) if j in measured or (names[j] and not is_known)]
    notices += [_explain(body.title(j), keys[j], traits[j], j in measured, options) for j in told]

    ids = None if id_column is None else cell_texts(body.columns[id_column])
    own = [names[j] for j in measured] if any(names[j] for j in measured) else None
    if options.transpose:
        notices += _name_giants(values.T, ids or [], "row")
        rows = body.described_rows.items()
        aside = {
            key: body.typed(row[measured], options, _is_label(key, options)) for key, row in rows
        }
        turned = Samples(values.T, own or row_numbers(len(measured)), notices, ids, aside)
        return within_span(turned, options)
    aside, takes_all = {}, options.keeps_unnamed
    for j in labels:
        is_id = j == id_column and traits.get(j) not in (CLOCK, DATES)  # Those serve as both.
        if not is_id and not is_empty(body.columns[j]).all() and (takes_all or keys[j] in named):
            is_time = keys[j] in as_names(options.time) or traits.get(j) == CLOCK
            cells = body.measurements(j, options) if is_time and body.unit(j) else body.columns[j]
            if j not in body.labels or cells.dtype != object:
                cells = body.typed(cells, options, _is_label(keys[j], options))
            aside[keys[j] + f" ({j + 1})" * (keys[j] in aside)] = cells
    lines = body.lines if body.noun == "line" else None
    if ids and is_guessed and id_column not in (*range(body.n_index), *traits):
        ids = GuessedIds(ids)
    return Samples(values, ids or row_numbers(len(values)), notices, own, aside, lines)


def _measure(body: Body, settled: dict[int, bool], options: ReadOptions) -> tuple[Any, ...]:
    """The values, the table's column for each of theirs, and the traits of suspect columns."""
    columns = [j for j in range(len(body.names)) if settled.get(j, True)]
    columns = [j for j in columns if j in settled or _is_feature(body.names[j], body.columns[j])]
    values = np.stack([body.measurements(j, options) for j in columns] or [[]], 1, dtype=float)
    found = {columns[k]: trait for k, trait in (find_traits(values) if columns else {}).items()}
    judged = () if NO_COLUMN in options.aside else [0] if options.transpose else columns
    traits = {j: t for j, t in found.items() if j not in settled and (t == COUNTER or j in judged)}
    # A steady rise in percent or in degrees is a measurement all the same.
    traits = {j: t for j, t in traits.items() if t == SERIAL or _is_time_unit(body.unit(j))}
    # Without a name, a column could not be found again in a later table.
    left = {j for j, t in traits.items() if t == COUNTER or (t in _CERTAIN and body.names[j])}
    if not (kept := [j for j in columns if j not in left]):
        raise ValueError("found no column of measurements, only text and IDs.")
    return values.compress(np.isin(columns, kept), axis=1) if left else values, kept, traits


def _is_feature(name: str, cells: Any) -> bool:
    if cells.dtype != object:
        is_label = LABEL_NAME.fullmatch(name) and _holds_labels(name, cell_texts(cells[:1000]))
        return cells.dtype.kind in "iuf" and not (is_label or is_empty(cells).all())
    some = list(filterfalse(is_missing, cells[:: 1 + len(cells) // 1000]))
    split = [(cell, *split_unit(cell)) for cell in some or filterfalse(is_missing, cells)]
    units = {unit for _, _, unit in split}
    # Beside "4F", "3M" is a name, and beside "7 Park" so is "12 High".
    bare = [n if len(units) < 2 or (is_quantity(c) and not c.isalnum()) else c for c, n, _ in split]
    numbers = list(filter(is_number, bare))
    is_group = all(units) and len(set(bare)) <= min(len(bare) / 4, 8)  # Such as "24h", "48h".
    is_name = name.lower() == "id" or is_group or _holds_labels(name, numbers)
    # Each word counts once, so that a column with many a "<LOD" fails and is not set aside.
    return not is_name and len(numbers) > sum(map(is_word, set(bare)))


def _holds_labels(name: str, numbers: list[str]) -> bool:
    if not _may_be_measured(name):
        return bool(LABEL_NAME.fullmatch(name))
    return all(map(_is_code, numbers)) or any(f"{own}0" in numbers for own in numbers if "." in own)


def _is_label(name: str, options: ReadOptions) -> bool:
    return name in options.labels or bool(LABEL_NAME.fullmatch(name))


def _name_giants(values: Any, names: list[str], noun: str) -> list[str]:
    if not (names and (giants := [names[j] for j in find_giants(values)])):
        return []
    listed = name_some([f'"{name}"' for name in giants], limit=10)
    said = f"Far larger than all the rest, so perhaps of another kind: {noun} {listed}. "
    return [
        Message(said, "They are fitted. To leave them out, name them in ", Setting("aside"), ".")
    ]


def _check_rows(values: Any, body: Body, labels: list[int], options: ReadOptions) -> Iterator[str]:
    """Refuses a summary below the samples. Without a name it may be a sample, and gets a notice."""
    row, are_features = find_summary_row(values), options.transpose
    for column in (body.columns[j] for j in labels if body.columns[j].dtype == object):
        closing = list(takewhile(bool, map(_as_summary, column[:-13:-1])))
        others, has_digit = column[: -len(closing)], re.compile(r"\d").search
        is_sure = any(m and m[1] for m in closing) or (has_digit(column[0]) and not are_features)
        if is_sure and len(others) and not any(map(_as_summary, others[:1000])):
            row = len(others)
        elif not row or has_digit(column[row]) or (column == column[row]).sum() > 1:
            continue
        called = f'is called "{column[row]}"' if column[row] else "has no ID and sums up the rest"
        fault = f"{body.noun} {body.lines[row]} {called}, so it looks like a summary and not a"
        raise ValueError(f"{fault} sample. Delete any such row, or rename it.")
    blank = np.flatnonzero(options.allows_gaps and np.isnan(values).all(axis=1)).tolist()
    for rows, what in ((blank, "no number"), ([row] if row else [], "a summary of the rest")):
        if lines := name_some([str(body.lines[at]) for at in rows]):
            yield f"Kept rows that hold {what}, on {body.noun} {lines}. Delete any stray ones."


def _choose_ids(body: Body, columns: list[int], options: ReadOptions) -> int | None:
    """The column that best names the rows."""
    merits = []
    for j, name, cells in ((j, body.names[j], body.columns[j]) for j in columns):
        # Genes that share a name are common, and the first column still names them.
        is_first = j == 0 and (options.transpose or (j in body.labels and not name))
        is_named = is_first or bool(ID_NAME.fullmatch(name))
        is_measured = any(is_number(c) and not c.isdecimal() for c in cell_texts(cells[:100]))
        is_unique = not is_empty(cells).any() and len(set(cells.tolist())) == len(cells)
        if (is_named or (is_unique and not is_measured)) and not is_empty(cells).all():
            merits.append((name.lower() == "id", is_unique, is_named, -j))
    return -max(merits)[-1] if merits else None


def _explain(title: str, key: str, trait: str, is_fitted: bool, options: ReadOptions) -> Message:
    parts: list[Part] = [f"Column {title} {trait}. It is {'' if is_fitted else 'not '}fitted."]
    parts += [" It can be given as ", Setting("time"), "."] * (trait in _TIMES and not options.time)
    if is_fitted or trait in _CERTAIN:
        verb, name = ("leave it out", key) if is_fitted else ("fit it", NO_COLUMN)
        parts += [f" To {verb}, give ", Setting("aside", name), "."]
    return Message(*parts)
