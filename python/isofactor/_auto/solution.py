"""The factors of one connected piece, ready to publish."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._mapping.kinds import Kinds
from .._numerics.unmixing import whiten
from .._util.types import Floats
from . import settings
from .screening import Screen


@dataclass(frozen=True)
class Solution:
    factors: Floats
    kinds: Kinds
    extents: Floats
    method: str
    n_neighbors: int | None
    screen: Screen
    candidates: list[dict[str, Any]] = field(default_factory=list)

    def matches(self, later: "Solution") -> bool:
        """Whether more points changed nothing, so that the doubts belong to the data."""
        if self.kinds != later.kinds:
            return False
        old, new = (whiten(each.kinds.euclidean(each.factors)) for each in (self, later))
        least = np.linalg.svd(old.T @ new / len(old), compute_uv=False).min()
        return bool(least > settings.UNCHANGED_BY_MORE_ROWS)

    def in_fixed_order(self) -> tuple[Floats, Kinds]:
        """Longest extent first, and oriented in a way that ignores the order of the rows."""
        order = np.argsort(-self.extents, kind="stable")
        factors, kinds = self.factors[:, order], self.kinds.reordered(order)
        zeros, signs = kinds.orientation(factors)
        factors[:] = kinds.canonical((factors - zeros) * signs)
        return factors, kinds
