"""A factor far weaker than the gaps between samples shows once the others are regressed out."""

from dataclasses import replace

import numpy as np

from ..._mapping.additive import Additive
from ..._mapping.kinds import Kinds
from ..._numerics.backend import Backend
from ..._util import _core
from ..._util.types import Floats
from .. import settings
from ..request import Request
from ..screening import allowed_dependence
from ..statistics.independence import dependence
from ..statistics.ranks import ranks
from .parts import Part, PartFitter
from .signal import Signal, floor
from .sources import Sources


def peel(
    signal: Signal, factors: Floats, kinds: Kinds, request: Request, backend: Backend
) -> Part | None:
    """One more factor, or None if what these leave is noise or a function of them."""
    if signal.scores.shape[1] <= len(kinds):
        return None
    plain, plain_left = Additive.fit(factors, kinds, signal.scores, settings.KNOTS)
    sharp = _principal_surface(signal, factors, kinds)
    sharp_left = sharp.remainder(signal.scores, factors)
    # The embedding's own errors lie along the surface, and go when rows are projected on it.
    is_off_the_surface = sharp_left.var() > settings.OFF_THE_SURFACE * plain_left.var()
    found = is_off_the_surface and _beside(plain, plain_left, signal, factors, request, backend)
    return found or _beside(sharp, sharp_left, signal, factors, request, backend)


def _beside(
    stronger: Additive,
    left: Floats,
    signal: Signal,
    factors: Floats,
    request: Request,
    backend: Backend,
) -> Part | None:
    n, kinds, threads = len(factors), stronger.kinds, backend.threads
    variances, axes = np.linalg.eigh(left.T @ left / n)
    if variances[-1] < settings.FAINTEST * signal.spreads[0] ** 2:
        return None
    is_clear = variances > floor(signal.noise, variances[-1])
    axes = axes[:, is_clear][:, : -settings.PEELED_AXES - 1 : -1]
    if axes.shape[1] == 0 or not _is_rough(left @ axes, factors, kinds, threads):
        return None
    rest = replace(signal, scores=left @ axes)
    sources = Sources.of(rest, request.seed, threads)
    if not sources.groups:
        return None
    part = PartFitter(rest, request, backend).as_curve(sources.unmixing[:, sources.groups[0]])
    is_most = part.strength >= settings.PEELED_SHARE * rest.spreads @ rest.spreads
    # A curve that winds through a ball of noise explains much of it, but fails its own checks.
    least = settings.LEAST_EXPLAINED if part.verdict == "failed" else settings.PEELED_EXPLAINED
    if not is_most or part.explained < least:
        return None
    squares = np.square(part.points).sum(axis=1)
    if np.square(squares).mean() > settings.PEELED_KURTOSIS * squares.mean() ** 2:
        return None
    together = ranks(np.hstack([factors, part.factors]))
    limit = settings.PEELED_DEPENDENCE if stronger.steps else allowed_dependence(n)
    if dependence(together, Kinds.joined([kinds, part.kinds])) > limit:
        return None
    own = part.subspace
    return replace(
        part, subspace=replace(own, into=axes @ own.into, back=own.back @ axes.T, stronger=stronger)
    )


def _principal_surface(signal: Signal, factors: Floats, kinds: Kinds) -> Additive:
    """An embedding bends by far more than a faint factor's size, so the model and the factors are
    fitted to each other in turn (Hastie and Stuetzle 1989)."""
    some = slice(None, None, -(-len(factors) // settings.SURFACE_ROWS))
    scores, factors = signal.scores[some], factors[some]
    for _ in range(settings.SURFACE_ROUNDS):
        factors = Additive.fit(factors, kinds, scores, settings.KNOTS)[0].improved(factors, scores)
    return replace(
        Additive.fit(factors, kinds, scores, settings.KNOTS)[0], steps=settings.SURFACE_STEPS
    )


def _is_rough(values: Floats, factors: Floats, kinds: Kinds, threads: int) -> bool:
    """Whether rows with nearly the same factors differ, so that the values do not follow them."""
    places = _core.Rows.dense(kinds.euclidean(2 * np.pi * ranks(factors)))
    nearest = _core.nearest_neighbors(places, None, 1, threads)[1][:, 0]
    return bool(
        (values * values[nearest]).sum() < settings.ROUGH_REMAINDER * (values * values).sum()
    )
