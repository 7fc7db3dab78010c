"""The pictures that appear on hover, packed into one sheet."""

from dataclasses import dataclass

import numpy as np

from .._util.types import Ints
from ..plot._images import Images, Pixels
from .markup import data_url

_MOST_THUMBNAILS, _PIXELS_IN_ALL, _MOST_BYTES = 8000, 8_000_000, 2_500_000
_SHORTEST_SIDE, _LONGEST_SIDE = 48, 128
# JPEG codes blocks of this side, so cells that start on a block do not bleed into each other.
_BLOCK = 8


@dataclass(frozen=True)
class Sheet:
    """Thumbnail `i` is at row `i // across` and column `i % across` of a grid of `cell`s."""

    url: str
    count: int
    across: int
    size: tuple[int, int]
    cell: tuple[int, int]


def thumbnail_sheet(images: Images, rows: Ints) -> Sheet:
    """Thumbnails of as many of the first `rows` as fit."""
    side = np.clip((_PIXELS_IN_ALL / len(rows)) ** 0.5, _SHORTEST_SIDE, _LONGEST_SIDE)
    size = images.size(int(side) // _BLOCK * _BLOCK)
    count = min(_MOST_THUMBNAILS, _PIXELS_IN_ALL // (size[0] * size[1]))
    tiles = np.stack([images.picture(row, size) for row in rows[:count]])
    sheet = _pack(tiles)
    while len(sheet.url) > _MOST_BYTES:
        sheet = _pack(tiles[: int(0.95 * sheet.count * _MOST_BYTES / len(sheet.url))])
    return sheet


def _pack(tiles: Pixels) -> Sheet:
    count, height, width, *channels = tiles.shape
    across = int(np.ceil(count**0.5))
    padding = [(0, -count % across), (0, -height % _BLOCK), (0, -width % _BLOCK)]
    cells = np.pad(tiles, padding + [(0, 0)] * len(channels), mode="edge")
    grid = cells.reshape(-1, across, *cells.shape[1:]).swapaxes(1, 2)
    pixels = grid.reshape(-1, across * cells.shape[2], *channels)
    cell = (cells.shape[2], cells.shape[1])
    return Sheet(data_url(pixels, "jpeg"), count, across, (width, height), cell)
