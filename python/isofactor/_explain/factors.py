"""The factors, piece by piece, cut into the bins that curves are averaged over."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._model import FactorModel
from .._util.types import Floats, Ints

_ROWS_PER_BIN, _FEWEST_BINS, _MOST_BINS = 15, 3, 30
_ROUNDING = 1e-9


def factor_name(index: int) -> str:
    return f"factor_{index + 1}"


def feature_name(index: int) -> str:
    """For a feature that has none."""
    return f"feature {index + 1}"


def factor_verdicts(model: FactorModel) -> list[str]:
    """A factor with no verdict of its own has that of the whole fit."""
    own, d = model.diagnostics_.factors, model.n_components_
    return [*own, *[model.diagnostics_.verdict] * d][:d]


def equal_bins(values: Floats, count: int | None = None) -> Ints:
    """Bins of equally many values, numbered from 0 with no gap. Equal values share a bin."""
    if count is None:
        count = int(np.clip(len(values) // _ROWS_PER_BIN, _FEWEST_BINS, _MOST_BINS))
    bins = np.searchsorted(np.sort(values), values) * count // len(values)
    return np.unique(bins, return_inverse=True)[1]


@dataclass(frozen=True)
class Factor:
    name: str
    values: Floats
    periodic: bool

    @cached_property
    def bins(self) -> Ints:
        return equal_bins(self.values)

    @property
    def label(self) -> str:
        return self.name + " (radians)" * self.periodic


@dataclass(frozen=True)
class Piece:
    """A piece without its outliers. Only if it was aligned do its factors match another's."""

    number: int
    rows: Ints
    factors: list[Factor]


def pieces_of(model: FactorModel, most: int | None = None) -> list[Piece]:
    """From the largest in the fit."""
    pieces, shown = [], _own_factors(model)
    for number in np.unique(model.piece_[~model.outliers_])[:most]:
        rows = np.flatnonzero((model.piece_ == number) & ~model.outliers_)
        factors = [
            Factor(factor_name(j), model.embedding_[rows, j].astype(np.float64), bool(periodic))
            for j, periodic in enumerate(model.periodic_[:shown])
        ]
        pieces.append(Piece(int(number), rows, factors))
    return pieces


def _own_factors(model: FactorModel) -> int:
    """How many vary within a piece. Any later ones say where the aligned pieces lie."""
    if not model._map.is_aligned:
        return model.n_components_
    largest = model.piece_ == np.bincount(model.piece_).argmax()
    varying = np.flatnonzero(np.ptp(model.embedding_[largest], axis=0) > _ROUNDING)
    return int(varying.max(initial=0)) + 1
