"""For tables: the features that follow each factor most."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._explain.factors import Factor, Piece, feature_name
from .._explain.variance import Profile, profiles
from ..plot._columns import Numbers
from ..plot._names import shorten
from .charts import MOST_DOTS, Scale, curve_chart, plain_chart
from .markup import Html, note, tag
from .pictures import data_url, diverging

_CURVES, _HEATMAP_ROWS, _LEAST_SHARE = 6, 24, 0.005
_BUTTON_HINT = "Colour the samples above by this feature"

INTRODUCTION = (
    "Beside each feature is the share of its variance that the factor explains, whatever the "
    "curve's shape. A line joins the means of bins along the factor; the dots are samples, "
    f"at most {MOST_DOTS} drawn at random. Outliers are left out."
)


@dataclass(frozen=True)
class Features:
    """A dense or CSR table, with the names of its columns."""

    samples: Any
    names: Sequence[str] | None

    def name(self, index: int) -> str:
        return feature_name(index) if self.names is None else shorten(self.names[index])

    def columns(self, indices: list[int]) -> dict[int, Numbers]:
        """Taken together, because each visit to a CSR matrix's columns reads all of it."""
        if sparse.issparse(self.samples):
            block = self.samples[:, indices].toarray()
        else:
            places = np.unravel_index(np.array(indices, int), self.samples.shape[1:])
            block = self.samples[(slice(None), *places)]
        return {
            index: Numbers(self.name(index), values.astype(np.float64))
            for index, values in zip(indices, block.T, strict=True)
        }


def feature_panels(
    features: Features, pieces: list[Piece], most_colours: int
) -> tuple[list[list[Html]], list[Numbers]]:
    """A panel for each factor of each piece, and the features that the embedding can show."""
    found = [
        profiles(features.samples, piece.rows, [factor.bins for factor in piece.factors])
        for piece in pieces
    ]
    leaders = [_leaders(profile)[:_CURVES] for piece in found for profile in piece]
    by_rank = [best[rank] for rank in range(_CURVES) for best in leaders if rank < len(best)]
    columns = features.columns(list(dict.fromkeys(by_rank)))
    colours = list(columns)[:most_colours]
    panels = [
        [
            _panel(features, piece, factor, profile, columns, colours)
            for factor, profile in zip(piece.factors, of_piece, strict=True)
        ]
        for piece, of_piece in zip(pieces, found, strict=True)
    ]
    return panels, [columns[index] for index in colours]


def _leaders(profile: Profile) -> list[int]:
    best = np.argsort(-profile.shares, kind="stable")[:_HEATMAP_ROWS]
    return best[profile.shares[best] >= max(_LEAST_SHARE, profile.luck)].tolist()


def _panel(
    features: Features,
    piece: Piece,
    factor: Factor,
    profile: Profile,
    columns: dict[int, Numbers],
    colours: list[int],
) -> Html:
    leaders = _leaders(profile)
    if not leaders:
        return note("No single feature follows this factor clearly.")
    cards = _along_the_columns(features, profile)
    for index in leaders[: _CURVES - len(cards)]:
        name = features.name(index)
        caption = [
            tag("b", name, title=name),
            tag("span", f"{profile.shares[index]:.0%}"),
        ]
        if index in colours:
            caption.append(
                tag("button", "Colour", title=_BUTTON_HINT, data_feature=colours.index(index))
            )
        chart = curve_chart(factor, columns[index].values[piece.rows])
        cards.append(tag("figure", tag("figcaption", *caption), chart))
    heatmap = _heatmap(features, factor, profile, leaders) if len(leaders) > _CURVES else ""
    return tag("div", tag("div", *cards, class_="cards"), heatmap, class_="features")


def _along_the_columns(features: Features, profile: Profile) -> list[Html]:
    """A card if their names are numbers in order, such as wavelengths."""
    places = pd.to_numeric(list(features.names or ()), errors="coerce").astype(float)
    if len(places) <= _CURVES or abs(np.sign(np.diff(places)).sum()) != len(places) - 1:
        return []

    def marks(x: Scale, y: Scale) -> dict[str, str]:
        return {"mean": "M" + " ".join(map("{} {}".format, x(places), y(100 * profile.shares)))}

    chart = plain_chart(places, np.array([0.0, 100.0]), "column", marks)
    return [tag("figure", tag("figcaption", tag("b", "Share by column, %")), chart)]


def _heatmap(features: Features, factor: Factor, profile: Profile, leaders: list[int]) -> Html:
    curves = profile.deviations[:, leaders].T
    curves = curves / np.abs(curves).max(axis=1, keepdims=True)
    order = np.argsort(curves.argmax(axis=1), kind="stable")
    names = [features.name(leaders[row]) for row in order]
    low, high = ("-π", "π") if factor.periodic else ("low", "high")
    return tag(
        "figure",
        tag("figcaption", tag("b", f"The top {len(leaders)}"), tag("span", "by their peaks")),
        tag("div", *(tag("span", name, title=name) for name in names), class_="names"),
        tag("img", src=data_url(diverging(curves[order]), "png"), alt="Means along the factor"),
        tag("div", tag("span", low), factor.name, tag("span", high), class_="ends"),
        note("Red is above a feature's mean and blue below, each on its own scale."),
        class_="heatmap",
    )
