"""The views that end a chain when the rows come in batches."""

from dataclasses import dataclass, replace

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .batches.levels import Levels, of_variable
from .components import LeadingComponents
from .view import View

# A shift fills a sparse matrix, so a wider one is cut to this many principal components first.
_WIDEST_MADE_DENSE = 100
# Of backfitting. One is exact if the variables are balanced against each other.
_ROUNDS = 10


def levelling(X: SampleMatrix, beside: Beside) -> tuple[View, ...]:
    if beside.batches is None:
        return ()
    is_cut = X.is_sparse and X.width > _WIDEST_MADE_DENSE
    each = map(_Variable, range(len(beside.batches.variables)))
    return (*[LeadingComponents(_WIDEST_MADE_DENSE)] * is_cut, *each)


@dataclass(frozen=True)
class _Variable:
    """Levels one variable's batches. Those of earlier variables are level already."""

    number: int

    def fit(self, X: SampleMatrix, beside: Beside) -> Levels:
        assert beside.batches is not None
        own, *later = beside.batches.variables[self.number :]
        if later:  # Their offsets would cut each batch into clumps, which are hard to match.
            rest = np.array(X.dense("Levelling batches"), float)
            rest -= (centre := rest.mean(axis=0))
            groups = [list(each.members().values()) for each in (own, *later)]
            offsets = np.zeros((len(groups[0]), X.width))
            for batches in groups * _ROUNDS:
                for k, rows in enumerate(batches):
                    rest[rows] -= (mean := rest[rows].mean(axis=0))
                    if batches is groups[0]:
                        offsets[k] += mean
            for rows, offset in zip(groups[0], offsets, strict=True):
                rest[rows] += centre + offset
            X = replace(X, values=rest)
        return replace(Levels.fit(X, of_variable(beside, self.number)), variable=self.number)
