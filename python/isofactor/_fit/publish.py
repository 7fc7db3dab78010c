"""From the factors of the fitted points to those of every row."""

import numpy as np

from .._mapping.draft import Draft
from .._mapping.fitted_map import LeftOut, Placement
from .._mapping.interpolator import Interpolator, place_on_nearest
from .._mapping.kinds import Kinds
from .._mapping.standardising import standardise
from .._numerics.unmixing import skew_signs
from .prepare import Prepared


def publish(
    prepared: Prepared, interpolators: list[Interpolator], threads: int
) -> tuple[Placement, Draft]:
    distinct, working = prepared.distinct, interpolators[0].samples
    n, d = len(distinct.first_equal), len(interpolators[0].kinds)
    factors, piece = np.empty((n, d)), np.full(n, -1)
    for number, own in enumerate(interpolators):
        factors[own.ids], piece[own.ids] = own.coordinates, number
    left = distinct.ids[piece[distinct.ids] < 0]
    if len(left):
        factors[left], piece[left], _ = place_on_nearest(interpolators, working.rows(left), threads)
    factors, piece = factors[distinct.first_equal], piece[distinct.first_equal]

    rescaled = []
    for number, own in enumerate(interpolators):
        # Only fitted points have a say in the signs, so that outliers cannot flip them.
        signs = skew_signs(own.coordinates - own.coordinates.mean(axis=0))
        rescaled.append(own.rescaled(*standardise(factors, piece, number, own.kinds, signs, n)))

    outliers = np.zeros(n, bool)
    outliers[prepared.outliers] = True
    aside = Interpolator(working, left, factors[left], Kinds.all_open(d), 1)
    left_out = LeftOut(aside, piece[left], outliers[left]) if len(left) else None
    draft = Draft(prepared.samples, prepared.projection, rescaled, left_out, prepared.packed)
    return Placement(factors, piece, outliers[distinct.first_equal]), draft
