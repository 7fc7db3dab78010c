"""Which manifold is wanted, and where on it the samples lie."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import prod
from numbers import Integral
from typing import Any

import numpy as np

from .._util.checks import MOST_COMPONENTS, check_choice, check_integer, check_number, seed_from
from .._util.runtime import require_memory
from .._util.types import Floats, Seed
from ..datasets._gan_presets import DEFAULT_EXTENT, PRESETS
from ._generator import Generator

_PAPERS_SAMPLES = 3000
_MOST_SAMPLES, _MOST_PIXELS_ACROSS, _MOST_SEED = 10**9, 1 << 14, 2**32 - 1


@dataclass(frozen=True)
class Design:
    """Its fields are stored in manifold files."""

    preset: str | None
    components: list[int]
    extent: float
    n: int
    grid: int | None
    size: int | None
    seed: int

    def factors(self) -> Floats:
        """The coefficients, in standard deviations. On a grid, the last one changes fastest."""
        d = len(self.components)
        if self.grid is None:
            return np.random.RandomState(self.seed).uniform(-self.extent, self.extent, (self.n, d))
        axes = [np.linspace(-self.extent, self.extent, self.grid)] * d
        return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, d)

    def check_against(self, generator: Generator) -> None:
        """Refuse, before any work is spent, what this generator or this machine cannot give."""
        height, width, _ = generator.native_shape
        if self.preset and (preset := PRESETS[self.preset]).resolution != width:
            raise ValueError(
                f'The preset "{self.preset}" expects {preset.checkpoint}, but this generator draws '
                f"{width}x{height} pixels. Components differ between checkpoints: look at this "
                "one's, and give their numbers in place of the preset."
            )
        check_available(self.components, generator.w_dim)
        needed = self.n * (4 * prod(generator.image_shape(self.size)) + 8 * generator.w_dim)
        require_memory(needed, f"{self.n:,} images", "Use fewer samples or a smaller size.")


def make_design(components: Any, n: Any, grid: Any, extent: Any, size: Any, seed: Any) -> Design:
    preset, usual_extent = None, DEFAULT_EXTENT
    if isinstance(components, str):
        preset = check_choice("The preset", components, PRESETS)
        components, usual_extent = PRESETS[preset].components, PRESETS[preset].extent
    numbers = check_component_numbers(components, MOST_COMPONENTS)
    if grid is not None:
        if n is not None:
            raise ValueError("Give n or grid, not both: a grid sets the number of samples.")
        grid = check_integer("grid", grid, 2, _MOST_SAMPLES)
        n = grid ** len(numbers)
    n = _PAPERS_SAMPLES if n is None else n
    return Design(
        preset,
        numbers,
        usual_extent if extent is None else check_number("extent", extent, positive=True),
        check_integer("The number of samples", n, 1, _MOST_SAMPLES),
        grid,
        None if size is None else check_integer("size", size, 1, _MOST_PIXELS_ACROSS),
        check_seed(seed),
    )


def check_seed(seed: Seed) -> int:
    """A number stays as it is, so that Python and the command line draw the same samples."""
    seed = seed if isinstance(seed, Integral) else seed_from(seed)
    return check_integer("The seed", seed, 0, _MOST_SEED)


def check_component_numbers(components: Any, most: int) -> list[int]:
    if isinstance(components, str) or not isinstance(components, Iterable):
        raise ValueError(f"components must list numbers, as in (0, 1), not {components!r}.")
    numbers = [check_integer("Each component", each, 0, _MOST_SAMPLES) for each in components]
    if not 1 <= len(numbers) <= most or len(set(numbers)) < len(numbers):
        raise ValueError(f"Give from 1 to {most} different components, not {numbers}.")
    return numbers


def check_available(components: list[int], count: int) -> None:
    if max(components) >= count:
        raise ValueError(
            f"There is no component {max(components)}: the PCA of this generator's W gave "
            f"{count} directions, which are counted from 0."
        )
