"""The demo's figure: each dataset's images beside the factors that each method found."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from ._images import mosaic

_COLOUR_MAPS, _MOSAIC_SIDE = ("viridis", "plasma"), 4


class Comparison(NamedTuple):
    name: str
    images: NDArray[np.floating]
    """``(n, H, W, 1 or 3)``, from 0 to 1."""
    true: NDArray[np.floating]
    factor_names: tuple[str, str]
    found: Mapping[str, NDArray[np.floating]]
    scores: Mapping[str, float]


def plot_contrast(comparisons: Sequence[Comparison]) -> Figure:
    figure = Figure(figsize=(11.6, 2.85 * len(comparisons)), dpi=130, layout="constrained")
    grid = figure.subplots(len(comparisons), 5, squeeze=False, subplot_kw={"frame_on": False})
    for (first, *rest), case in zip(grid, comparisons, strict=True):
        first.imshow(mosaic(np.stack(np.split(case.images[: _MOSAIC_SIDE**2], _MOSAIC_SIDE))))
        first.set_title(case.name, loc="left", weight="bold")
        first.set(xlabel=f"{_MOSAIC_SIDE**2} of {len(case.images):,} samples", xticks=[], yticks=[])
        for axes, (method, j) in zip(rest, product(case.found, range(2)), strict=True):
            x, y = case.found[method].T
            axes.scatter(x, y, c=case.true[:, j], cmap=_COLOUR_MAPS[j], s=5, linewidths=0)
            axes.set(xlabel=f"coloured by true {case.factor_names[j]}", xticks=[], yticks=[])
            title = f"MCC {case.scores[method]:.3f}" if j else method
            axes.set_title(title, loc="left", weight="normal" if j else "bold")
    return figure


def save_compact(figure: Figure, path: Path) -> None:
    """Save as a PNG of 256 colours, a third of the size and small enough for a README."""
    full_colour = BytesIO()
    figure.savefig(full_colour, format="png")
    with Image.open(full_colour) as image:
        paletted = image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
    paletted.save(path, optimize=True)
