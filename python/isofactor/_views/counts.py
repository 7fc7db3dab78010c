"""The logarithm of counts, with or without each row brought to one total first."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from scipy import sparse

from .._numerics.matrix import SampleMatrix
from .._numerics.moments import row_totals
from .._util.beside import Beside
from .._util.errors import InputError
from .._util.notices import Tally
from .._util.types import Floats
from .entries import by_row, check_non_negative, copied, entries_of
from .view import FittedView


@dataclass(frozen=True, eq=False)
class Log1p(FittedView):
    name = "log1p"
    description = "logarithms"
    can_undo = is_legible = True

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        viewed = self._scaled(X, beside)
        np.log1p(entries_of(viewed), out=entries_of(viewed))
        return viewed

    def undo(self, rows: Floats) -> Floats:
        return np.expm1(np.maximum(rows, 0))

    def _scaled(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        check_non_negative(X, "A logarithm needs")
        return copied(X)


@dataclass(frozen=True, eq=False)
class LogCounts(Log1p):
    """Undone, counts are at the common depth."""

    name = "log counts"

    depth: float
    shares: Annotated[Floats, "float64 w"]  # Each gene's share of all counts.

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "LogCounts":
        check_non_negative(X, "Counts are")
        totals = row_totals(X.values)
        if not totals.any():
            raise InputError("Every count is zero.")
        return cls(float(np.median(totals[totals > 0])), row_totals(X.values.T) / totals.sum())

    def describe(self) -> str:
        return f"scaled to {self.depth:,.0f} counts per sample, logarithms"

    def _scaled(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        check_non_negative(X, "Counts are")
        scaled, totals = copied(X), row_totals(X.values)
        entries = entries_of(scaled)
        beside.notices.extend(_doubts_about_counts(entries, totals))
        entries *= by_row(X, self.depth / np.where(totals > 0, totals, 1))
        return scaled


def looks_like_counts(X: Any) -> bool:
    """Whether these are many columns of mostly small whole numbers, with unequal row totals."""
    if X.ndim != 2 or X.shape[0] < 2 or X.shape[1] < 50:
        return False
    some = X[:: X.shape[0] // 200 + 1]
    entries = some.data if sparse.issparse(some) else np.asarray(some)
    entries = entries[entries != 0].astype(np.float64)
    if not len(entries) or entries.min() < 0 or entries.max() < 2 or not _are_whole(entries):
        return False
    levels, frequencies = np.unique(entries, return_counts=True)
    is_skewed = levels[frequencies.argmax()] == 1 or entries.mean() > 2 * np.median(entries)
    totals = row_totals(some)
    return bool(is_skewed and totals.std() > 0.1 * totals.mean())


def narrowed(X: Any) -> Any:
    """Sparse integers as float32: half the memory, and digits enough for their logarithms."""
    if sparse.issparse(X) and X.format == "csr" and X.dtype.kind in "iu":
        return sparse.csr_array((X.data.astype(np.float32), X.indices, X.indptr), X.shape)
    return X


def _are_whole(entries: Floats) -> bool:
    return bool((entries == np.round(entries)).all())


def _doubts_about_counts(entries: Floats, totals: Floats) -> list[str]:
    doubts = []
    if not _are_whole(entries[:: len(entries) // 100_000 + 1]):
        doubts.append(
            "The values are not whole numbers, but were treated as raw counts. "
            "If they are logarithms already, do not treat them as counts."
        )
    if empty := int((totals == 0).sum()):
        wording = "{rows} of the samples have no counts, so their factors mean nothing."
        doubts.append(Tally(wording, empty))
    return doubts
