"""The factors of one connected piece, ready to publish."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._mapping.interpolator import wrap
from .._util.types import Bools, Floats
from .verdict import Diagnostics


@dataclass(frozen=True)
class Solution:
    factors: Floats
    periodic: Bools
    extents: Floats
    method: str
    n_neighbors: int | None
    diagnostics: Diagnostics
    candidates: list[dict[str, Any]] = field(default_factory=list)

    def in_fixed_order(self) -> tuple[Floats, Bools]:
        """Longest extent first. An angle gets a zero and a direction that ignore the row order."""
        order = np.argsort(-self.extents, kind="stable")
        factors, periodic = self.factors[:, order], self.periodic[order]
        for j in np.flatnonzero(periodic):
            angles = factors[:, j] - np.angle(np.exp(1j * factors[:, j]).sum())
            factors[:, j] = wrap(angles if np.sin(2 * angles).sum() >= 0 else -angles)
        return factors, periodic
