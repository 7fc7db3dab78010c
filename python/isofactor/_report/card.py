"""What a fitted model shows in a notebook."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .._explain.drift import baseline_of
from .._explain.factors import factor_verdicts
from .._explain.models import as_model
from .._explain.rows import Described
from .._explain.wording import CONFIDENCE, confidences, method_name
from .._util.flags import advised_settings
from .._util.subsets import random_subset
from .._util.types import Floats
from .._verdict.judging import causes
from .._views.catalogue import view_name
from ..plot._decoding import reconstruct
from ..plot._factors import draw_factors
from ..plot._features import Followers, name_of, strips
from ..plot._images import Images, are_images, mosaic, resized
from .markup import Html, counted, data_url, file_url, table, tag

_MOST_ROWS, _FEWEST_ROWS, _VALUES_IN_ALL = 2000, 100, 10_000_000
_NAMED, _THUMBNAIL = 5, 40
_STYLE = Html(
    ".isofactor-card p { margin: 4px 0; max-width: 100ch }"
    ".isofactor-card table { margin: 8px 0 }"
    ".isofactor-card table :is(th, td) { padding: 3px 14px 3px 4px; text-align: left !important }"
)


def render_card(given: Any) -> Html:
    """A model holds no X, so its samples here are those that it rebuilds from their factors."""
    model = as_model(given)
    whole, diagnostics = Described.of_model(model), model.diagnostics_
    count = int(np.clip(_VALUES_IN_ALL // model.n_features_in_, _FEWEST_ROWS, _MOST_ROWS))
    some = whole.take(np.sort(random_subset(whole.n_given, count, 0)))
    names = model._schema.options.features if model._schema else model._labels_in
    some = some.holding(rebuilt := reconstruct(some), getattr(model, "feature_names_in_", names))
    follow = _strips(some) if are_images(rebuilt.shape[1:]) else _leaders(some, rebuilt)
    each = zip(some.factors, confidences(model), factor_verdicts(model), follow, strict=True)
    rows = [[own.name, own.kind, f"{sure} ({word})", what] for own, sure, word, what in each]

    facts = f"{whole.n_given:,} samples, {counted(int(whole.outliers.sum()), 'outlier')}. "
    facts += f"View: {view_name(model.view_)}. Method: {method_name(model)}."
    remarks = [*causes(diagnostics), *(f"{own}." for own in getattr(given, "_columns", ()))]
    if diagnostics.advice:
        remarks.append(f"Fit again with {advised_settings(diagnostics.advice, as_flags=False)}.")
    if len(some.pieces) > 1:
        remarks.append(f"The table shows the largest of {whole.piece.max() + 1} pieces.")
    figure = draw_factors(Figure(layout="constrained"), whole, some, "")
    figure.savefig(file := BytesIO(), format="png", dpi=110)
    width = min(round(64 * figure.get_figwidth()), 760)
    return tag(
        "div",
        tag("style", _STYLE),
        tag("p", tag("b", f"{type(given).__name__}: {diagnostics.verdict}. "), facts),
        table(["Factor", "Kind", "Verdict", "What follows it"], rows, title=CONFIDENCE),
        *(tag("p", remark) for remark in remarks),
        tag("img", src=file_url(file, "png"), width=width, alt="The samples, by their factors"),
        class_="isofactor-card tex2jax_ignore mathjax_ignore",  # Dollar signs in names stay text.
    )


def _strips(some: Described) -> Iterator[str]:
    images = Images.scaled(some.samples, some.pieces[0].rows)
    for frames in strips(images, some.pieces[0], images.size(2 * _THUMBNAIL)):
        strip = mosaic(np.array([[own.picture for own in frames]]) / 255)
        source = data_url(resized(strip, strip.shape[1::-1]), "png")
        yield tag("img", src=source, width=_THUMBNAIL * len(frames), alt="Samples along the factor")


def _leaders(some: Described, rebuilt: Floats) -> Iterator[str]:
    """What little is rebuilt of a noisy column follows the factors, so it counts by its size.

    That is against the column's own spread, or the largest one's where the model kept none.
    """
    spreads = some.samples.std(axis=0).ravel()
    kept = spreads / (spreads.max() or 1)
    if (old := some.model._baseline) and (new := baseline_of(some.model, rebuilt)):
        kept = (new.deviation / np.where(old.deviation > 0, old.deviation, np.inf)).clip(0, 1) ** 2
    for own in Followers.of(some, some.pieces[0]):
        own = replace(own, profile=replace(own.profile, shares=own.profile.shares * kept))
        arrows = np.where(own.profile.signs > 0, " ↑", " ↓")
        named = [name_of(some.names, j, 30) + arrows[j] * own.factor.has_ends for j in own.leaders]
        yield ", ".join(named[:_NAMED]) or "no single feature"
