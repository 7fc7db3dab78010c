"""What a fit has learned, and how that places new rows.

The estimators add fitting and scikit-learn's conventions. The command transforms with these classes
alone, since scikit-learn takes longer to import than all the rest.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy

from ._blocks import SAMPLE_SIZE, Blocks, in_blocks, is_lazy
from ._fit.placing import place_blocks, place_rows
from ._input.schema import InputSchema
from ._mapping.draft import LazyMap
from ._mapping.fitted_map import Placement
from ._numerics.baseline import Baseline
from ._numerics.matrix import SampleMatrix, as_matrix
from ._util.beside import Beside
from ._util.blas import serial_blas
from ._util.errors import InputError
from ._util.labels import Labels
from ._util.messages import Setting
from ._util.progress import progress_line
from ._util.recorded import Recorded
from ._util.runtime import thread_count
from ._util.types import Bools, Floats, Ints
from ._verdict import Diagnostics
from ._views.chain import ViewChain, read_for
from ._views.counts import LogCounts

UNLABELLED = Labels()


def by_piece(lift: Callable[[Floats, int], Floats], codes: Floats, piece: Ints) -> Floats:
    """Samples for the codes, each made in its own piece."""
    parts = [lift(codes[piece == k], k) for k in np.unique(piece).tolist()]
    return np.concatenate(parts)[np.argsort(np.argsort(piece, kind="stable"))]


class ManifoldModel:
    n_jobs: int | None
    device: str
    devices_: dict[str, str]
    embedding_: Floats
    outliers_: Bools
    n_components_: int
    n_features_in_: int
    _sample_shape: tuple[int, ...]
    _views: ViewChain
    _map: LazyMap
    _schema: InputSchema | None = None  # Set if the input came with names or from files.
    _fingerprint: int | None = None  # Of the training rows, if they were in memory.
    _baseline: Baseline | None = None  # Their columns, for the command to compare new rows with.
    _recorded: Recorded | None = None  # Their times, for the report.

    def _checked(self, X: Any, samples: SampleMatrix, *, fitting: bool) -> SampleMatrix:
        """An estimator checks the names and the shape here. The command's schema has done so."""
        return samples

    def _conformed(self, X: Any, notices: list[str], from_images: bool = False) -> Any:
        if self._schema is None:
            return X
        counts = self._views.find(LogCounts)
        shares = None if counts is None else counts.shares
        rows = self._schema.conform(X, shares, notices, from_images)
        names = getattr(self, "feature_names_in_", None)  # scikit-learn looks for them again.
        return rows if names is None or rows is X else pd.DataFrame(rows, columns=names, copy=False)

    @serial_blas()
    def _place(
        self,
        X: Any,
        notices: list[str],
        labels: Labels = UNLABELLED,
        *,
        judge: bool = True,
        score: bool = False,
    ) -> Placement:
        """The rows' coordinates, pieces, and whether they are far from the training rows."""
        threads = thread_count(self.n_jobs)
        if is_lazy(X):
            blocks = self._blocks_of(X, notices, labels)
            return place_blocks(blocks, self._views, self._map.get(threads), threads, score=score)
        samples, beside = self._new_rows(X, notices, labels)
        with progress_line(getattr(self, "verbose", False)) as say:
            fitted_map, beside = self._map.get(threads), replace(beside, progress=say)
            return place_rows(samples, self._views, fitted_map, beside, judge=judge, score=score)

    def _new_rows(self, X: Any, notices: list[str], labels: Labels) -> tuple[SampleMatrix, Beside]:
        """Checked against the fit, and ready for its views."""
        self._check_batch(labels)
        threads = thread_count(self.n_jobs)
        samples = self._checked(X, read_for(self._views.views, X, threads), fitting=False)
        beside = Beside(threads, notices=notices, **labels.of_rows(len(samples)))
        self._check_time(beside)
        return samples, replace(beside, device=str(self.device))

    def _blocks_of(self, X: Any, notices: list[str], labels: Labels) -> Blocks:
        self._check_batch(labels)
        # Labels need the rows' numbers, so then chunks of unknown size are measured.
        blocks = in_blocks(
            X, None if labels.batch or labels.time or labels.trial else self._sample_shape
        )
        self._checked(row := blocks.stand_in(), as_matrix(row, 1), fitting=False)
        of_rows = labels.of_rows(blocks.shape[0])
        self._check_time(Beside(notices=notices, **of_rows))
        return replace(blocks, notices=notices, **of_rows)

    def _check_time(self, beside: Beside) -> None:
        if (view := self._views.time_filter) is not None:
            view.check(beside)
            if beside.batches is not None and not self._views.levels:
                beside.notices.append(
                    "The model was fitted without batches, so their labels only kept the "
                    "recordings apart. Nothing was levelled."
                )

    def _check_batch(self, labels: Labels) -> None:
        name, given, fitted = Setting("batch"), len(labels.batch), len(self._views.levels)
        if fitted and not given:
            advice = " for new rows too. A label that it has not seen is levelled on its own rows."
            raise InputError("The model was fitted with ", name, ", so it needs ", name, advice)
        if fitted and given != fitted:
            raise InputError(name, f" has {given} columns, but the model was fitted with {fitted}.")
        # Labels also keep several recordings apart, which needs no levels.
        if given and not (fitted or self._views.time_filter):
            raise InputError("The model was fitted without ", name, ", so it cannot level batches.")

    @serial_blas()
    def _lift(self, factors: Floats, piece: int) -> Floats:
        threads = thread_count(self.n_jobs)
        return self._views.undo(self._map.get(threads).lift(factors, piece, threads))


class FactorModel(ManifoldModel):
    """That of a `Disentangler`."""

    diagnostics_: Diagnostics
    periodic_: Bools
    piece_: Ints
    view_: Any
    view_reason_: str
    method_: str
    n_neighbors_: int | None
    candidates_: list[dict[str, Any]]

    def __init__(self) -> None:
        """The settings that matter after the fit. A file that lacks one leaves it so."""
        self.pieces, self.missing, self.sample_size = "auto", "raise", SAMPLE_SIZE
        self.n_jobs, self.device = None, "cpu"

    @property
    def categorical_(self) -> Bools:
        return self._map.kinds.categorical

    @property
    def _reports_pieces(self) -> bool:
        """Outputs have a column of pieces only if there are some, or they were asked for."""
        return self.pieces in ("each", "align") or bool(self.piece_.any())

    @property
    def _pieces_are_a_factor(self) -> bool:
        """Whether they are the classes or the levels of the last one."""
        is_aligned = bool(self.piece_.any()) and self._map.is_aligned
        return is_aligned and bool(np.ptp(self.embedding_[self.piece_ == 0, -1]) < 1e-9)

    def _pieces_at(self, factors: Floats) -> Ints:
        places = self._map.kinds.euclidean
        return self.piece_[scipy.spatial.KDTree(places(self.embedding_)).query(places(factors))[1]]

    @property
    def _has_unrelated_pieces(self) -> bool:
        return bool(self.piece_.any()) and not self._map.is_aligned

    def _labels(self, X: Any, remembered: Any = None, **given: Any) -> Labels:
        """What was given, or the columns that it or the model names, if they come with X."""
        labels = Labels.of(X, remembered or (self._schema and self._schema.options), **given)
        return replace(labels, like=self._recorded.times if self._recorded else None)
