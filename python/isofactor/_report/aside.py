"""The factors against the columns that the fit did not see."""

from collections.abc import Sequence

import numpy as np

from .._explain.factors import Column, Piece, association
from ..plot._charts import MOST_DOTS, against
from .markup import Html, join, note, table, tag
from .svg import chart_card

_MOST_COLUMNS, _FACTORS_CHARTED = 24, 3

INTRODUCTION = (
    "The fit did not see these columns. For numbers and dates, the figure is the share of the "
    "column's variance that the factor explains; for categories, the share of the factor's "
    f"variance that they explain. Dots are at most {MOST_DOTS} samples drawn at random, and boxes "
    "hold the middle 50% and 90%. Outliers and missing values are left out."
)


def compare_columns(
    columns: Sequence[Column], pieces: list[Piece]
) -> tuple[list[Column], list[Html]]:
    """The columns that the page holds, closest to a factor first, and a panel for each piece."""
    shares = np.array(
        [
            [[association(c.take(p.rows), factor) for factor in p.factors] for p in pieces]
            for c in columns
        ]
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
    closest = np.sort(np.argsort(np.negative(shares), kind="stable")[:_FACTORS_CHARTED])
    own = column.take(piece.rows)
    charts = (against(piece.factors[j], own, f"{shares[j]:.0%} explained") for j in closest)
    return tag("div", *map(chart_card, charts), class_="cards")
