"""A sheet of images along directions in W or in Z."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._util.checks import check_choice, check_integer, check_number
from .._util.progress import progress_bar
from .._util.types import Floats
from ._design import check_available, check_component_numbers, check_seed
from ._generator import Generator
from ._pca import Components

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STEPS, _CELL_PIXELS, _DOTS_PER_INCH = 7, 128, 160
_USUAL_COMPONENTS, _MOST_ROWS = 16, 200
_STARTS_IN_Z = 2
_TITLES = {"w": "Components of W", "z": "Directions in Z that follow W's components"}


class Traversals:
    def __init__(self, components: Any, space: Any, starts: Any, extent: Any, seed: Any) -> None:
        self._numbers = None
        if components is not None:
            self._numbers = check_component_numbers(components, _MOST_ROWS)
        self._space = check_choice("space", space, _TITLES)
        if starts is None and space == "z":
            starts = _STARTS_IN_Z  # The mean z is 0, which the mapping cannot normalise.
        count = len(self._numbers or range(_USUAL_COMPONENTS))
        why = f", for a sheet of at most {_MOST_ROWS} rows"
        self._starts = 0
        if starts is not None:
            self._starts = check_integer("starts", starts, 1, _MOST_ROWS // count, why)
        self._steps = np.linspace(-1, 1, _STEPS) * check_number("extent", extent, positive=True)
        self._seed = check_seed(seed)

    def draw(
        self,
        generator: Generator,
        components: Components,
        new_figure: Callable[[], "Figure"],
        verbose: bool,
    ) -> "Figure":
        from ..plot._sheets import draw_sheet

        sigmas = components.sigmas
        numbers = self._numbers or list(range(min(_USUAL_COMPONENTS, len(sigmas))))
        check_available(numbers, len(sigmas))
        w = np.concatenate([self._styles(generator, components, number) for number in numbers])
        size = min(_CELL_PIXELS, max(generator.native_shape[:2]))
        with progress_bar("Images", len(w), verbose) as bar:
            images = generator.render(w, size, bar.update)

        shares = sigmas**2 / components.variance
        labels = [
            f"component {number}\n"
            + (f"sample {start}" if start else f"{shares[number]:.1%} of variance")
            for number in numbers
            for start in (range(1, self._starts + 1) if self._starts else [0])
        ]
        # From black to white, unless the generator goes well beyond them.
        scale = np.array([0, 1, *np.quantile(images, [0.01, 0.99])])
        cells = images.reshape(len(labels), _STEPS, *images.shape[1:])
        figure = draw_sheet(new_figure(), cells, labels, _TITLES[self._space], scale)
        ticks = [
            f"{step:+.2g}\N{GREEK SMALL LETTER SIGMA}" if step else "0" for step in self._steps
        ]
        figure.axes[0].set_xticks(np.arange(_STEPS) + 0.5, ticks)
        figure.set_figheight(figure.get_figheight() + 0.2)
        figure.set_dpi(_DOTS_PER_INCH)
        return figure

    def _styles(self, generator: Generator, components: Components, number: int) -> Floats:
        """The w of each start and step. Every direction gets the same starts, in W and in Z."""
        z = np.random.RandomState(self._seed).standard_normal((self._starts or 1, generator.z_dim))
        if self._space == "z":
            return generator.mapping(_lines(z, components.z_directions[number], self._steps))
        mean = components.mean
        offsets = generator.mapping(z) - mean if self._starts else np.zeros((1, len(mean)))
        steps = self._steps * components.sigmas[number]
        return mean + _lines(offsets, components.directions[number], steps)


def _lines(points: Floats, direction: Floats, steps: Floats) -> Floats:
    """Each point with its coordinate along the unit `direction` set to each of the steps."""
    moves = steps - (points @ direction)[:, None]
    return (points[:, None] + moves[:, :, None] * direction).reshape(-1, len(direction))
