"""For images: a strip of samples along each factor, and what changes along it."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from .._explain.factors import Factor, Piece, equal_bins
from .._explain.variance import profiles
from .._util.types import Floats, Ints
from ..plot._images import visible
from ..plot._names import shorten
from .markup import Html, tag
from .pictures import Images, data_url, resized

_FRAMES, _LONGEST_SIDE, _PIXELS_IN_ALL = 7, 256, 1_200_000

INTRODUCTION = (
    "The upper row holds real samples along the factor, with the other factors as near to their "
    "middle as the data allow. The lower row is the mean image of that stretch of the factor less "
    "the mean of all, amplified; grey is no change. Drag the slider to see small movements."
)


def strip_panels(images: Images, ids: Sequence[str], pieces: list[Piece]) -> list[list[Html]]:
    """A panel for each factor of each piece."""
    pictures = 2 * _FRAMES * sum(len(piece.factors) for piece in pieces)
    size = images.size(min(_LONGEST_SIDE, int((_PIXELS_IN_ALL / pictures) ** 0.5)))
    panels = []
    for piece in pieces:
        bins = [equal_bins(factor.values, _FRAMES) for factor in piece.factors]
        changes = profiles(images.samples, piece.rows, bins)
        panels.append(
            [
                _panel(images, ids, piece, factor, frames, change.deviations, size)
                for factor, frames, change in zip(
                    piece.factors, strip_members(piece, bins), changes, strict=True
                )
            ]
        )
    return panels


def strip_members(piece: Piece, bins: list[Ints]) -> list[list[int]]:
    """For each factor and bin, the member that is most central in it and in the other factors."""
    ranks = np.column_stack([rankdata(factor.values) for factor in piece.factors]) / len(piece.rows)
    off_centre = (ranks - 0.5) ** 2
    strips = []
    for j, groups in enumerate(bins):
        others = off_centre.sum(axis=1) - off_centre[:, j]
        centres = np.bincount(groups, ranks[:, j]) / np.bincount(groups)
        cost = others + (ranks[:, j] - centres[groups]) ** 2
        strips.append(
            [int(np.where(groups == group, cost, np.inf).argmin()) for group in range(len(centres))]
        )
    return strips


def _panel(
    images: Images,
    ids: Sequence[str],
    piece: Piece,
    factor: Factor,
    members: list[int],
    deviations: Floats,
    size: tuple[int, int],
) -> Html:
    changes = np.stack([visible(d.reshape(images.samples.shape[1:])) for d in deviations])
    largest = float(np.quantile(np.abs(changes), 0.999)) or float(np.abs(changes).max()) or 1.0
    frames = []
    for member, change in zip(members, changes, strict=True):
        row, name = piece.rows[member], shorten(ids[piece.rows[member]])
        difference = resized(0.5 + change / (2 * largest), size)
        frames.append(
            tag(
                "figure",
                tag("img", src=data_url(images.picture(row, size), "jpeg"), alt=name, title=name),
                tag("img", src=data_url(difference, "jpeg"), alt="Change from the mean image"),
                tag("figcaption", f"{factor.values[member]:.2f}"),
            )
        )
    slider = tag("input", type="range", max=len(frames) - 1, aria_label=f"Move along {factor.name}")
    player = tag("div", tag("img", alt="The chosen sample"), slider, class_="player")
    return tag("div", tag("div", *frames, class_="frames"), player, class_="strip")
