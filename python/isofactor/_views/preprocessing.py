"""Steps between the values in a file and the rows that are embedded.

In order: depth normalisation, log1p, the most variable features, standard scaling, PCA. A sparse
matrix stays sparse until PCA.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from .. import _core
from .._blocks import SAMPLE_SIZE, Blocks, holding_sample
from .._blocks.tasks import renumbered
from .._numerics.matrix import SampleMatrix, as_matrix
from .._numerics.principal import Centred
from .._util.checks import check_integer
from .._util.notices import Tally
from .._util.runtime import serial_blas
from .._util.types import Floats, Ints

COUNT_PCS = 30
_MOST_PCS, _MOST_GENES = 1000, 1_000_000
_PART_ENTRIES = 1 << 22
# Axes that stand above the noise have settled by then, and each pass reads every count twice.
_PCA_ITERATIONS = 4
_GENES_PER_BIN, _MOST_BINS = 50, 20


@dataclass(frozen=True)
class Steps:
    """What the user asked for."""

    counts: bool = False
    log: bool = False
    standardize: bool = False
    n_genes: int | None = None
    n_pcs: int | None = None


@dataclass(frozen=True)
class Preprocessing:
    """What was learned from the training rows. A field is None if its step is not taken."""

    sample_shape: tuple[int, ...]
    log: bool = False
    depth: float | None = None
    shares: Floats | None = None
    """Each gene's share of all counts."""
    kept: Ints | None = None
    scale: Floats | None = None
    centre: Floats | None = None
    axes: Floats | None = None

    @property
    def changes_nothing(self) -> bool:
        return not self.log and all(part is None for part in (self.kept, self.scale, self.axes))

    def apply(self, X: Any, threads: int, notices: list[str]) -> Any:
        if self.changes_nothing:
            return X
        if isinstance(X, Blocks):
            return X.then(partial(_apply_to_block, self), [])
        rows = as_matrix(_narrowed(X) if self.log else X, threads)
        if rows.width != np.prod(self.sample_shape):
            raise ValueError(
                f"The samples have {rows.width:,} values each, but the model was fitted on "
                f"{np.prod(self.sample_shape):,}."
            )
        return self.reduce(self.select(self.normalise(rows, notices)), threads)

    def normalise(self, rows: SampleMatrix, notices: list[str]) -> SampleMatrix:
        if not self.log:
            return rows
        values = _writable(rows)
        entries = values.data if rows.is_sparse else values
        _check_non_negative(values, "A logarithm needs" if self.depth is None else "Counts are")
        if self.depth is not None:
            totals = _totals(values)
            notices += _doubts_about_counts(entries, totals)
            factors = (self.depth / np.where(totals > 0, totals, 1)).astype(values.dtype)
            entries *= (
                factors.repeat(np.diff(values.indptr)) if rows.is_sparse else factors[:, None]
            )
        np.log1p(entries, out=entries)
        return replace(rows, values=values)

    def select(self, rows: SampleMatrix) -> SampleMatrix:
        if self.kept is None:
            return rows
        return as_matrix(rows.values[:, self.kept], 1)

    @serial_blas()
    def reduce(self, rows: SampleMatrix, threads: int) -> Any:
        rows = _divided(rows, self.scale)
        if self.axes is None or self.centre is None:
            return shaped(rows)
        return _core.project(rows.rows(), self.centre, self.axes, threads)[0]

    def undo(self, reduced: Floats) -> Floats:
        """Samples in the input's units: counts are at the common depth, and 0 if not kept."""
        if self.changes_nothing:
            return reduced
        values = reduced.reshape(len(reduced), -1)
        if self.axes is not None and self.centre is not None:
            values = values @ self.axes.T + self.centre
        if self.scale is not None:
            values = values * self.scale
        if self.log:
            values = np.expm1(np.maximum(values, 0))
        if self.kept is not None:
            values, kept_values = np.zeros((len(values), np.prod(self.sample_shape))), values
            values[:, self.kept] = kept_values
        return values.reshape(-1, *self.sample_shape)


def fit_preprocessing(
    X: Any, steps: Steps, seed: int, threads: int, notices: list[str]
) -> tuple[Preprocessing, Any, Any]:
    """The steps as learned, the rows before scaling and PCA, and the rows to embed.

    From blocks, the steps are learned on the rows that they hold, and those are the second result.
    """
    learned = Preprocessing(tuple(X.shape[1:]), log=steps.log or steps.counts)
    if steps == Steps():
        return learned, X.held[1] if isinstance(X, Blocks) and X.held else X, X
    if isinstance(X, Blocks):
        X = X if X.held else holding_sample(X, SAMPLE_SIZE, seed)
        with renumbered(X.held[0]):
            # The workers give the notices, for all rows.
            learned, shown, _ = fit_preprocessing(X.held[1], steps, seed, threads, [])
        return learned, shown, learned.apply(X, threads, notices)
    rows = as_matrix(_narrowed(X) if learned.log else X, threads, fewest_rows=2)
    if steps.counts:
        _check_non_negative(rows.values, "Counts are")
        totals = _totals(rows.values)
        if not totals.any():
            raise ValueError("Every count is zero.")
        shares = _totals(rows.values.T) / totals.sum()
        learned = replace(learned, depth=float(np.median(totals[totals > 0])), shares=shares)
    rows = learned.normalise(rows, notices)
    if (
        steps.n_genes is not None
        and check_integer("n_genes", steps.n_genes, 1, _MOST_GENES) < rows.width
    ):
        learned = replace(learned, kept=_most_variable(rows, steps.n_genes))
        rows = learned.select(rows)
    if steps.standardize:
        # A shift changes no distance, so the means stay and the zeros of a sparse matrix with them.
        deviations = np.sqrt(_moments(rows)[1])
        learned = replace(learned, scale=np.where(deviations > 0, deviations, 1))
    n_pcs = COUNT_PCS if steps.counts and steps.n_pcs is None else steps.n_pcs
    if n_pcs is not None:
        n_pcs = min(check_integer("n_pcs", n_pcs, 1, _MOST_PCS), rows.width, len(rows) - 1)
        with serial_blas():
            centred = Centred(_divided(rows, learned.scale), threads=threads)
            axes = np.ascontiguousarray(centred.principal_axes(n_pcs, seed, _PCA_ITERATIONS))
        learned = replace(learned, centre=centred.mean, axes=axes)
    return learned, shaped(rows), learned.reduce(rows, threads)


