"""What every reader returns, and the helpers that readers share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, overload

from numpy.typing import NDArray
from tqdm import tqdm

from .._blocks import after_step
from .._util.progress import bar_style
from .options import ReadOptions


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """What `read` found in a file or folder.

    Attributes
    ----------
    values : ndarray or scipy.sparse.csr_array
        ``(n, features)``, or ``(n, H, W[, C])`` for images. Give this to an estimator.
    ids : list of str
        A name for each sample; its row number, from 0, if the input gives none.
    notices : list of str
        What the reader left out or assumed.
    feature_names : list of str or None
    aside : dict of str to ndarray
        Columns that describe the samples but are not among `values`.

    Examples
    --------
    >>> import numpy as np
    >>> import isofactor as iso
    >>> np.save("frames.npy", np.zeros((3, 8, 8)))
    >>> samples = iso.read("frames.npy")
    >>> samples
    Samples(shape=(3, 8, 8), aside=[])
    >>> list(samples.ids)
    ['0', '1', '2']
    """

    values: Any
    ids: Sequence[str]
    notices: list[str] = field(default_factory=list)
    feature_names: list[str] | None = None
    aside: dict[str, NDArray[Any]] = field(default_factory=dict)
    _lines: Sequence[int] | None = None  # Each row's in a text file, for messages.
    _source: Path | None = None
    _options: ReadOptions | None = None

    def __repr__(self) -> str:
        return f"Samples(shape={self.values.shape}, aside={list(self.aside)})"


def within_span(samples: Samples, options: ReadOptions) -> Samples:
    span = options.span(samples.feature_names or [])
    return with_features(samples, list(span)) if span else samples


def with_features(samples: Samples, kept: list[int]) -> Samples:
    names = samples.feature_names and [samples.feature_names[j] for j in kept]
    values = after_step(samples.values, lambda rows, _: rows[:, kept], [])
    return replace(samples, values=values, feature_names=names)


class GuessedIds(list[str]):
    """IDs from a column that neither the user nor the file has named as such."""


def row_numbers(n: int) -> list[str]:
    """IDs for unnamed samples. They count from 0, as the estimators' messages do."""
    return list(map(str, range(n)))


@dataclass(frozen=True)
class RowNumbers(Sequence[str]):
    """The same IDs, made when they are asked for: as a list they would outweigh the factors."""

    n: int

    def __len__(self) -> int:
        return self.n

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: slice) -> list[str]: ...
    def __getitem__(self, rows: int | slice) -> str | list[str]:
        numbers = range(self.n)
        return list(map(str, numbers[rows])) if isinstance(rows, slice) else str(numbers[rows])


def reading_progress(items: Iterable[Any], total: int, unit: str, show: bool) -> Any:
    """A bar that appears after a second. Use it in ``with``, so that an error clears it."""
    return tqdm(items, "Reading", total, unit=f" {unit}", **bar_style(show))
