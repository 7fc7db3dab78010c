"""Two ways to guess the NaN entries of standardised rows from their other entries."""

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._numerics.principal import Centred
from .._util import _core
from .._util.types import Floats

# More passes let the guesses settle further into the model that they are part of.
_PASSES, _ITERATIONS = 3, 3
# Axes: as many as the rows and the budget for their products allow, within this range.
_AXES, _ROWS_PER_AXIS, _MOST_PRODUCTS = (20, 64), 15, 1 << 23
_LEAST_NOISE = 0.01  # As a share of a column's variance. Less would trust near-collinear columns.
_NEIGHBORS, _RIDGE = 20, 0.01
_FEWEST_WHOLE_ROWS, _TRIAL_ROWS = 100, 300
# Guesses from neighbours must err by less than this share of the linear ones' error.
_CLEARLY_BETTER = 0.7


def linear_model(rows: Floats, seed: int, threads: int) -> Floats:
    """The loadings of probabilistic PCA (Tipping and Bishop 1999), in units of its noise."""
    n, width = rows.shape
    affordable = np.clip(min(n // _ROWS_PER_AXIS, (_MOST_PRODUCTS / width) ** 0.5), *_AXES)
    count, filled = min(int(affordable), width - 1, n - 1), np.nan_to_num(rows)
    loadings: Floats = np.zeros((width, 1))
    for _ in range(_PASSES if count else 0):
        centred = Centred(SampleMatrix.flat(filled), threads=threads)
        axes, energies, total, _ = centred.principal(count, seed, _ITERATIONS)
        noise = max((total - energies.sum()) / (width - count), n * _LEAST_NOISE)
        loadings = axes * np.sqrt(np.maximum(energies / noise - 1, 0))
        filled = fill_linearly(rows, loadings)
    return loadings


def fill_linearly(rows: Floats, loadings: Floats) -> Floats:
    """The conditional mean: W (I + Wₒᵀ Wₒ)⁻¹ Wₒᵀ xₒ, where o are a row's known columns."""
    root = np.linalg.cholesky(np.eye(loadings.shape[1]) + loadings.T @ loadings)
    return _core.conditional_means(rows, loadings @ np.linalg.inv(root).T)


def fill_locally(rows: Floats, reference: Floats) -> Floats:
    """By linear regression in the patch round the reference row that agrees best with each row.

    The known columns may fit several distant places. One patch keeps the guess on the manifold,
    where the mean of the nearest rows would fall between those places.
    """
    known, values, squares = ~np.isnan(rows), np.nan_to_num(rows), reference**2
    anchors = reference[(known @ squares.T - 2 * values @ reference.T).argmin(axis=1)]
    count = min(_NEIGHBORS, len(reference))
    distances = squares.sum(axis=1) - 2 * anchors @ reference.T
    patches = reference[np.argpartition(distances, count - 1, axis=1)[:, :count]]
    means = patches.mean(axis=1)
    patches -= means[:, None]
    seen = patches * known[:, None]
    ridge = _RIDGE * (patches**2).sum(axis=(1, 2), keepdims=True) + 1e-12
    weights = np.linalg.solve(
        seen @ seen.swapaxes(1, 2) + ridge * np.eye(count), seen @ (values - means)[..., None]
    )
    return np.where(known, rows, means + (weights * patches).sum(axis=1))


def local_fill_is_better(whole: Floats, loadings: Floats) -> bool:
    """Hides one cell in each of some rows without gaps, and compares the two guesses."""
    if len(whole) < _FEWEST_WHOLE_ROWS:
        return False
    is_trial = np.arange(len(whole)) % max(len(whole) // _TRIAL_ROWS, 5) == 0
    truth = whole[is_trial]
    hidden = np.arange(len(truth))[:, None] % whole.shape[1] == np.arange(whole.shape[1])
    rows = np.where(hidden, np.nan, truth)
    guesses = fill_locally(rows, whole[~is_trial]), fill_linearly(rows, loadings)
    local, linear = (np.median(np.abs(guess - truth)[hidden]) for guess in guesses)
    return bool(local < _CLEARLY_BETTER * linear)
