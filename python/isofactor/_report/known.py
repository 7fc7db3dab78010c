"""Each known value against its prediction from the other known rows."""

from collections.abc import Sequence

import numpy as np

from .._explain.factors import Column
from .._known import column as known
from ..plot._charts import Chart, Mark, Scale
from ..plot._names import shorten
from .markup import Html, join, note, tag
from .svg import chart_card

_INTRODUCTION = (
    "Each dot is a known value, against what the other known rows predict for it, with one "
    "standard deviation either way. Good predictions lie on the diagonal. Values left out as "
    "suspect are named in the notices, and not drawn."
)


def known_section(columns: Sequence[known.Column]) -> Html:
    if not columns:
        return join()
    cards = tag("div", *map(_card, columns), class_="cards")
    return tag("section", tag("h2", "Known values"), note(_INTRODUCTION), cards, id="known")


def _card(column: known.Column) -> Html:
    (name, _, values, period), kept = column.known, ~column.is_suspect
    values, (found, sd) = values[kept], column.left_out[:, kept]
    if period:  # On the turn that is nearest to the known value.
        found = found + period * np.round((values - found) / period)
    x, y = (Scale.over(Column(own, np.r_[values, found])) for own in ("known value", shorten(name)))
    marks = [
        Mark.bars("axis", x.low, x.low, x.high, x.high),
        Mark.bars("whisker", values, found - sd, values, found + sd),
        Mark("mean points", values, found),
    ]
    return chart_card(Chart(x, y, marks, f"R² {column.explained:.2f}"))
