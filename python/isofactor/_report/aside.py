"""The factors against the columns that the fit did not see."""

import numpy as np

from .._explain.factors import Factor, Piece
from .._explain.variance import explained_share
from ..plot._columns import Categories, Column, Numbers
from .charts import MOST_DOTS, box_chart, curve_chart
from .markup import Html, join, note, table, tag

_MOST_COLUMNS, _FACTORS_CHARTED = 24, 3

INTRODUCTION = (
    "The fit did not see these columns. For numbers and dates, the figure is the share of the "
    "column's variance that the factor explains; for categories, the share of the factor's "
    f"variance that they explain. Dots are at most {MOST_DOTS} samples drawn at random, and boxes "
    "hold the middle 50% and 90%. Outliers and missing values are left out."
)


def association(column: Column, piece: Piece, factor: Factor) -> float:
    present = column.present[piece.rows]
    rows, along = piece.rows[present], factor.values[present]
    if isinstance(column, Numbers):
        return explained_share(column.values[rows], factor.bins[present])
    position = np.column_stack([np.cos(along), np.sin(along)]) if factor.periodic else along
    return explained_share(position, column.codes[rows])


def compare_columns(columns: list[Column], pieces: list[Piece]) -> tuple[list[Column], list[Html]]:
    """The columns that the page holds, closest to a factor first, and a panel for each piece."""
    shares = np.array(
        [[[association(c, p, factor) for factor in p.factors] for p in pieces] for c in columns]
    )
    order = np.argsort(-shares.max(axis=(1, 2)), kind="stable")[:_MOST_COLUMNS]
    kept = [columns[index] for index in order]
    charted = _MOST_COLUMNS // len(pieces)
    limits = []
    if len(kept) < len(columns):
        limits.append(
            f"Of {len(columns):,} columns, the page holds the {len(kept)} closest to a factor."
        )
    if charted < len(kept):
        limits.append(f"The first {charted} columns have charts.")
    if len(pieces[0].factors) > _FACTORS_CHARTED:
        limits.append(f"Each is drawn against its {_FACTORS_CHARTED} closest factors.")

    panels = []
    for piece, of_piece in zip(pieces, shares[order].swapaxes(0, 1), strict=True):
        rows = list(zip(kept, of_piece.tolist(), strict=True))
        overview = table(
            ["Column", *(factor.name for factor in piece.factors), "Missing"],
            (
                [c.name, *map(_shaded, row), f"{np.sum(~c.present[piece.rows]):,}"]
                for c, row in rows
            ),
            class_="shares",
        )
        charts = [_charts(column, piece, row) for column, row in rows[:charted]]
        across = min(len(piece.factors), _FACTORS_CHARTED)
        grid = tag("div", *charts, class_=f"columns across-{across}")
        panels.append(join(overview, note(" ".join(limits)), grid))
    return kept, panels


def _shaded(share: float) -> Html:
    return tag("span", f"{share:.0%}", class_="share", style=f"--share:{share:.2f}")


def _charts(column: Column, piece: Piece, shares: list[float]) -> Html:
    if not column.present[piece.rows].any():
        return note(f"{column.name} has no values here.")
    cards = []
    for j in np.sort(np.argsort(np.negative(shares), kind="stable")[:_FACTORS_CHARTED]):
        factor = piece.factors[j]
        if isinstance(column, Categories):
            chart = box_chart(factor, column.codes[piece.rows], column.levels)
        else:
            chart = curve_chart(factor, column.values[piece.rows], column.are_dates)
        caption = tag(
            "figcaption", tag("b", column.name), tag("span", f"{shares[j]:.0%} explained")
        )
        cards.append(tag("figure", caption, chart))
    return tag("div", *cards, class_="cards")
