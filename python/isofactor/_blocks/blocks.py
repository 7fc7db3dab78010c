"""Rows that are only ever read a block at a time, on Dask's workers."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from .._numerics.matrix import as_matrix, is_dask_collection
from .._util.beside import Batches, Beside
from .._util.errors import among_rows
from .._util.notices import added_up
from .._util.times import Times
from .._util.types import Ints
from .tasks import Part, Rows, Step, Work


class Source(Protocol):
    """A Dask array or a file, cut into blocks of whole rows."""

    @property
    def heights(self) -> tuple[int, ...]:
        """The rows in each block. They may be NaN in an array that is only mapped lazily."""

    @property
    def array(self) -> Any:
        """The Dask array that the parts' keys belong to, or None."""

    def part(self, block: int, start: int, chosen: Ints | None) -> Part:
        """The block that begins at row `start`: all of it, or the `chosen` of its rows."""


@dataclass(frozen=True, eq=False)
class Blocks:
    source: Source
    sample_shape: tuple[int, ...]
    dtype: np.dtype[Any]
    is_sparse: bool = False
    steps: tuple[Step, ...] = ()
    held: tuple[Ints, Any] | None = None  # The numbers and values of rows that are at hand.
    notices: list[str] | None = None  # Gets those of the workers. Without it they are warnings.
    verbose: bool = False
    batches: Batches | None = None
    times: Times | None = None
    has_gaps: bool = False  # Whether NaN is no fault, because a view will fill it.

    @property
    def shape(self) -> tuple[int, ...]:
        return (sum(self.source.heights), *self.sample_shape)

    @property
    def ndim(self) -> int:
        return 1 + len(self.sample_shape)

    def stand_in(self, n: int = 1) -> Any:
        """Made-up rows, for the checks that look only at shape and type."""
        rows = np.ones((n, *self.sample_shape), self.dtype)
        return sparse.csr_array(rows) if self.is_sparse else rows

    def then(self, step: Step, notices: list[str]) -> "Blocks":
        """The rows after a further step. What it has to say of any row goes to `notices` now."""
        held = self.held
        if held is None:
            row = step(self.stand_in(), replace(self.beside(range(1)), notices=notices))
        else:
            with among_rows(held[0]):
                # The workers give the notices, for all rows.
                row = step(held[1], self.beside(held[0]))
            held = held[0], row
        return replace(
            self,
            sample_shape=tuple(row.shape[1:]),
            dtype=row.dtype,
            is_sparse=sparse.issparse(row),
            steps=(*self.steps, step),
            held=held,
        )

    def parts(self, rows: Ints | None = None) -> list[Part]:
        """One for each block; or, given ascending `rows`, for each that holds some of them."""
        starts = [0, *np.cumsum(self.source.heights).tolist()]
        if rows is None:
            parts = [self.source.part(block, at, None) for block, at in enumerate(starts[:-1])]
        else:
            shares = enumerate(np.split(rows, np.searchsorted(rows, starts[1:-1])))
            parts = [self.source.part(at, starts[at], own) for at, own in shares if len(own)]
        return [replace(part, batches=self.beside(part.rows).batches) for part in parts]

    def beside(self, rows: Rows | None) -> Beside:
        return (
            Beside() if rows is None else Beside(batches=self.batches, times=self.times).take(rows)
        )

    def map(self, finish: Step, label: str) -> Iterator[tuple[Any, Any]]:
        """The rows' numbers and the result, for every block in the order of completion."""
        parts = [part for part in self.parts() if part.rows]
        said: dict[int, list[str]] = {}
        for index, outcome in self._run(parts, finish, label):
            said[index] = outcome.notices
            yield parts[index].rows, outcome.value
        for notice in added_up(notice for index in sorted(said) for notice in said[index]):
            if self.notices is None:
                warnings.warn(notice, stacklevel=2)
            elif notice not in self.notices:
                self.notices.append(notice)

    def take(self, rows: Ints, finish: Step | None = None) -> Any:
        """These ascending rows in one array, or the rows that `finish` makes of them."""
        if finish is None and self.held is not None and np.array_equal(rows, self.held[0]):
            return self.held[1]
        parts = self.parts(rows)
        starts = np.cumsum([0, *(len(part.rows) for part in parts if part.rows is not None)])
        check = partial(_checked, self.has_gaps)
        outcomes = self._run(parts, finish or check, "Sampling")
        try:
            return stacked(len(rows), ((starts[index], done.value) for index, done in outcomes))
        except ValueError:
            # A row that was not asked for may hold an earlier fault.
            for _ in self.map(partial(_check, self.has_gaps), "Checking"):
                pass
            raise

    def _run(self, parts: list[Part], finish: Step, label: str) -> Iterator[Any]:
        from .running import run

        return run(parts, Work((*self.steps, finish)), self.source.array, label, self.verbose)


def is_lazy(X: Any) -> bool:
    return isinstance(X, Blocks) or is_dask_collection(X)


def in_blocks(X: Any, expected_shape: tuple[int, ...] | None = None) -> Blocks:
    """Unknown chunk sizes are computed, unless a sample's shape is `expected`."""
    if isinstance(X, Blocks):
        return X
    from .chunks import chunks_of  # Rows in memory need no Dask.

    chunks = chunks_of(X, expected_shape)
    return Blocks(chunks, chunks.sample_shape, X.dtype, chunks.is_sparse)


def after_step(X: Any, step: Step, notices: list[str]) -> Any:
    """An array after the step, or blocks that will take it."""
    return X.then(step, notices) if isinstance(X, Blocks) else step(X, Beside(notices=notices))


def rows_at_hand(X: Any) -> tuple[Ints | None, Any]:
    """An array as it is, or the numbers and the values of the rows that blocks hold."""
    return X.held if isinstance(X, Blocks) and X.held is not None else (None, X)


def _check(has_gaps: bool, values: Any, beside: Beside) -> None:
    as_matrix(values, 1, unchecked=has_gaps)


def _checked(has_gaps: bool, values: Any, beside: Beside) -> Any:
    """As they are, since images of bytes are a quarter the size of their samples."""
    _check(has_gaps, values, beside)
    return values


def stacked(n: int, pieces: Iterator[tuple[int, Any]]) -> Any:
    """From each piece and its first row. Dense ones are copied as they come, and not held twice."""
    whole, others = None, {}
    for start, piece in pieces:
        if sparse.issparse(piece):
            others[start] = piece
            continue
        whole = np.zeros((n, *piece.shape[1:]), piece.dtype) if whole is None else whole
        whole = whole.astype(np.result_type(whole, piece), copy=False)
        whole[start : start + len(piece)] = piece
    if whole is None:
        return sparse.vstack([others[start] for start in sorted(others)], format="csr")
    for start, piece in others.items():
        whole = whole.astype(np.result_type(whole, piece.dtype), copy=False)
        whole[start : start + piece.shape[0]] = piece.toarray()
    return whole
