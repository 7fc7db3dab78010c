"""Sheets of samples: a grid of images, or for each row of the sheet a heat map or spectra."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from .._util.types import Floats
from ._features import MOST_LEADERS, name_of, wavelengths
from ._images import channels_last, mosaic
from ._names import literal

# In inches.
_CELL, _LETTER_WIDTH, _TITLE_HEIGHT, _LINE_HEIGHT = 0.8, 0.09, 0.45, 0.16
_PANELS_ACROSS = 4


def draw_sheet(
    figure: Figure,
    cells: Any,
    row_labels: Sequence[str],
    title: str,
    reference: Any,
    across: str = "",
    names: Sequence[Any] | None = None,
) -> Figure:
    """`cells` is ``(rows, columns, *sample shape)``. All share the scale of the true samples."""
    rows, columns = cells.shape[:2]
    if cells.ndim not in (4, 5):
        flat = cells.reshape(rows, columns, -1), reference.reshape(len(reference), -1)
        figure.suptitle(title)
        return _draw_table(figure, *flat, row_labels, across, names)
    cells = channels_last(cells) if cells.ndim == 5 else cells
    low, high = float(reference.min()), float(reference.max())
    height = cells.shape[2] / cells.shape[3]
    axes = figure.add_subplot(xlabel=across, frame_on=False)
    picture = mosaic((cells - low) / (high - low or 1.0))
    axes.imshow(picture, extent=(0, columns, rows, 0), aspect=height, interpolation="nearest")
    axes.set(xticks=[], yticks=np.arange(len(row_labels)) + 0.5, yticklabels=row_labels)
    axes.set_title(title, fontsize=11)
    axes.tick_params(length=0)
    figure.set_layout_engine("compressed")
    letters = max(map(len, "\n".join(row_labels).split("\n")))
    figure.set_size_inches(
        _LETTER_WIDTH * (letters + 4) + _CELL * columns,
        _TITLE_HEIGHT * (1.5 if across else 1) + _CELL * min(height, 2) * rows,
    )
    return figure


def _draw_table(
    figure: Figure,
    cells: Floats,
    reference: Floats,
    titles: Sequence[str],
    across: str,
    names: Sequence[Any] | None,
) -> Figure:
    """It shows the features that change most along each row of cells, and from row to row."""
    spread, places, steps = reference.std(axis=0), wavelengths(names), cells.shape[1]
    scores = (cells - reference.mean(axis=0)) / np.where(spread > 0, spread, np.inf)
    changes = np.vstack([scores.std(axis=1), scores.mean(axis=1).std(axis=0)])
    ranks = (-changes).argsort(axis=1, kind="stable").argsort(axis=1)
    shown = np.sort(ranks.min(axis=0).argsort(kind="stable")[:MOST_LEADERS])
    if len(shown) < len(spread):  # Those of one row then stand together, by their peaks.
        owners = ranks[:, shown].argmin(axis=0)
        shown = shown[np.lexsort([scores[owners % len(cells), :, shown].argmax(axis=1), owners])]
    shape = -(-len(cells) // _PANELS_ACROSS), min(len(cells), _PANELS_ACROSS)
    for row, title in enumerate(titles):
        axes = figure.add_subplot(*shape, row + 1, sharey=figure.axes[0] if row else None)
        axes.set_title(title, fontsize="medium")
        if places is None:
            extent, key = (0.5, steps + 0.5, len(shown), 0), "standard deviations from the mean"
            painted: Any = axes.imshow(scores[row][:, shown].T, "RdBu_r", extent=extent)
            painted.set(clim=(-2.5, 2.5), interpolation="nearest")
            labels = [literal(name_of(names, j), 24) for j in shown]
            axes.set_yticks(np.arange(len(shown)) + 0.5, labels, fontsize="small")
            axes.set(xlabel=across, aspect="auto")
        else:
            lines = [np.column_stack([places, own]) for own in cells[row]]
            painted = axes.add_collection(LineCollection(lines, array=np.arange(steps) + 1))
            key = across
            axes.set(xlabel="column", ylabel="value")
            axes.autoscale()
        axes.locator_params(axis="x", integer=True)
        axes.tick_params(labelleft=row % _PANELS_ACROSS == 0)
    figure.colorbar(painted, ax=figure.axes, label=key)
    figure.set_layout_engine("constrained")
    height = max(2.8, _LINE_HEIGHT * len(shown) * (places is None) + 0.8)
    figure.set_size_inches(2 + 2.7 * shape[1], _TITLE_HEIGHT + height * shape[0])
    return figure
