"""Rows at unit length, for samples that each have a gain of their own."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._util import _core
from .._util.beside import Beside
from .._util.errors import InputError
from .._util.messages import Cell, Setting
from .._util.notices import Tally
from .entries import by_row, copied, entries_of, non_negative_copy
from .view import FittedView


@dataclass(frozen=True, eq=False)
class Cosine(FittedView):
    """Squared distances become twice the cosine distance."""

    name = "cosine"
    description = "rows scaled to equal length"
    blank: ClassVar[str] = "all zero"

    is_named: bool = True

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        viewed, origin = self._prepared(X, beside), np.zeros((X.width, 1))
        lengths = np.sqrt(_core.project(viewed.rows(), origin[:, 0], origin, beside.threads)[1])
        if (blanks := np.flatnonzero(lengths == 0)).size and self.is_named:
            raise InputError(
                Setting("view", self.name),
                f" scales each row to unit length, but X is {self.blank}",
                Cell(int(blanks[0]), is_first=True),
                ". Remove such rows, or use another view.",
            )
        if blanks.size:
            wording = f"{{rows}} of the samples are {self.blank}, so their factors mean nothing."
            beside.notices.append(Tally(wording, len(blanks)))
        entries = entries_of(viewed)
        entries /= by_row(viewed, np.where(lengths > 0, lengths, 1))
        return viewed

    def _prepared(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        return copied(X)


@dataclass(frozen=True, eq=False)
class Correlation(Cosine):
    """It also ignores a level that is added to a whole row."""

    name = "correlation"
    description = "rows centred and scaled to equal length"
    blank = "constant"

    def _prepared(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        values = X.dense("Centring each row")
        centred = values - values[:, :1]  # First, so that a constant row becomes exactly zero.
        centred -= centred.mean(axis=1, dtype=np.float64, keepdims=True)
        return replace(X, values=centred)


@dataclass(frozen=True, eq=False)
class Hellinger(Cosine):
    """The square roots of each row's shares, which evens out the noise of counts."""

    name = "hellinger"
    description = "square roots of each row's shares"

    def _prepared(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        viewed = non_negative_copy(X, self.name, self.is_named, beside)
        np.sqrt(entries_of(viewed), out=entries_of(viewed))
        return viewed
