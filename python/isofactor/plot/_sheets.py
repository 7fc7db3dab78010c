"""Sheets of samples: a grid of images, or of profiles where the samples are rows of a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ._images import channels_last

# In inches.
_CELL, _LETTER_WIDTH, _TITLE_HEIGHT = 0.8, 0.09, 0.45


def draw_sheet(
    figure: Figure,
    cells: NDArray[Any],
    row_labels: Sequence[str],
    title: str,
    reference: NDArray[Any],
) -> Figure:
    """`cells` is ``(rows, columns, *sample shape)``. All share the scale of the true samples."""
    rows, columns = cells.shape[:2]
    cells = channels_last(cells) if cells.ndim == 5 else cells
    low, high = float(reference.min()), float(reference.max())
    shares = ((cells - low) / (high - low or 1.0)).clip(0, 1)
    axes = figure.add_subplot()
    if cells.ndim in (4, 5):
        height = cells.shape[2] / cells.shape[3]
        axes.imshow(
            _mosaic(shares),
            extent=(0, columns, rows, 0),
            aspect=height,
            interpolation="nearest",
        )
    else:
        height = 0.75
        profiles = shares.reshape(rows, columns, -1)
        across = np.linspace(0.06, 0.94, profiles.shape[2])
        marker = "." if len(across) < 10 else ""
        for row, column in np.ndindex(rows, columns):
            heights = row + 0.9 - 0.8 * profiles[row, column]
            axes.plot(column + across, heights, color="C0", linewidth=0.6, marker=marker)
        axes.set(xlim=(0, columns), ylim=(rows, 0))
    axes.set(xticks=[], yticks=np.arange(len(row_labels)) + 0.5, yticklabels=row_labels)
    axes.set_title(title, fontsize=11)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.set_layout_engine("compressed")
    letters = max(map(len, "\n".join(row_labels).split("\n")))
    figure.set_size_inches(
        _LETTER_WIDTH * (letters + 4) + _CELL * columns,
        _TITLE_HEIGHT + _CELL * min(height, 2) * rows,
    )
    return figure


def _mosaic(images: NDArray[np.floating]) -> NDArray[np.floating]:
    pixels = images.reshape(*images.shape[:4], -1)
    if pixels.shape[4] not in (3, 4):
        pixels = pixels.mean(axis=4, keepdims=True).repeat(3, axis=4)
    framed = np.pad(pixels, [(0, 0), (0, 0), (1, 1), (1, 1), (0, 0)], constant_values=1)
    return np.vstack([np.hstack(list(row)) for row in framed])
