"""The demo's figure: each dataset's images beside the factors that each method found."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from ._images import mosaic

_COLOUR_MAPS = ("viridis", "plasma")
_INK, _FAINT = "#1f2328", "#59636e"
_MOSAIC_SIDE = 4
# Left edges of the panels and their common size, in inches.
_WIDTH, _ROW_HEIGHT, _PANEL = 11.6, 2.85, 2.0
_MOSAIC_LEFT, _METHOD_LEFTS, _PAIR_STEP = 0.2, (2.7, 7.3), 2.1


class Comparison(NamedTuple):
    name: str
    images: NDArray[np.floating]
    """``(n, H, W, 1 or 3)``, from 0 to 1."""
    true: NDArray[np.floating]
    factor_names: tuple[str, str]
    found: Mapping[str, NDArray[np.floating]]
    scores: Mapping[str, float]


def plot_contrast(comparisons: Sequence[Comparison]) -> Figure:
    height = _ROW_HEIGHT * len(comparisons)
    figure = Figure(figsize=(_WIDTH, height), dpi=130, facecolor="white")

    def panel(left: float, row: int, caption: str) -> Axes:
        bottom = height - (row + 1) * _ROW_HEIGHT + 0.38
        axes = figure.add_axes((left / _WIDTH, bottom / height, _PANEL / _WIDTH, _PANEL / height))
        axes.set(xticks=[], yticks=[], facecolor="#f6f8fa")
        axes.spines[:].set_visible(False)
        axes.set_xlabel(caption, color=_FAINT, fontsize=9)
        return axes

    for row, case in enumerate(comparisons):
        axes = panel(_MOSAIC_LEFT, row, f"{_MOSAIC_SIDE**2} of {len(case.images):,} samples")
        axes.set_title(case.name, loc="left", color=_INK, fontsize=13, weight="bold")
        tiles = np.stack(np.split(case.images[: _MOSAIC_SIDE**2], _MOSAIC_SIDE))
        axes.imshow(mosaic(tiles)[1:-1, 1:-1], interpolation="nearest")
        for left, (method, found) in zip(_METHOD_LEFTS, case.found.items(), strict=True):
            pair = [
                panel(left + factor * _PAIR_STEP, row, f"coloured by true {name}")
                for factor, name in enumerate(case.factor_names)
            ]
            for axes, true, colours in zip(pair, case.true.T, _COLOUR_MAPS, strict=True):
                axes.scatter(found[:, 0], found[:, 1], c=true, cmap=colours, s=5, linewidths=0)
            pair[0].set_title(method, loc="left", color=_INK, fontsize=13, weight="bold")
            pair[1].set_title(f"MCC {case.scores[method]:.3f}", loc="right", color=_INK, size=13)
    return figure


def save_compact(figure: Figure, path: Path) -> None:
    """Save as a PNG of 256 colours, a third of the size and small enough for a README."""
    full_colour = BytesIO()
    figure.savefig(full_colour, format="png")
    with Image.open(full_colour) as image:
        paletted = image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
    paletted.save(path, optimize=True)
