"""Factors that are something plain and unwanted: a column, a gain, a batch or the clock."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..._mapping.kinds import Kinds
from ..._numerics.matrix import SampleMatrix
from ..._util.beside import Batches
from ..._util.subsets import random_subset
from ..._util.types import Floats, Ints
from .. import settings
from ..statistics.independence import modes
from ..statistics.merit import orthonormal
from ..statistics.ranks import ranks
from . import reasons
from .reasons import Doubt

# Rows wider than the second are images, in which no one column dominates.
_WIDEST, _WIDEST_SCANNED = 400, 100_000
_FEW_COLUMNS = 4


def of_columns(
    X: SampleMatrix, ids: Ints, factors: Floats, kinds: Kinds, names: Sequence[str] | None
) -> Iterator[Doubt]:
    """`factors` are those of the rows `ids` of the user's columns."""
    order = np.argsort(ids)
    ids, R = ids[order], ranks(factors[order])
    chosen, values = _telling_columns(X, ids)
    spreads, centred = values.std(axis=0), values - values.mean(axis=0)
    unit = centred / np.where(spreads > 0, spreads, 1)
    each = [orthonormal(modes(own, kind)) for own, kind in zip(R.T, kinds, strict=True)]
    shares = np.array([((own.T @ unit) ** 2).sum(axis=0) / len(ids) for own in each])
    place = ids - ids.mean()
    counts_rows = np.abs(place @ unit) > settings.STEADY * np.linalg.norm(place) * len(ids) ** 0.5
    unexplained = 1 - np.minimum(shares.sum(axis=0), 1)[spreads > 0]
    hides = unexplained.sum() > settings.HIDDEN * len(unexplained)
    for j in kinds.open.tolist():
        column = int(shares[j].argmax())
        name = (
            f'the column "{names[chosen[column]]}"'
            if names
            else f"column {chosen[column]} (counted from 0)"
        )
        follows = (
            np.corrcoef(R[:, j], ranks(values[:, [column]])[:, 0])[0, 1] if spreads[column] else 0
        )
        is_alone = abs(follows) > settings.SAME_AS_A_COLUMN and (shares[j] > 0.5).sum() == 1
        share = spreads[column] ** 2 / ((spreads**2).sum() or 1)
        if is_alone and counts_rows[column] and len(unexplained) > 1:
            yield Doubt(reasons.counter(name), (j,))
        elif is_alone and share > settings.DOMINANT and hides and _are_related(unit):
            yield Doubt(reasons.dominant(name, share), (j,))
        elif _is_a_gain(values, R[:, j]):
            yield Doubt(reasons.GAIN, (j,))


def of_batches(batches: Batches, factors: Floats, kinds: Kinds) -> Iterator[Doubt]:
    members = batches.members()
    for j, (own, kind) in enumerate(zip(ranks(factors).T, kinds, strict=True)):
        places = modes(own, kind)[:, : 1 + kind.is_periodic]
        shares = {
            name: len(at) * (places[at].mean(axis=0) ** 2).sum() for name, at in members.items()
        }
        by_chance = len(members) / len(own)
        if sum(shares.values()) > (settings.BATCH_SHARE + by_chance) * (places**2).sum():
            yield Doubt(reasons.explained_by_batch(max(shares, key=shares.__getitem__)), (j,))


def of_the_clock(times: Floats, factors: Floats, kinds: Kinds) -> Iterator[Doubt]:
    clock = ranks(times[:, None])
    for j, kind in enumerate(kinds):
        if abs(agreement(factors[:, [j]], clock, kind.is_periodic)[0, 0]) > settings.LIKE_THE_CLOCK:
            yield Doubt(reasons.CLOCK, (j,))


def agreement(a: Floats, b: Floats, are_angles: bool) -> Floats:
    """Rank correlations between all columns of the two, whichever way an angle turns."""
    a, b = (np.exp(2j * np.pi * ranks(own)) if are_angles else ranks(own) for own in (a, b))
    a, b = (own - own.mean(axis=0) for own in (a, b))
    lengths = np.outer(np.linalg.norm(a, axis=0), np.linalg.norm(b, axis=0))
    return np.maximum(np.abs(a.T @ b), np.abs(a.T @ b.conj())) / np.maximum(lengths, 1e-300)


def _telling_columns(X: SampleMatrix, ids: Ints) -> tuple[Ints, Floats]:
    """All columns, or some at random and the one that varies most. Gaps get their column's mean."""
    chosen = np.sort(random_subset(X.width, _WIDEST, 0))
    if _WIDEST < X.width <= _WIDEST_SCANNED:
        few = X.dense_copy(ids[:: len(ids) // 20 + 1]).astype(np.float64)
        chosen = np.union1d(chosen, np.nan_to_num(few.var(axis=0)).argmax())
    part = X.values[ids][:, chosen] if X.is_sparse else X.values[np.ix_(ids, chosen)]
    values = np.ma.masked_invalid((part.toarray() if X.is_sparse else part).astype(np.float64))
    return chosen, np.where(values.mask, values.mean(axis=0).filled(0), values.data)


def _are_related(unit: Floats) -> bool:
    """Whether standardised columns share more than noise would, or are too few to tell."""
    n, width = unit.shape
    by_chance = settings.NOISE_SPREAD**0.5 * (n**0.5 + width**0.5)
    return bool(width <= _FEW_COLUMNS or np.linalg.norm(unit, 2) > by_chance)


def _is_a_gain(values: Floats, own: Floats) -> bool:
    """Whether the factor follows the rows' totals, and scales all columns alike."""
    if values.shape[1] < settings.NARROWEST_WITH_A_GAIN or values.min() < 0:
        return False
    mean, slope = values.mean(axis=0), (own - 0.5) @ values
    follows = agreement(own[:, None], values.sum(axis=1, keepdims=True), False)[0, 0]
    alike = abs(mean @ slope) / (np.linalg.norm(mean) * np.linalg.norm(slope) or 1)
    return bool(min(follows, alike) > settings.LIKE_A_GAIN)
