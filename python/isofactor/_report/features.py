"""For tables: the features that follow each factor most."""

import numpy as np
from matplotlib import colormaps

from .._explain.factors import Column, Piece
from .._explain.rows import Described
from ..plot._charts import MOST_DOTS
from ..plot._features import NO_LEADER, Followers, leading_columns, name_of
from .markup import Html, data_url, note, tag
from .svg import chart_card

_CURVES = 6
_BUTTON_HINT = "Colour the samples above by this feature"

INTRODUCTION = (
    "Beside each feature is the share of its variance that the factor explains, whatever the "
    "curve's shape. A line joins the means of bins along the factor, within each class if there "
    f"are any; the dots are samples, at most {MOST_DOTS} drawn at random. A category gets boxes. "
    "Outliers are left out."
)


def feature_panels(
    described: Described, pieces: list[Piece], most_colours: int
) -> tuple[list[list[Html]], list[Column]]:
    """A panel for each factor of each piece, and the features that the embedding can show."""
    found = [Followers.of(described, piece) for piece in pieces]
    columns = leading_columns(described, [own for piece in found for own in piece], _CURVES)
    colours = list(columns)[:most_colours]
    panels = [[_panel(described, own, columns, colours) for own in piece] for piece in found]
    return panels, [columns[index] for index in colours]


def _panel(
    described: Described, own: Followers, columns: dict[int, Column], colours: list[int]
) -> Html:
    if not own.leaders:
        return note(NO_LEADER)
    cards, leaders = [], iter(own.leaders)
    for chart in own.charts(described.names, columns, _CURVES):
        button = Html()
        if chart.remark and (index := next(leaders)) in colours:
            button = tag("button", "Colour", title=_BUTTON_HINT, data_feature=colours.index(index))
        cards.append(chart_card(chart, button))
    heatmap = _heatmap(described, own) if len(own.leaders) > _CURVES else ""
    return tag("div", tag("div", *cards, class_="cards"), heatmap, class_="features")


def _heatmap(described: Described, own: Followers) -> Html:
    leaders, factor = own.leaders, own.factor
    curves = own.profile.deviations[:, leaders].T
    curves = curves / np.abs(curves).max(axis=1, keepdims=True)
    order = np.argsort(curves.argmax(axis=1), kind="stable")
    names = [name_of(described.names, leaders[row]) for row in order]
    low, *_, high = [*factor.levels] * 2 or (("-π", "π") if factor.periodic else ("low", "high"))
    pixels = colormaps["RdBu_r"](0.5 + 0.45 * curves[order], bytes=True)[..., :3]
    return tag(
        "figure",
        tag("figcaption", tag("b", f"The top {len(leaders)}"), tag("span", "by where each peaks")),
        tag("div", *(tag("span", name, title=name) for name in names), class_="names"),
        tag("img", src=data_url(pixels, "png"), alt="Means along the factor"),
        tag("div", tag("span", low), factor.name, tag("span", high), class_="ends"),
        note("Red is above a feature's mean and blue below, each on its own scale."),
        class_="heatmap",
    )