def _apply_to_block(learned: Preprocessing, X: Any, notices: list[str]) -> Any:
    return learned.apply(X, 1, notices)


def shaped(rows: SampleMatrix) -> Any:
    return rows.values if rows.is_sparse else rows.values.reshape(-1, *rows.sample_shape)


def looks_like_counts(X: Any) -> bool:
    """Whether these are many columns of mostly small whole numbers, with unequal row totals."""
    if X.ndim != 2 or X.shape[0] < 2 or X.shape[1] < 50:
        return False
    if isinstance(X, Blocks):
        some = X.held[1] if X.held else X.take(np.arange(0, X.shape[0], X.shape[0] // 200 + 1))
        return looks_like_counts(some)
    some = X[:: X.shape[0] // 200 + 1]
    entries = some.data if sparse.issparse(some) else np.asarray(some)
    entries = entries[entries != 0].astype(np.float64)
    if not len(entries) or entries.min() < 0 or entries.max() < 2 or not _are_whole(entries):
        return False
    levels, frequencies = np.unique(entries, return_counts=True)
    is_skewed = levels[frequencies.argmax()] == 1 or entries.mean() > 2 * np.median(entries)
    totals = _totals(some)
    return bool(is_skewed and totals.std() > 0.1 * totals.mean())


def _most_variable(rows: SampleMatrix, count: int) -> Ints:
    """The features whose variance stands highest above that of others with a like mean."""
    means, variances = _moments(rows)
    varying = np.flatnonzero(variances > 0)
    excess = np.full(rows.width, -np.inf)
    n_bins = np.clip(len(varying) // _GENES_PER_BIN, 1, _MOST_BINS)
    for members in np.array_split(varying[np.argsort(means[varying], kind="stable")], n_bins):
        # Within a bin, the variance of counts still grows with their mean.
        dispersion = variances[members] / (means[members] if means.min() >= 0 else 1)
        excess[members] = dispersion / np.median(dispersion) if len(members) else 0
    return np.sort(np.argsort(-excess, kind="stable")[:count])


def _moments(rows: SampleMatrix) -> tuple[Floats, Floats]:
    """Each column's mean and variance, which is exactly 0 for a constant column."""
    n, first = len(rows), next(rows.blocks(np.zeros(1, int)))[0]
    if rows.is_sparse:
        # In parts, because the sums need float64 copies of the entries.
        parts = [
            (
                rows.values.indices[at : at + _PART_ENTRIES],
                rows.values.data[at : at + _PART_ENTRIES],
            )
            for at in range(0, rows.values.nnz + 1, _PART_ENTRIES)
        ]
        means: Any = sum(np.bincount(j, x, rows.width) for j, x in parts) / n
        n_zeros = n - sum(np.bincount(j, minlength=rows.width) for j, _ in parts)
        squares = sum(np.bincount(j, (x - means[j]) ** 2, rows.width) for j, x in parts)
        variances = (squares + n_zeros * means**2) / n
    else:
        means = rows.values.mean(axis=0, dtype=np.float64)
        variances = sum(((block - means) ** 2).sum(axis=0) for block in rows.blocks()) / n
    # The mean of equal values can be off in its last digits.
    return means, np.where(variances > (1e-12 * first) ** 2, variances, 0)


def _divided(rows: SampleMatrix, scale: Floats | None) -> SampleMatrix:
    if scale is None:
        return rows
    values = _writable(rows)
    if rows.is_sparse:
        values.data /= scale.astype(values.dtype)[values.indices]
    else:
        values /= scale
    return replace(rows, values=values)


def _narrowed(X: Any) -> Any:
    """Sparse integers as float32: half the memory, and digits enough for their logarithms."""
    if sparse.issparse(X) and X.format == "csr" and X.dtype.kind in "iu":
        return sparse.csr_array((X.data.astype(np.float32), X.indices, X.indptr), X.shape)
    return X


def _writable(rows: SampleMatrix) -> Any:
    """A copy of the values, which shares a sparse matrix's indices."""
    X = rows.values
    return (
        sparse.csr_array((X.data.copy(), X.indices, X.indptr), X.shape)
        if rows.is_sparse
        else X.copy()
    )


def _totals(values: Any) -> Floats:
    return np.asarray(values.sum(axis=1, dtype=np.float64)).ravel()


def _are_whole(entries: Floats) -> bool:
    return bool((entries == np.round(entries)).all())


def _check_non_negative(values: Any, subject: str) -> None:
    if values.min() < 0:
        row, column = (int(indices[0]) for indices in (values < 0).nonzero())
        raise ValueError(
            f"{subject} values of 0 or more, but row {row}, column {column} (counted from 0) holds "
            f"{values[row, column]:g}. The data may be scaled already."
        )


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
