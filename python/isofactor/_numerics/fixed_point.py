"""The fixed-point iteration of FastICA (Hyvärinen 1999), with a score function fitted to each
source (Pham and Garat 1997). The core bins the sources; all else works on their histograms.
"""

from functools import cache

import numpy as np

from .._util import _core
from .._util.types import Floats

# In nats. Less than this may come from the bends of an embedding, or from the estimate.
CLEAR_GAIN = 0.01
# In standard deviations. Blurring hides the lattice of rounded values, and makes atoms comparable.
_BLUR = 0.25

_MOST_STEPS = 200
_SETTLED_STEP = 0.05  # In standard errors of a source's direction.
# Gaussian or dependent sources never settle, so the steps also end once these many gain so little.
_PATIENCE, _LEAST_GROWTH = 10, 1.002
# The centres and widths of the tanh steps that make up a score function, the coarsest first.
_SCORE_STEPS = ((0, 1), (1, 1), (-1, 1), (0, 0.4), (1.6, 0.4), (-1.6, 0.4), (0.8, 0.4), (-0.8, 0.4))
_COARSE_STEPS = 3
_RIDGE = 1e-3  # A source with two levels has no finite score.
CHANCE = 4  # A squared effect counts from two standard errors.

_MOST_ESCAPES = 3
_DEPENDENT_PAIR = 4.5  # In standard errors of a correlation.
_ESCAPE_ANGLES = 8


def entropies(white: Floats, turn: Floats, threads: int) -> Floats:
    """Of each column of `white @ turn` once blurred, in nats, less that of a Gaussian."""
    blur, widths = _blur_on_grid()
    shares = _core.bin_sources(_single(white), _single(turn), threads)[1] @ blur
    gaussian = (1 + np.log(2 * np.pi * (1 + _BLUR**2))) / 2
    return -(shares * np.log(shares / widths + 1e-300)).sum(axis=1) - gaussian


def fixed_point(
    white: Floats, start: Floats, threads: int, *, coarse: bool, most_steps: int = _MOST_STEPS
) -> Floats:
    """The nearest rotation at which no source's score function correlates with another source.

    `coarse` score functions reach further, and fine ones are more exact.
    """
    white, turn, damping = _single(white), start, 0.0
    contrasts: list[float] = []
    for _ in range(most_steps):
        places, shares = _core.bin_sources(white, _single(turn), threads)
        scores, curvatures = _score_functions(shares, len(white), coarse)
        contrast = float(np.log1p(curvatures).sum())
        if len(contrasts) >= _PATIENCE and contrast < _LEAST_GROWTH * contrasts[-_PATIENCE]:
            break
        if contrasts and contrast * _LEAST_GROWTH < contrasts[-1]:
            damping = 0.5  # Newton's step overshoots where sources are not independent.
        contrasts.append(contrast)

        pulls = -turn.T @ _core.mean_products(white, places, _single(scores), threads)
        np.fill_diagonal(pulls, (1 + damping) * curvatures)
        left, _, right = np.linalg.svd(pulls)
        step = left @ right
        turn = turn @ step
        moved = (1 - np.diag(step) ** 2) / (len(step) - 1 or 1)
        if (moved * len(white) * np.clip(curvatures, 0.1, 1)).max() < _SETTLED_STEP**2:
            break
    return turn


def iterated_rotation(white: Floats, starts: list[Floats], threads: int) -> Floats:
    white = _single(white)
    turn = min(
        (fixed_point(white, start, threads, coarse=True) for start in starts),
        key=lambda turn: entropies(white, turn, threads).sum(),
    )
    for _ in range(_MOST_ESCAPES):
        turn = fixed_point(white, turn, threads, coarse=False)
        escaped = _off_saddles(white, turn, threads)
        if escaped is None:
            break
        turn = escaped
    return turn


def _off_saddles(white: Floats, turn: Floats, threads: int) -> Floats | None:
    """Searches the whole quarter turn of the pairs that are still dependent. None if none gains."""
    sources = white @ _single(turn)
    sizes = np.abs(sources)
    sizes -= sizes.mean(axis=0)
    sizes /= np.linalg.norm(sizes, axis=0) + 1e-30
    dependence = np.abs(np.triu(sizes.T @ sizes, 1)) * np.sqrt(len(white))
    angles = np.arange(2 * _ESCAPE_ANGLES) * np.pi / (2 * _ESCAPE_ANGLES)
    directions = np.array([np.cos(angles), np.sin(angles)])
    turned, gained = turn.copy(), False
    while dependence.max() > _DEPENDENT_PAIR:
        pair = list(np.unravel_index(dependence.argmax(), dependence.shape))
        dependence[pair] = dependence[:, pair] = 0
        costs = entropies(sources[:, pair], directions, threads).reshape(2, -1).sum(axis=0)
        best = costs.argmin()
        if costs[best] < costs[0] - CLEAR_GAIN:
            turned[:, pair], gained = turn[:, pair] @ directions[:, best::_ESCAPE_ANGLES], True
    return turned if gained else None


def _score_functions(shares: Floats, n: int, coarse: bool) -> tuple[Floats, Floats]:
    """Each source's -(log density)' on the grid, less a Gaussian's; and the contrast's curvature.

    By parts, the score's weight on an orthonormal function is that function's mean slope.
    """
    values, stein, products, ridge = _basis_on_grid(_COARSE_STEPS if coarse else len(_SCORE_STEPS))
    gram, spread = (shares @ products).reshape(2, -1, *ridge.shape)
    orthonormal = np.linalg.inv(np.linalg.cholesky(gram + ridge))[:, 2:]  # Past 1 and y.
    weights = np.einsum("sij,sj->si", orthonormal, shares @ stein.T)
    errors = ((orthonormal @ spread) * orthonormal).sum(axis=2) / n
    # The first term is FastICA's and always stays. The others must beat chance.
    kept = np.maximum(1 - CHANCE * errors / (weights**2 + 1e-300), 0)
    kept[:, 0] = 1
    mixtures = np.einsum("si,sij->sj", kept * weights, orthonormal)
    return mixtures @ values, (kept * weights**2).sum(axis=1) + 1e-12


@cache
def _basis_on_grid(steps: int) -> tuple[Floats, Floats, Floats, Floats]:
    """1, y and some tanh steps f; each f' - y f; the products within either set; and a ridge."""
    grid = _core.source_grid()
    centres, widths = np.array(_SCORE_STEPS[:steps]).T[:, :, None]
    tanh, one = np.tanh((grid - centres) / widths), np.ones_like(grid)
    values = np.vstack([one, grid, tanh])
    stein = np.vstack([0 * one, one, (1 - tanh**2) / widths]) - grid * values  # 0 for a Gaussian.
    products = [(own[:, None] * own).reshape(-1, len(grid)).T for own in (values, stein)]
    return values, stein, np.array(products), np.diag([1e-9, 1e-9] + [_RIDGE] * steps)


@cache
def _blur_on_grid() -> tuple[Floats, Floats]:
    """Where a Gaussian blur sends each grid point's share, and the width of each point's cell."""
    grid = _core.source_grid()
    widths = np.gradient(grid)
    blur = np.exp(-0.5 * ((grid[:, None] - grid) / _BLUR) ** 2) * widths
    blur[blur < 1e-30] = 0  # Subnormal numbers are slow.
    return blur / blur.sum(axis=1, keepdims=True), widths


def _single(values: Floats) -> Floats:
    return np.ascontiguousarray(values, np.float32)
