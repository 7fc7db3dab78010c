"""What every reader returns, and the helpers that readers share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from numpy.typing import NDArray
from tqdm import tqdm

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Samples:
    values: NDArray[Any]
    """``(n, features)``, or ``(n, H, W[, C])`` for images."""
    ids: list[str]
    notices: list[str] = field(default_factory=list)
    """What the reader left out or assumed, as sentences for the user."""


def row_numbers(n: int) -> list[str]:
    """IDs for unnamed samples. They count from 0, as the estimators' messages do."""
    return [str(row) for row in range(n)]


def name_some(names: Sequence[str], limit: int = 5) -> str:
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"


def reading_progress(items: Iterable[_Item], total: int, unit: str, show: bool) -> "tqdm[_Item]":
    """A bar that appears after a second. Use it in ``with``, so that an error clears it."""
    return tqdm(items, "Reading", total, leave=False, unit=f" {unit}", delay=1, disable=not show)
