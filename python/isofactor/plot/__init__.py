"""Pictures of a fitted model. Each function returns a new pyplot figure.

`model`, `X` and `labels` are as in `isofactor.explain`. Samples of shape ``(H, W)`` or
``(H, W, C)`` are drawn as images, and `shape` draws flattened images so too. Other samples get a
heat map of the features that change most, or curves if their columns are named by wavelengths.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from .._explain.factors import factor_name
from .._explain.genes import genes_for_representation
from .._explain.models import as_model
from .._explain.rows import Described, describe, legible
from .._numerics.matrix import as_matrix
from .._util.checks import check_integer
from .._util.subsets import random_subset
from .._util.types import Floats
from ..metrics._columns import factor_columns
from . import _walks as walks
from ._columns import given_columns, read_column
from ._decoding import decode, reconstruct
from ._factors import draw_columns, draw_factors
from ._features import MOST_LEADERS, draw_features
from ._names import literal
from ._panels import draw_curves
from ._sheets import draw_sheet

__all__ = [
    "embedding",
    "factors",
    "features",
    "interpolations",
    "loss_curves",
    "reconstructions",
    "traversals",
]

_MOST_CELLS_ACROSS, _ROWS_FOR_SCALE = 50, 256
_Shape = Sequence[int] | None


def factors(model: Any, X: Any = None, *, aside: Any = None, **labels: Any) -> Figure:
    """The factors against each other and against time: of the training rows, or of `X`.

    With `aside`, as in `isofactor.report`, each of its columns colours a panel instead.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_swiss_roll(500)
    >>> model = iso.Disentangler(2).fit(X)
    >>> iso.plot.factors(model).savefig("factors.pdf")
    >>> iso.plot.factors(model, aside={"height": Z[:, 1]}).axes[0].get_title()
    'height'
    """
    if X is None and labels:
        raise ValueError(f"{', '.join(labels)} can be given only with the rows X.")
    rows = Described.of_model(as_model(model)) if X is None else describe(model, X, **labels)
    if aside is None:
        return draw_factors(_new_figure(), rows, rows, "")
    return _coloured(rows, given_columns(aside, X, rows))


def features(model: Any, X: Any, *, n: int = 4, piece: int = 0, **labels: Any) -> Figure:
    """For each factor, the `n` features that follow it most, or real images along it.

    Of a model of several pieces, one `piece` is shown; the first is the largest.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_gene_sets(500)
    >>> len(iso.plot.features(iso.Disentangler(2).fit(X), X, n=3).axes)
    6
    """
    n, rows = check_integer("n", n, 1, MOST_LEADERS), describe(model, X, **labels)
    rows = genes_for_representation(rows, X)
    if piece not in (pieces := {own.number: own for own in rows.pieces}):
        raise ValueError(f"piece must be among {list(pieces)}, not {piece!r}.")
    figure = draw_features(_new_figure(), rows, pieces[piece], n)
    figure.suptitle(f"Piece {piece}" * (len(pieces) > 1))
    return figure


def embedding(Y: ArrayLike, Z: Any, *, names: Sequence[str] | None = None) -> Figure:
    """The found factors `Y`, once for each column of `Z` and coloured by it.

    `Z` is an array, a Series, a DataFrame or a dict of columns. Numbers and dates get a colour bar.
    Text, booleans and a pandas ``Categorical``, even of numbers, are categories with a legend.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_swiss_roll(500)
    >>> figure = iso.plot.embedding(iso.LTSA(2).fit_transform(X), Z, names=["angle", "height"])
    >>> figure.axes[0].get_title()
    'angle'
    >>> figure = iso.plot.embedding(Z, ["low" if height < 0.5 else "high" for height in Z[:, 1]])
    >>> [text.get_text() for text in figure.axes[0].get_legend().get_texts()]
    ['high', 'low']
    """
    found = factor_columns(Y, "Y")
    rows = replace(Described.of_codes(None, found), outliers=np.isnan(found.sum(axis=1)))
    given = given_columns(Z, None, rows, "true factor")
    names = [name for name, _ in given] if names is None else names
    if isinstance(names, str) or len(names) != len(given):
        raise ValueError(f"names must list one name for each of the {len(given)} true factors.")
    return _coloured(rows, [(name, own) for name, (_, own) in zip(names, given, strict=True)])


def reconstructions(
    model: Any, X: Any, *, n: int = 8, shape: _Shape = None, **labels: Any
) -> Figure:
    """The first `n` samples above their reconstructions. `model` may be a dict of named models.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_shapes_xy(300, size=12)
    >>> images = X.reshape(-1, 12, 12)
    >>> model = iso.GeodesicEmbedding(2).fit(images)
    >>> iso.plot.reconstructions(model, images, n=4).savefig("reconstructions.png")
    """
    n, models, cells = check_integer("n", n, 1, _MOST_CELLS_ACROSS), _named(model), []
    for each in models.values():
        rows = describe(each, X, **labels)
        originals = _dense(rows.samples[:n])
        decoded = reconstruct(rows.take(np.arange(len(originals))))
        cells.append(legible(decoded.reshape(originals.shape), rows.model))
    titles = ["data", *map(literal, models)]
    return _sheet(rows, np.stack([originals, *cells]), titles, "Reconstructions", "sample", shape)


def interpolations(
    model: Any,
    start: Any,
    end: Any,
    *,
    X: Any = None,
    steps: int = 9,
    shape: _Shape = None,
    **labels: Any,
) -> Figure:
    """A row of decoded samples on the straight line from each sample of `start` to one of `end`.

    Both may instead list numbers of rows of `X`. Where a line leaves the region that the factors
    of `X` cover, it follows the nearest of them. Without `X`, the training rows serve, if the model
    keeps their factors, as `Disentangler` does and an autoencoder does not.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_shapes_xy(300, size=12)
    >>> images = X.reshape(-1, 12, 12)
    >>> model = iso.GeodesicEmbedding(2).fit(images)
    >>> figure = iso.plot.interpolations(model, images[:2], images[2:4], steps=5)
    """
    steps, model = check_integer("steps", steps, 2, _MOST_CELLS_ACROSS), as_model(model)
    rows = None if X is None else describe(model, X, **labels)
    if rows is not None and np.ndim(start) == np.ndim(end) == 1:
        first, last = rows.codes[np.asarray(start)], rows.codes[np.asarray(end)]
    else:
        ends = [describe(model, own, **({} if rows else labels)) for own in (start, end)]
        first, last = (own.codes for own in ends)
        rows = rows or replace(ends[0], samples=np.vstack([_dense(own.samples) for own in ends]))
    if len(first) != len(last) or len(first) > _MOST_CELLS_ACROSS:
        raise ValueError(
            f"start and end must hold equally many samples, at most {_MOST_CELLS_ACROSS}, "
            f"not {len(first)} and {len(last)}."
        )
    covered = getattr(model, "embedding_", None) if X is None else rows.codes
    codes = walks.between(model, first, last, steps, covered)
    titles = [f"pair {k + 1}" for k in range(len(first))]
    return _sheet(rows, _decoded(rows, codes), titles, "Interpolations", "step", shape)


def traversals(
    model: Any,
    X: Any,
    *,
    steps: int = 9,
    pair: Sequence[int] | None = None,
    shape: _Shape = None,
    **labels: Any,
) -> Figure:
    """Decoded samples as each factor crosses its range in `X`, with the others at their medians.

    Each factor gets a row. With ``pair=(i, j)``, counted from 0, those two span a square grid.
    No cell leaves the region that the factors of `X` cover, or the range of the samples' values.

    `model` may be your own pair ``(encode, decode)`` of functions, or of torch modules or their
    methods, which run in evaluation mode. Of a tuple that either returns, the first item counts,
    and of a torch distribution, its mean. `X` may be a torch ``Dataset`` or ``DataLoader``.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_shapes_xy(300, size=12)
    >>> images = X.reshape(-1, 12, 12)
    >>> model = iso.GeodesicEmbedding(2).fit(images)
    >>> rows = iso.plot.traversals(model, images, steps=5)
    >>> grid = iso.plot.traversals(model, images, steps=5, pair=(0, 1))
    """
    steps, rows = check_integer("steps", steps, 2, _MOST_CELLS_ACROSS), describe(model, X, **labels)
    covered, d = rows.codes[~rows.outliers], len(rows.factors)
    if len(covered) < 2:
        raise ValueError("X must hold enough samples to show the factors' ranges, not just one.")
    if pair is None:
        codes, across = walks.along_each(rows.model, covered, steps), "the factor, low to high"
        titles = [f"{own.name}\n{own.kind}".removesuffix("\ncontinuous") for own in rows.factors]
    elif np.shape(pair) != (2,) or pair[0] == pair[1]:
        raise ValueError(f"pair must be two different factor numbers, not {pair!r}.")
    else:
        x, y = (factor_name(check_integer("Each number in pair", j, 0, d - 1)) for j in pair)
        codes, across = walks.over_pair(rows.model, covered, steps, pair), f"{x}, low to high"
        titles = [f"{y} = {value:.2g}" for value in np.median(codes[..., pair[1]], axis=1)]
    figure = _sheet(rows, _decoded(rows, codes), titles, "Traversals", across, shape)
    for j, axes in enumerate(figure.axes[:-1] if pair is None else ()):  # Heat maps have one each.
        if rows.factors[j].levels and axes.images:
            classes, starts, widths = np.unique(codes[j, :, j], True, return_counts=True)
            axes.set(xticks=starts + (widths + 1) / 2, xticklabels=classes.astype(int))
            axes.set_xlabel("class")
    return figure


def loss_curves(model: Any) -> Figure:
    """A panel for each term in an autoencoder's `history_`. `model` may be a dict of named ones.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_gene_sets(64)
    >>> figure = iso.plot.loss_curves(iso.nn.VAE(2, epochs=3).fit(X))
    >>> len(figure.axes)  # The loss, the reconstruction error and the KL term.
    3
    """
    models = _named(model)
    for name, each in models.items():
        if not hasattr(each, "history_"):
            raise ValueError(f"{name} has no history_. Pass a fitted autoencoder.")
    histories = {name: each.history_ for name, each in models.items()}
    terms = list(dict.fromkeys(term for history in histories.values() for term in history))
    figure = _new_figure(figsize=(3.6 * len(terms), 3.2))
    for at, term in enumerate(terms):
        curves = {name: history[term] for name, history in histories.items() if term in history}
        draw_curves(figure.add_subplot(1, len(terms), at + 1), curves, term, list(models))
    figure.axes[0].legend(frameon=False)
    return figure


class _Figure(Figure):
    def _repr_mimebundle_(self, **_: Any) -> None:
        """A notebook would show it twice: as a cell's value, and as a figure that is open."""
        if "inline" in plt.get_backend():
            plt.close(self)


