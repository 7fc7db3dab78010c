"""What a fitted model shows in a notebook."""

from io import BytesIO
from math import prod
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .._explain.models import as_model
from .._explain.rows import Described
from .._explain.wording import CONFIDENCE, method_name
from .._util.flags import advised_settings
from .._util.subsets import random_subset
from .._verdict.diagnostics import rounded_down
from .._verdict.judging import causes
from .._views.catalogue import view_name
from ..plot._decoding import reconstruct
from ..plot._factors import draw_factors
from ..plot._features import Followers, name_of, strips
from ..plot._images import Images, are_images, mosaic, resized
from ..plot._names import shorten
from .markup import Html, counted, data_url, file_url, join, table, tag

_MOST_ROWS, _FEWEST_ROWS, _VALUES_IN_ALL = 2000, 100, 10_000_000
_NAMED, _THUMBNAIL = 5, 40
_STYLE = Html(
    ".isofactor-card p { margin: 4px 0; max-width: 100ch }"
    ".isofactor-card table { margin: 8px 0 }"
    ".isofactor-card table :is(th, td) { padding: 3px 14px 3px 4px; text-align: left }"
)


def render_card(given: Any) -> Html:
    """A model holds no X, so its samples here are those that it rebuilds from their factors."""
    model = as_model(given)
    whole, diagnostics = Described.of_model(model), model.diagnostics_
    count = int(np.clip(_VALUES_IN_ALL // prod(model._sample_shape), _FEWEST_ROWS, _MOST_ROWS))
    some = whole.take(np.sort(random_subset(whole.n_given, count, 0)))
    names = model._schema.options.features if model._schema else model._labels_in
    some = some.holding(reconstruct(some), getattr(model, "feature_names_in_", names))
    confidence = list(map(rounded_down, diagnostics.confidence or ())) or [""] * len(some.factors)
    rows = [
        [factor.name, factor.kind, f"{own} {factor.doubt or 'trusted'}", follows]
        for factor, own, follows in zip(some.factors, confidence, _followers(some), strict=False)
    ]
    facts = [counted(whole.n_given, "sample"), counted(int(whole.outliers.sum()), "outlier")]
    facts += [f"{whole.piece.max() + 1} pieces, of which the table shows the largest"] * len(
        some.pieces()[1:2]
    )
    remarks = [*causes(diagnostics), *(f"{own}." for own in getattr(given, "_columns", ()))]
    if diagnostics.advice:
        remarks.append(f"Fit again with {advised_settings(diagnostics.advice, as_flags=False)}.")
    figure = draw_factors(Figure(layout="constrained"), whole, some, "")
    figure.savefig(file := BytesIO(), format="png", dpi=110)
    width = min(round(64 * figure.get_figwidth()), 760)
    return tag(
        "div",
        tag("style", _STYLE),
        tag(
            "p",
            tag("b", f"{type(given).__name__}: {diagnostics.verdict}. "),
            ", ".join(facts),
            f". {method_name(model)}; view {view_name(model.view_)}.",
        ),
        table(["Factor", "Kind", "Confidence", "What follows it"], rows, title=CONFIDENCE),
        *(tag("p", remark) for remark in remarks),
        tag("img", src=file_url(file, "png"), width=width, alt="The samples, by their factors"),
        class_="isofactor-card",
    )


def _followers(some: Described) -> list[str]:
    """For each factor, a strip of images or the names of its leading features."""
    (piece,), found = some.pieces(1), list[str]()
    if are_images(some.samples.shape[1:]):
        images = Images.scaled(some.samples, piece.rows)
        for frames in strips(images, piece, images.size(2 * _THUMBNAIL)):
            strip = mosaic(np.array([[own.picture for own in frames]]) / 255)
            source = data_url(resized(strip, strip.shape[1::-1]), "png")
            found.append(tag("img", src=source, width=_THUMBNAIL * len(frames), alt="Samples"))
    else:
        for own in Followers.of(some, piece):
            arrows = np.where(own.profile.signs > 0, " ↑", " ↓")
            named = (
                shorten(name_of(some.names, j), 30) + arrows[j] * own.factor.has_ends
                for j in own.leaders[:_NAMED]
            )
            found.append(join(", ".join(named) or "no single feature"))
    return found + ["where the pieces lie"] * len(some.factors)
