"""Brings factors to the form in which they are published."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._util.types import Bools, Floats, Ints
from .kinds import Kinds


def scaled_together(n_pieces: int, are_aligned: bool) -> list[list[int]]:
    """The numbers of the pieces that get each centre and scale."""
    numbers = list(range(n_pieces))
    return [numbers] if are_aligned else [[number] for number in numbers]


def standardise(
    factors: Floats,
    pieces: Ints,
    numbers: list[int],
    kinds: Kinds,
    signs: Floats,
    rows_at_once: int,
) -> tuple[Floats, Floats]:
    """Rescales the rows of some pieces in place, and returns each column's centre and scale."""

    is_all = set(numbers) >= set(range(pieces.min(), pieces.max() + 1))

    def slices() -> Iterator[tuple[Floats, Bools | slice]]:
        for start in range(0, len(factors), rows_at_once):
            rows = slice(start, start + rows_at_once)
            yield factors[rows], slice(None) if is_all else np.isin(pieces[rows], numbers)

    count = sum(len(values[own]) for values, own in slices())
    means: Any = sum(values[own].sum(axis=0) for values, own in slices()) / count
    # The corrected two-pass sum: `drift` is what rounding left in the mean.
    drift = sum((values[own] - means).sum(axis=0) for values, own in slices()) / count
    squares = sum(np.square(values[own] - means - drift).sum(axis=0) for values, own in slices())
    moments = zip(kinds, means, np.sqrt(squares / count), signs, strict=True)
    centre, scale = np.array([kind.standardise(*own) for kind, *own in moments]).T
    for values, own in slices():
        values[own] = (values[own] - centre) * scale
    return centre, scale