def _new_figure(**settings: Any) -> Figure:
    return plt.figure(FigureClass=_Figure, layout="constrained", **settings)


def _coloured(rows: Described, given: list[tuple[str, Any]]) -> Figure:
    kept = ~rows.outliers
    columns = [read_column(name, values[kept]) for name, values in given]
    if not columns:
        raise ValueError("There are no columns to colour the samples by.")
    for name in (own.name for own in columns if not own.present.any()):
        raise ValueError(f"{name!r} has no values to colour the samples by.")
    return draw_columns(_new_figure(), [own.take(kept) for own in rows.factors], columns)


def _named(model: Any) -> dict[str, Any]:
    if not isinstance(model, Mapping):
        return {"model" if isinstance(model, tuple | list) else type(model).__name__: model}
    if not model:
        raise ValueError("The dict of models is empty.")
    return {str(name): each for name, each in model.items()}


def _dense(X: Any) -> Floats:
    samples = as_matrix(X, 1)
    return np.vstack(list(samples.blocks())).reshape(-1, *samples.sample_shape)


def _decoded(rows: Described, codes: Floats) -> Floats:
    return np.stack([legible(own, rows.model) for own in decode(rows.model, codes)])


def _sheet(
    rows: Described, cells: Floats, titles: list[str], title: str, across: str, shape: _Shape
) -> Figure:
    # At random, since sorted samples and cycles hide a part of the range from any regular choice.
    reference = _dense(rows.samples[random_subset(rows.samples.shape[0], _ROWS_FOR_SCALE, 0)])
    if shape is not None:
        width = prod(cells.shape[2:])
        if np.ndim(shape) != 1 or prod(shape) != width:
            raise ValueError(f"shape must multiply to the {width} values of a sample, not {shape}.")
        cells = cells.reshape(*cells.shape[:2], *shape)
    return draw_sheet(_new_figure(), cells, titles, title, reference, across, rows.names)
