"""Arithmetic on the circle."""

from typing import TypeVar

import numpy as np

from .types import Floats

_Angles = TypeVar("_Angles", Floats, float)


def wrap(angles: _Angles) -> _Angles:
    """Into [-π, π)."""
    return (angles + np.pi) % (2 * np.pi) - np.pi
