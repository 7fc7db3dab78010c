"""Checks of the generators' arguments."""

from numbers import Integral
from typing import TypeAlias

import numpy as np

from .._util.types import Floats

Seed: TypeAlias = int | np.random.Generator | None
Dataset: TypeAlias = tuple[Floats, Floats]


def check_counts(**counts: object) -> None:
    for name, value in counts.items():
        if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
            raise ValueError(f"{name} must be an integer of at least 1, not {value!r}.")
