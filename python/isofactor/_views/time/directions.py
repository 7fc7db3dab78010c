"""The directions of a recording, from the slowest to those in which it is white."""

from dataclasses import dataclass

import numpy as np

from ..._numerics.matrix import SampleMatrix
from ..._numerics.principal import Centred
from ..._numerics.projection import ordinary_rows
from ..._util import _core
from ..._util.beside import Beside
from ..._util.timeline import Timeline
from ..._util.types import Floats

# The rows that are looked at, and how many of them follow each other.
_ROWS, _STRETCH = 8000, 2000
_MOST_AXES, _ROWS_PER_AXIS, _ITERATIONS = 300, 10, 2
_FAINTEST = 1e-9
# The largest of p autocorrelations of n white rows is about the root of 2 p / n.
_ABOVE_CHANCE, _STANDARD_ERRORS = 1.3, 3
# In steps. A faint, slow signal shows only against the mean of many neighbours.
_WIDE = 8
# A row is wild beyond so many times the distance from the centre that this share of rows is within.
_WILD, _MOST_ROWS = 3, 0.9


@dataclass(frozen=True)
class Directions:
    """Time-lagged components (Molgedey and Schuster 1994) of an excerpt of a recording."""

    line: Timeline
    centre: Floats
    radius: float  # Rows that lie further from the centre are wild.
    axes: Floats  # Principal ones.
    scores: Floats  # On those, less the mean of each batch, in the order of `line`.
    unmixing: Floats  # From scores to white components, slowest first.
    n_slow: int  # With none, the order of the rows says nothing.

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
        unmixing, n_slow = whitening, 0
        for width in (_WIDE, None):
            turn, count = _slowest(scores @ unmixing[:, n_slow:], line, width, beside.threads)
            unmixing[:, n_slow:], n_slow = unmixing[:, n_slow:] @ turn, n_slow + count
        squares = _core.project(X.rows(line.rows), centred.mean, axes[:, :1].copy(), beside.threads)
        radius = _WILD * float(np.quantile(squares[1], _MOST_ROWS)) ** 0.5
        return cls(line, centred.mean, radius, axes, scores, unmixing, n_slow)

    def parts(self) -> tuple[Floats, Floats]:
        """The matrices that split scores into their slow part and the rest."""
        slow = self.unmixing[:, : self.n_slow]
        onto_slow = slow @ (self.scores @ slow).T @ self.scores / len(self.scores)
        return onto_slow, np.eye(len(onto_slow)) - onto_slow


def chance(n_pairs: int, width: int = 1) -> float:
    """An autocorrelation that no direction of white rows reaches."""
    return (_ABOVE_CHANCE * (2 * width) ** 0.5 + _STANDARD_ERRORS) / max(n_pairs, 1) ** 0.5


def _slowest(white: Floats, line: Timeline, width: int | None, threads: int) -> tuple[Floats, int]:
    """Axes by likeness to the next row, or to the mean over a width; and how many have any."""
    if white.shape[1] == 0:
        return np.empty((0, 0)), 0
    if width is None:
        own = np.flatnonzero(np.diff(line.runs) == 0)
        others, spread = white[own + 1], 1.0
    else:
        others = line.smoothed(white, width * line.step, threads, own=False)
        own = np.flatnonzero(~np.isnan(others[:, 0]))
        # Each pair of rows enters twice. The median column shows what averaging leaves of noise.
        others = others[own]
        spread = (2 * np.quantile((others**2).sum(axis=0), 0.5) / max(len(own), 1)) ** 0.5
    lagged = white[own].T @ others / max(len(own), 1)
    values, vectors = np.linalg.eigh((lagged + lagged.T) / 2)
    # A mean over neighbours has few degrees of freedom, which adds p / n, as at a Wishart's edge.
    skew = 0 if width is None else len(values) / max(len(own), 1)
    return vectors[:, ::-1], int((values > spread * chance(len(own), len(values)) + skew).sum())
