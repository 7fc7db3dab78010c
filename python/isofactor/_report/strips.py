"""For images: a strip of samples along each factor, and what changes along it."""

from collections.abc import Sequence

from .._explain.factors import Column, Piece
from ..plot._features import FRAMES, Frame, strips
from ..plot._images import Images
from ..plot._names import shorten
from .markup import Html, data_url, tag

_LONGEST_SIDE, _PIXELS_IN_ALL = 256, 1_200_000

INTRODUCTION = (
    "The upper row holds real samples along the factor, with the other factors as near to their "
    "middle as the data allow. The lower row is the mean image of that stretch of the factor less "
    "the mean of all, amplified; grey is no change. Drag the slider to see small movements."
)


def strip_panels(images: Images, ids: Sequence[str], pieces: list[Piece]) -> list[list[Html]]:
    """A panel for each factor of each piece."""
    factors = [factor for piece in pieces for factor in piece.factors]
    pictures = 2 * sum(len(factor.levels) or FRAMES for factor in factors)
    size = images.size(min(_LONGEST_SIDE, int((_PIXELS_IN_ALL / pictures) ** 0.5)))
    return [
        [_panel(ids, *own) for own in zip(piece.factors, strips(images, piece, size), strict=True)]
        for piece in pieces
    ]


def _panel(ids: Sequence[str], factor: Column, strip: list[Frame]) -> Html:
    frames = []
    for row, place, picture, change in strip:
        name = shorten(ids[row])
        sample = tag("img", src=data_url(picture, "jpeg"), alt=name, title=name)
        difference = tag("img", src=data_url(change, "jpeg"), alt="Change from the mean image")
        frames.append(tag("figure", sample, difference, tag("figcaption", place)))
    slider = tag("input", type="range", max=len(frames) - 1, aria_label=f"Move along {factor.name}")
    player = tag("div", tag("img", alt="The chosen sample"), slider, class_="player")
    return tag("div", tag("div", *frames, class_="frames"), player, class_="strip")
