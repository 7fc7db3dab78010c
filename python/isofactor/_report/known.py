"""Each known value against its prediction from the other known rows."""

from collections.abc import Sequence

import numpy as np

from .._known.column import Column
from ..plot._names import shorten
from .charts import Scale, plain_chart
from .markup import Html, join, note, tag

_INTRODUCTION = (
    "Each dot is a known value, against what the other known rows predict for it, with one "
    "standard deviation either way. Good predictions lie on the diagonal. Values left out as "
    "suspect are named in the notices, and not drawn."
)


def known_section(columns: Sequence[Column]) -> Html:
    if not columns:
        return join()
    cards = tag("div", *map(_card, columns), class_="cards")
    return tag("section", tag("h2", "Known values"), note(_INTRODUCTION), cards, id="known")


def _card(column: Column) -> Html:
    (name, _, values, period), kept = column.known, ~column.is_suspect
    values, (found, sd) = values[kept], column.left_out[:, kept]
    if period:  # On the turn that is nearest to the known value.
        found = found + period * np.round((values - found) / period)

    def marks(x: Scale, y: Scale) -> dict[str, str]:
        low, high = (y(np.clip(found + way * sd, y.low, y.high)) for way in (-1, 1))
        return {
            "axis": f"M{x.start} {y.start}L{x.end} {y.end}",
            "whisker": "".join(map("M{} {}V{}".format, x(values), low, high)),
            "mean points": "".join(map("M{} {}h0".format, x(values), y(found))),
        }

    both = np.r_[values, found]
    caption = tag("figcaption", tag("b", shorten(name)), tag("span", f"R² {column.explained:.2f}"))
    return tag("figure", caption, plain_chart(both, both, "known value", marks))
