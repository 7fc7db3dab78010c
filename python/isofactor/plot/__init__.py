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
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from .._numerics.matrix import as_matrix
from .._util.checks import check_integer
from .._util.types import Floats
from ..metrics._columns import factor_columns, real_array
from . import _walks as walks
from ._columns import Categories, Column, read_column
from ._dates import mark_dates
from ._decoding import reconstruct
from ._names import literal
from ._panels import draw_categories, draw_curves, draw_embedding, legend_columns
from ._sheets import draw_sheet

__all__ = ["embedding", "interpolations", "loss_curves", "reconstructions", "traversals"]

_MOST_CELLS_ACROSS = 50
_PANELS_ACROSS, _DATE_TICKS = 4, 6
_ROWS_FOR_SCALE = 256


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
    found, columns = _paired(Y, Z)
    count = len(columns)
    if names is None:
        names = [column.name for column in columns]
    if isinstance(names, str) or len(names) != count:
        raise ValueError(f"names must list one name for each of the {count} true factors.")
    rows, across = -(-count // _PANELS_ACROSS), min(count, _PANELS_ACROSS)
    width = 4 + max(_legend_inches(column) for column in columns)
    figure = plt.figure(figsize=(width * across, 3.3 * rows), layout="constrained")
    for number, (name, column) in enumerate(zip(names, columns, strict=True)):
        axes = figure.add_subplot(rows, across, number + 1, title=str(name))
        if isinstance(column, Categories):
            draw_categories(axes, found, column)
            continue
        known = column.present
        true = np.broadcast_to(column.values[known, None], (known.sum(), count))
        bar = figure.colorbar(draw_embedding(axes, found[known], true, number))
        if column.are_dates:
            bar.set_label(mark_dates(bar.ax.yaxis, _DATE_TICKS))
        if column.are_dates and found.shape[1] == 1:
            axes.set_ylabel(mark_dates(axes.yaxis, _DATE_TICKS))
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


def _paired(Y: ArrayLike, Z: Any) -> tuple[Floats, list[Column]]:
    """Without the rows in which a found factor is masked."""
    found, columns = factor_columns(Y, "Y"), []
    kept = ~np.isnan(found).any(axis=1)
    for name, values in _columns_of(Z):
        if len(values) != len(found):
            raise ValueError(
                f"Y has {len(found)} rows but Z has {len(values)}; each needs one row per sample."
            )
        column = read_column(name, values[kept])
        if not column.present.any():
            raise ValueError(f"{name!r} has no values to colour the samples by.")
        columns.append(column)
    if not columns:
        raise ValueError("Z has no columns to colour the samples by.")
    return found[kept], columns


def _columns_of(Z: Any) -> list[tuple[str, Any]]:
    if isinstance(Z, pd.DataFrame | Mapping):
        return [(str(name), pd.Series(values)) for name, values in Z.items()]
    if isinstance(Z, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        name = getattr(Z, "name", None)
        return [("true factor 1" if name is None else str(name), pd.Series(Z))]
    table = real_array(Z, "Z") if hasattr(Z, "detach") else np.asanyarray(Z)
    if table.dtype.kind in "US" and not isinstance(Z, np.ndarray):
        table = np.array(Z, object)  # Or numbers and NaN among text would become text.
    if table.ndim not in (1, 2):
        raise ValueError(f"Z must have a row for each sample, but its shape is {table.shape}.")
    columns = (table[:, None] if table.ndim == 1 else table).T
    return [(f"true factor {j + 1}", pd.Series(values)) for j, values in enumerate(columns)]


def _legend_inches(column: Column) -> float:
    """What it needs beyond the room of a colour bar."""
    if not isinstance(column, Categories):
        return 0.0
    longest = max(len(literal(level)) for level in column.levels)
    return max(0.0, legend_columns(column) * (0.35 + 0.07 * longest) - 0.7)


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
