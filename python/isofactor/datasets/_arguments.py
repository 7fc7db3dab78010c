"""Checks of the generators' arguments."""

import math
from numbers import Integral, Real
from typing import TypeAlias

import numpy as np

from .._util.types import Floats

Seed: TypeAlias = int | np.random.Generator | None
Dataset: TypeAlias = tuple[Floats, Floats]


def check_counts(**counts: object) -> None:
    for name, value in counts.items():
        if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
            raise ValueError(f"{name} must be an integer of at least 1, not {value!r}.")


def check_non_negative(**amounts: object) -> None:
    for name, value in amounts.items():
        if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
            raise ValueError(f"{name} must be a finite number of at least 0, not {value!r}.")
