"""From the factors of the fitted points to those of every row."""

import numpy as np

from .._mapping.draft import Draft
from .._mapping.fitted_map import LeftOut, Placement
from .._mapping.interpolator import Interpolator, place_on_nearest
from .._mapping.kinds import Kinds
from .._mapping.standardising import scaled_together, standardise
from .._mapping.subspace_map import SubspaceMap
from .._numerics.matrix import SampleMatrix
from .._numerics.unmixing import skew_signs
from .._util.types import Floats
from .result import Findings


def factors_of_all(findings: Findings) -> Floats:
    return publish(findings, None, findings.frame.prepared.pieces[0].threads)[0].coordinates


def publish(
    findings: Findings, originals: SampleMatrix | None, threads: int
) -> tuple[Placement, Draft | SubspaceMap]:
    """`originals` are the rows that the inverse map should give, if not those that were fitted."""
    prepared = findings.frame.prepared
    interpolators, subspaces = findings.interpolators, findings.subspaces
    distinct, working = prepared.distinct, interpolators[0].samples
    n, d = len(distinct.first_equal), len(interpolators[0].kinds)
    factors, piece = np.empty((n, d)), np.full(n, -1)
    for number, own in enumerate(interpolators):
        factors[own.ids], piece[own.ids] = own.coordinates, number
    left = distinct.ids[piece[distinct.ids] < 0]
    outliers = np.isin(np.arange(n), prepared.outliers)
    if len(left) and subspaces is not None:  # That map keeps no rows, so it judges them itself.
        placed = subspaces.place(prepared.samples.take(left), threads, judge=True)
        factors[left], piece[left], outliers[left] = placed[:3]
    elif len(left):
        factors[left], piece[left], _ = place_on_nearest(interpolators, working.rows(left), threads)
    factors, piece = factors[distinct.first_equal], piece[distinct.first_equal]

    centres, scales = np.empty((2, len(interpolators), d))
    for numbers in scaled_together(len(interpolators), findings.is_aligned):
        # Only fitted points have a say in the signs, so that outliers cannot flip them.
        fitted = np.vstack([interpolators[number].coordinates for number in numbers])
        signs = skew_signs(fitted - fitted.mean(axis=0))
        kinds = Kinds.common(interpolators[number].kinds for number in numbers)
        centres[numbers], scales[numbers] = standardise(factors, piece, numbers, kinds, signs, n)

    placement = Placement(factors, piece, outliers[distinct.first_equal])
    if subspaces is not None:
        if originals is not None:
            subspaces = subspaces.giving(originals, prepared.samples, interpolators[0], threads)
        return placement, subspaces.rescaled(centres, scales)
    aside = Interpolator(working, left, factors[left], Kinds.all_open(d), 1)
    left_out = LeftOut(aside, piece[left], outliers[left]) if len(left) else None
    rescaled = list(map(Interpolator.rescaled, interpolators, centres, scales))
    samples, projection = prepared.samples, prepared.projection
    return placement, Draft(
        samples, projection, rescaled, left_out, prepared.packed, originals, findings.is_aligned
    )
