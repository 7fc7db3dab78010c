"""Panels that the public plots and the paper's figures share."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from scipy.stats import rankdata

from .._util.types import Floats
from ..metrics._columns import unit_columns

_COLOUR_MAPS = ("viridis", "plasma", "cividis")


def draw_embedding(axes: Axes, found: Floats, true: Floats, number: int) -> PathCollection:
    """The found factors, coloured by the true factor `number`.

    Of more than two found factors, the two that follow that true factor most closely are shown.
    """
    shown = np.arange(found.shape[1])
    if len(shown) > 2:
        ranks = unit_columns(rankdata(np.column_stack([true[:, number], found]), axis=0))
        shown = np.sort(np.argsort(-np.abs(ranks[:, 0] @ ranks[:, 1:]))[:2])
    upwards = found[:, shown[1]] if len(shown) > 1 else true[:, number]
    axes.set_xlabel(f"factor {shown[0] + 1}")
    axes.set_ylabel(f"factor {shown[1] + 1}" if len(shown) > 1 else "true factor")
    axes.spines[["top", "right"]].set_visible(False)
    return axes.scatter(
        found[:, shown[0]],
        upwards,
        c=true[:, number],
        cmap=_COLOUR_MAPS[number % len(_COLOUR_MAPS)],
        s=float(np.clip(6000 / len(found), 1, 12)),
        linewidths=0,
    )


def draw_curves(
    axes: Axes, curves: Mapping[str, Sequence[float]], title: str, colours: Sequence[str]
) -> None:
    """One loss term by epoch. A run keeps its colour in every panel, by its place in `colours`."""
    for name, values in curves.items():
        marker = "." if len(values) < 10 else ""
        epochs = np.arange(1, len(values) + 1)
        axes.plot(epochs, values, label=name, marker=marker, color=f"C{colours.index(name)}")
    axes.set(xlabel="epoch", yscale="log", title=title)
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
