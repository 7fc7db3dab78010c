"""The demo's figure: each dataset's images beside the factors that each method found."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from .._util.types import Floats
from ._images import mosaic

_COLOUR_MAPS, _MOSAIC_SIDE = ("viridis", "plasma"), 4


def draw_samples(axes: Any, name: str, images: Any) -> None:
    axes.imshow(mosaic(np.stack(np.split(images[: _MOSAIC_SIDE**2], _MOSAIC_SIDE))))
    axes.set_title(name, loc="left", weight="bold")
    axes.set_xlabel(f"{_MOSAIC_SIDE**2} of {len(images):,} samples")


def draw_found(panels: Any, titles: Sequence[str], found: Floats, true: Mapping[str, Any]) -> None:
    """A panel for each of two true factors, in its colours."""
    for j, (axes, name) in enumerate(zip(panels, true, strict=True)):
        axes.scatter(*found.T, c=true[name], cmap=_COLOUR_MAPS[j], s=5, linewidths=0)
        axes.set_xlabel(f"coloured by true {name}")
        axes.set_title(titles[j], loc="left", weight="normal" if j else "bold")


def save_compact(figure: Figure, path: Path) -> None:
    """Save as a PNG of 256 colours, a third of the size and small enough for a README."""
    full_colour = BytesIO()
    figure.savefig(full_colour, format="png")
    with Image.open(full_colour) as image:
        paletted = image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
    paletted.save(path, optimize=True)
