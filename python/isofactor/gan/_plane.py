"""The flat piece of W that a manifold's images come from."""

from typing import NamedTuple

import numpy as np

from .._util.types import Floats
from ._design import check_available
from ._pca import Components


class Plane(NamedTuple):
    mean: Floats
    directions: Floats
    sigmas: Floats

    @classmethod
    def of(cls, components: Components, numbers: list[int]) -> "Plane":
        check_available(numbers, len(components.sigmas))
        return cls(components.mean, components.directions[numbers], components.sigmas[numbers])

    def styles(self, factors: Floats) -> Floats:
        # Not BLAS, whose rounding of a row depends on the rows around it.
        return self.mean + np.einsum("nd,dw->nw", factors * self.sigmas, self.directions)
