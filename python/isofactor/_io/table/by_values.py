"""Tell from their values which rows and columns of numbers are no measurements."""

from collections import Counter

import numpy as np

from ..._util.types import Floats

# A column's traits, in the words of the notice. The first three keep it out of the fit.
COUNTER, CLOCK, SERIAL = "counts the rows", "moves as a clock does", "holds serial numbers"
ONE_WAY, LEVELS = "moves one way, so it may be a clock", "holds a few levels, so it may be a label"
CODES, DATES = "holds whole numbers that may be IDs or dates", "holds dates or times"


def are_names(rows: Floats, whole: list[bool]) -> bool | None:
    """Whether the first row is names, as 0 1 2, years and wavelengths are; None if it might be."""
    first, rest, width = rows[0], rows[1:], rows.shape[1]
    if len(set(first)) < max(width, 2):
        return False
    steps, bends = np.diff(rows), np.abs(np.diff(rows, 2))
    ordered = (steps * np.sign(steps[0, 0]) > 0).all(axis=1)
    steady = ordered & (bends <= 0.2 * np.abs(steps[:, 1:])).all(axis=1)
    alone_ordered, alone_steady = (kind[0] and kind[1:].mean() < 0.1 for kind in (ordered, steady))
    alone_whole, rises = whole[0] and not any(whole[1:]), ordered[0] and steps[0, 0] > 0
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    is_far = len(rest) > 4 and ((first < 2 * low - high) | (first > 2 * high - low)).all()
    counts_up = first[0] in (0, 1) and (steps[0] == 1).all() and not (rest == first).all()
    is_rare = len(rest) > 9 and (alone_steady or (first < low).all())
    # Of rows of whole numbers, about one in this many is perfectly straight by chance.
    odds = (1 + 2 * np.median(bends[1:])) ** min(width - 2, 4) if width > 2 else 1
    signs = (
        counts_up and (is_rare or alone_whole or (width > 4 and not steady.all())),
        is_far and (alone_whole or (ordered[0] and (width > 2 or whole[0]))),  # Years over rates.
        rises and width > 9 and not ordered[1:].any(),  # Uneven wavelengths.
        alone_whole and width > 2 and (alone_steady or (rises and not ordered.all())),
        alone_steady and (width > 5 or (whole[0] and not bends[0].any() and odds > 500)),
    )
    is_off = ordered[0] and ordered.mean() < 0.5 < ((first < low) | (first > high)).mean()
    is_odd = width > 2 and (is_off or (width > 3 and (alone_ordered or alone_steady)))
    return any(signs) or (None if counts_up or (is_odd and len(rest) > 9) else False)


def find_traits(values: Floats) -> dict[int, str]:
    """The columns that look like clocks, IDs or labels. What many columns share is the data's."""
    some = np.sort(values[:: 1 + len(values) // 300], axis=0)
    levels = 1 + np.count_nonzero(np.diff(some, axis=0), axis=0)
    whole, moves = (some == some.round()).all(axis=0), np.sign(np.diff(values[:100], axis=0))
    one_way = np.abs(moves.sum(axis=0)) >= 0.6 * np.abs(moves).sum(axis=0)
    is_code = whole & ((levels == len(some)) | (some[-1] < 1.1 * some[0]))
    is_few = whole & (levels > 1) & (4 * levels <= min(np.quantile(levels, 0.75), 120))
    suspects = np.flatnonzero((one_way | is_code) & (levels > 2)).tolist()
    traits = {j: _trait(values[:, j], whole[j]) or CODES * int(is_code[j]) for j in suspects}
    traits |= dict.fromkeys(np.flatnonzero(is_few).tolist(), LEVELS)
    sharing, most = Counter(traits.values()), min(2 * len(whole) / 3, 10) * (len(values) > 9)
    return {j: t for j, t in traits.items() if t == COUNTER or (t and sharing[t] <= most)}


def _trait(column: Floats, is_whole: bool) -> str:
    steps, gaps = np.diff(column), np.diff(np.sort(column))
    step, is_ordered = np.median(steps), (steps >= 0).all() or (steps <= 0).all()
    is_steady = np.mean(np.abs(steps - step) < 0.05 * abs(step)) >= 0.7
    # A range that was cut into equal parts may be a coordinate. Clocks have round steps.
    is_round = is_whole or abs(step - float(f"{step:.2g}")) <= 1e-4 * abs(step)
    is_epoch = 1e9 < column[0] < column[-1] < 1.1 * column[0]
    if is_ordered and (is_epoch or (is_steady and is_round and gaps.all())):
        return COUNTER if column[0] in (0, 1) and (steps == 1).all() else CLOCK
    if is_whole and gaps.all() and np.mean(gaps == 1) >= 0.7:
        return SERIAL
    return ONE_WAY if is_steady or is_ordered else ""


def find_giants(values: Floats) -> list[int]:
    """A few columns that dwarf all others, as a gene's position does its counts."""
    some = np.nan_to_num(abs(values[:: 1 + len(values) // 200]))
    sizes = np.quantile(some, 0.75, axis=0) + some.mean(axis=0) / 10
    order = np.argsort(-sizes, kind="stable")
    for count in range(min(len(sizes) // 3, 10) * (len(sizes) > 7), 0, -1):
        few = np.sort(order[:count])
        # Tallies and annotations stand together at one end, which chance seldom gives.
        is_at_end = count > 1 and (few[-1] < count + 2 or few[0] >= len(sizes) - count - 2)
        ratio = 2 + 20 / len(sizes) if is_at_end else 20
        if sizes[order[count - 1]] > ratio * sizes[order[count]] > 0:
            return few.tolist()
    return []


def find_summary_row(values: Floats) -> int | None:
    """A row near the end that holds the sums, means or medians of all above it, perhaps rounded."""
    for row in range(len(values) - 1, 8, -1)[: 8 if len(values) < 100_000 else 2]:
        last, some = values[row, :10], values[: min(row, 1000), :10]
        sums = np.einsum("ij->j", values[:row, :10])
        by_chance = np.prod(np.maximum((some == last).mean(axis=0), 0.005))
        for summary in (sums, sums / row, np.median(some, axis=0)) if by_chance < 1e-5 else ():
            is_rounded = np.isclose([summary.round(d) for d in range(10)], last, 1e-7, 0).any(0)
            if (is_rounded & (abs(summary - last) <= 0.1 * some.std(axis=0))).all():
                return row
    return None
