"""Pictures of a fitted model. Each function returns a new pyplot figure.

A model is anything with ``transform`` and ``inverse_transform``: an autoencoder, or a
`Disentangler`. Samples are drawn as images if they are ``(H, W)`` or ``(H, W, C)`` with 1, 3 or 4
channels, and as profiles otherwise. `shape` draws flattened images as images.
"""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ._numerics.matrix import as_matrix
from ._plot import walks
from ._plot.decoding import reconstruct
from ._plot.panels import draw_curves, draw_embedding
from ._plot.sheets import draw_sheet
from ._util.checks import check_integer
from ._util.types import Floats
from .metrics._columns import Paired

__all__ = ["embedding", "interpolations", "loss_curves", "reconstructions", "traversals"]

_MOST_CELLS_ACROSS = 50
_PANELS_ACROSS = 4
_ROWS_FOR_SCALE = 256


def embedding(Y: ArrayLike, Z: ArrayLike, *, names: Sequence[str] | None = None) -> Figure:
    """The found factors `Y`, once for each true factor in `Z` and coloured by it.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_swiss_roll(500)
    >>> figure = iso.plot.embedding(iso.LTSA(2).fit_transform(X), Z, names=["angle", "height"])
    >>> figure.axes[0].get_title()
    'angle'
    """
    found, true, _ = Paired.of(Y, Z)
    count = true.shape[1]
    if names is None:
        names = getattr(Z, "columns", [f"true factor {j + 1}" for j in range(count)])
    if isinstance(names, str) or len(names) != count:
        raise ValueError(f"names must list one name for each of the {count} true factors.")
    rows, columns = -(-count // _PANELS_ACROSS), min(count, _PANELS_ACROSS)
    figure = plt.figure(figsize=(4 * columns, 3.3 * rows), layout="constrained")
    for number, name in enumerate(names):
        axes = figure.add_subplot(rows, columns, number + 1, title=str(name))
        known = ~np.isnan(true[:, number])
        figure.colorbar(draw_embedding(axes, found[known], true[known], number))
    return figure


def reconstructions(
    model: Any, X: Any, *, n: int = 8, shape: Sequence[int] | None = None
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
    models = _named(model)
    shown = _first_rows(X, check_integer("n", n, 1, _MOST_CELLS_ACROSS))
    originals = _dense(shown)
    decoded = [reconstruct(each, shown) for each in models.values()]
    cells = np.stack([originals, *(np.reshape(row, originals.shape) for row in decoded)])
    return _sheet(cells, ["data", *models], "Reconstructions", originals, shape)


def interpolations(
    model: Any,
    start: Any,
    end: Any,
    *,
    X: Any = None,
    steps: int = 9,
    shape: Sequence[int] | None = None,
) -> Figure:
    """A row of decoded samples on the straight line from each sample of `start` to one of `end`.

    Where the line leaves the region that the factors of the samples `X` cover, it follows the
    nearest of them. `X` defaults to the training samples if the model keeps their factors, as
    `Disentangler` does and an autoencoder does not.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_shapes_xy(300, size=12)
    >>> images = X.reshape(-1, 12, 12)
    >>> model = iso.GeodesicEmbedding(2).fit(images)
    >>> figure = iso.plot.interpolations(model, images[:2], images[2:4], steps=5)
    """
    steps = check_integer("steps", steps, 2, _MOST_CELLS_ACROSS)
    first, last = (np.asarray(model.transform(ends)) for ends in (start, end))
    if len(first) != len(last) or len(first) > _MOST_CELLS_ACROSS:
        raise ValueError(
            f"start and end must hold equally many samples, at most {_MOST_CELLS_ACROSS}, "
            f"not {len(first)} and {len(last)}."
        )
    factors = getattr(model, "embedding_", None) if X is None else model.transform(X)
    cells = walks.interpolate(
        model, first, last, steps, None if factors is None else np.asarray(factors)
    )
    reference = [_dense(start), _dense(end), *([] if X is None else [_rows_for_scale(X)])]
    return _sheet(cells, [], "Interpolations", np.vstack(reference), shape)


def traversals(
    model: Any,
    X: Any,
    *,
    steps: int = 9,
    pair: Sequence[int] | None = None,
    shape: Sequence[int] | None = None,
) -> Figure:
    """Decoded samples as each factor crosses its range in `X`, with the others at their medians.

    Each factor gets a row. With ``pair=(i, j)``, counted from 0, those two span a square grid.
    No cell leaves the region that the factors of `X` cover, or the range of the samples' values.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_shapes_xy(300, size=12)
    >>> images = X.reshape(-1, 12, 12)
    >>> model = iso.GeodesicEmbedding(2).fit(images)
    >>> rows = iso.plot.traversals(model, images, steps=5)
    >>> grid = iso.plot.traversals(model, images, steps=5, pair=(0, 1))
    """
    steps = check_integer("steps", steps, 2, _MOST_CELLS_ACROSS)
    factors = np.asarray(model.transform(X))
    if len(factors) < 2:
        raise ValueError("X must hold enough samples to show the factors' ranges, not just one.")
    d, reference = factors.shape[1], _rows_for_scale(X)
    if pair is None:
        labels = [f"factor {j + 1}" for j in range(d)]
        cells = walks.traverse_each(model, factors, steps)
        return _sheet(cells, labels, "Traversals", reference, shape)
    if np.shape(pair) != (2,) or pair[0] == pair[1]:
        raise ValueError(f"pair must be two different factor numbers, not {pair!r}.")
    across, down = (check_integer("Each number in pair", number, 0, d - 1) for number in pair)
    cells = walks.traverse_pair(model, factors, steps, pair)
    title = f"Factor {across + 1} across, factor {down + 1} downwards"
    return _sheet(cells, [], title, reference, shape)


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
    figure = plt.figure(figsize=(3.6 * len(terms), 3.2), layout="constrained")
    for at, term in enumerate(terms):
        curves = {name: history[term] for name, history in histories.items() if term in history}
        draw_curves(figure.add_subplot(1, len(terms), at + 1), curves, term, list(models))
    figure.axes[0].legend(frameon=False)
    return figure


def _named(model: Any) -> dict[str, Any]:
    if not isinstance(model, Mapping):
        return {type(model).__name__: model}
    if not model:
        raise ValueError("The dict of models is empty.")
    return {str(name): each for name, each in model.items()}


def _first_rows(X: Any, count: int) -> Any:
    """In the type of X, since a model fitted on a DataFrame wants its column names."""
    if hasattr(X, "iloc"):
        return X.iloc[:count]
    return (X.tocsr() if hasattr(X, "tocsr") else X)[:count]


def _rows_for_scale(X: Any) -> Floats:
    """From all over X, since the first rows of sorted samples show only a part of the range."""
    rows = X.iloc if hasattr(X, "iloc") else X.tocsr() if hasattr(X, "tocsr") else X
    count = X.shape[0] if hasattr(X, "shape") else len(X)
    return _dense(rows[:: -(-count // _ROWS_FOR_SCALE)])


def _dense(X: Any) -> Floats:
    samples = as_matrix(X, 1)
    return np.vstack(list(samples.blocks())).reshape(-1, *samples.sample_shape)


def _sheet(
    cells: Floats, labels: list[str], title: str, reference: Floats, shape: Sequence[int] | None
) -> Figure:
    if shape is not None:
        width = prod(cells.shape[2:])
        if np.ndim(shape) != 1 or prod(shape) != width:
            raise ValueError(f"shape must multiply to the {width} values of a sample, not {shape}.")
        cells = cells.reshape(*cells.shape[:2], *shape)
    return draw_sheet(plt.figure(), cells, labels, title, reference)
