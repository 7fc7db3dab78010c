"""The directions of a recording, from the slowest to those in which it is white."""

from dataclasses import dataclass

import numpy as np

from ..._numerics.matrix import SampleMatrix
from ..._numerics.principal import Centred
from ..._numerics.projection import ordinary_rows
from ..._util.beside import Beside
from ..._util.timeline import Timeline
from ..._util.types import Floats

# The rows that are looked at, and how many of them follow each other.
_ROWS, _STRETCH = 8000, 2000
_MOST_AXES, _ROWS_PER_AXIS, _ITERATIONS = 300, 10, 2
_FAINTEST = 1e-9
# The largest of p autocorrelations of n white rows is about the root of 2 p / n.
_ABOVE_CHANCE, _STANDARD_ERRORS = 1.3, 3


@dataclass(frozen=True)
class Directions:
    """Time-lagged components (Molgedey and Schuster 1994) of an excerpt of a recording."""

    line: Timeline
    centre: Floats
    axes: Floats  # Principal ones.
    scores: Floats  # On those, less the mean of each batch, in the order of `line`.
    unmixing: Floats  # From scores to white components, slowest first.
    autocorrelations: Floats
    chance: float

    @classmethod
    def of(cls, X: SampleMatrix, whole: Timeline, beside: Beside) -> "Directions":
        line = whole.excerpt(_STRETCH, _ROWS, beside.seed)
        ordinary = ordinary_rows(X, line.rows, beside.threads)
        centred = Centred(X, ordinary, beside.threads)
        count = int(np.clip(len(line) // _ROWS_PER_AXIS, 1, min(_MOST_AXES, X.width)))
        axes = centred.principal_axes(count, beside.seed, _ITERATIONS)
        scores, is_ordinary = np.zeros((len(line), axes.shape[1])), np.isin(line.rows, ordinary)
        scores[is_ordinary] = centred.times(axes)
        if beside.batches is not None:  # A batch's offset is slow, but no signal.
            for rows in beside.batches.take(line.rows).members().values():
                scores[rows] -= scores[rows].mean(axis=0)

        variances, turn = np.linalg.eigh(scores.T @ scores / len(scores))
        varies = variances > _FAINTEST * variances[-1]
        whitening = turn[:, varies] / np.sqrt(variances[varies])
        white, pairs = scores @ whitening, np.flatnonzero(np.diff(line.runs) == 0)
        n = max(len(pairs), 1)
        lagged = white[pairs].T @ white[pairs + 1] / n
        values, vectors = np.linalg.eigh((lagged + lagged.T) / 2)
        chance = (_ABOVE_CHANCE * (2 * len(values)) ** 0.5 + _STANDARD_ERRORS) / n**0.5
        unmixing = whitening @ vectors[:, ::-1]
        return cls(line, centred.mean, axes, scores, unmixing, values[::-1], chance)

    @property
    def n_slow(self) -> int:
        """With none, the order of the rows says nothing."""
        return int((self.autocorrelations > self.chance).sum())

    def parts(self) -> tuple[Floats, Floats]:
        """The matrices that split scores into their slow part and the rest."""
        slow = self.unmixing[:, : self.n_slow]
        onto_slow = slow @ (self.scores @ slow).T @ self.scores / len(self.scores)
        return onto_slow, np.eye(len(onto_slow)) - onto_slow
