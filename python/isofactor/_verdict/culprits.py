"""Factors that are something plain and unwanted: a few columns, a gain, a batch or the clock."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import jarque_bera

from .._mapping.interpolator import Interpolator
from .._mapping.kinds import Kinds
from .._numerics.matrix import SampleMatrix
from .._statistics.independence import modes
from .._statistics.ranks import coded, correlations, ranks
from .._util.beside import Batches, Beside
from .._util.subsets import random_subset
from .._util.types import Floats, Ints
from .confidence import FAILURE, Evidence
from .reasons import Cause, Reason

_ROWS, _COLUMNS = 400, 300
# A factor is something else if they correlate this well.
_SAME = 0.9
# A column counts the rows if it has this correlation with their numbers.
_STEADY = 0.9995
# A column dominates with this share of the variance, and few carry a factor with this share of the
# columns that would fall to it.
_DOMINANT, _FEW = 0.8, 0.1
# So many factors that are each one column say that nothing was ever mixed.
_FEWEST_UNMIXED = 4


def with_culprits(
    evidence: Evidence,
    known: Interpolator,
    given: SampleMatrix | None,
    names: Sequence[str] | None,
    beside: Beside,
) -> Evidence:
    """`given` are the user's own columns, if they are at hand."""
    some = np.argsort(known.ids)[:: len(known.ids) // _ROWS + 1]
    ids, R, kinds = known.ids[some], ranks(known.coordinates[some]), known.kinds
    found = [] if given is None else list(_of_columns(given, ids, R, kinds, names))
    if beside.times is not None:
        clock = coded(ranks(beside.times.offsets[ids, None]).repeat(2, 1), Kinds.of([False, True]))
        follows = np.abs(correlations(coded(R, kinds), clock)[0]).max(axis=1) > _SAME
        found += [(j, Cause(Reason.CLOCK)) for j in np.flatnonzero(follows).tolist()]
    if beside.batches is not None:
        found += of_batches(beside.batches.take(ids), R, kinds)
    for j, cause in dict(reversed(found)).items():
        if j < len(evidence.measures["disagreement"]):
            evidence = evidence.doubted(cause, [j])
    if given is not None and beside.times is None and _is_one_gaussian_column(given, ids):
        evidence = evidence.doubted(Cause(Reason.NOISE), [0], FAILURE)
    return evidence


def of_batches(batches: Batches, R: Floats, kinds: Kinds) -> Iterator[tuple[int, Cause]]:
    members = batches.members()
    for j, code in enumerate(coded(R, kinds).T):
        shares = {name: abs(code[at].sum()) ** 2 / len(at) for name, at in members.items()}
        if sum(shares.values()) > len(code) / 2 + len(members):
            yield j, Cause(Reason.BATCH, (max(shares, key=shares.__getitem__),))


def _of_columns(
    X: SampleMatrix, ids: Ints, R: Floats, kinds: Kinds, names: Sequence[str] | None
) -> Iterator[tuple[int, Cause]]:
    chosen, values = _telling_columns(X, ids)
    if len(chosen) < 2:
        return
    variances, n = values.var(axis=0), len(ids)
    unit = ranks(values) - 0.5
    unit /= unit.std(axis=0)
    shares = np.array([((own.T @ unit / n) ** 2).sum(axis=0) for own in modes(R, kinds)])
    counts_rows = np.abs(np.corrcoef(ids, unit.T)[0, 1:]) > _STEADY
    is_left = shares.sum(axis=0) < 0.5
    n_carriers = (shares > shares.max(axis=1, keepdims=True) / 2).sum(axis=1)
    is_a_column = (n_carriers == 1) & (shares.max(axis=1) > _SAME)
    for j in kinds.open.tolist() if len(X.sample_shape) == 1 else []:
        carriers = np.sort(np.argsort(-shares[j])[: n_carriers[j]])
        listed = _listed(chosen[carriers], names)
        share = variances[carriers].sum() / variances.sum()
        others = np.delete(unit, carriers, axis=1)
        if is_a_column[j] and counts_rows[carriers[0]]:
            yield j, Cause(Reason.COUNTER, (listed,))
        elif is_a_column[j] and share > _DOMINANT and is_left.any() and _are_related(others):
            yield j, Cause(Reason.DOMINANT, (listed, share))
        elif is_a_column.sum() >= _FEWEST_UNMIXED:
            yield j, Cause(Reason.UNMIXED)
        elif (
            len(carriers) < _FEW * len(chosen) / len(kinds)
            and _is_isolated(shares[j], carriers)
            and _are_related(others)
        ):
            yield j, Cause(Reason.FEW_COLUMNS, (listed,))
    for j in kinds.open.tolist():
        if _is_a_gain(values, R[:, j]):
            yield j, Cause(Reason.GAIN)


def _is_one_gaussian_column(X: SampleMatrix, ids: Ints) -> bool:
    """Its shape is all that could tell the only column from noise."""
    return X.width == 1 and bool(jarque_bera(np.nan_to_num(X.dense_copy(ids)[:, 0])).pvalue > 1e-3)


def _is_isolated(shares: Floats, carriers: Ints) -> bool:
    """Whether the carriers follow the factor closely, and the other columns hardly at all."""
    return bool(shares.max() > 0.5 and np.delete(shares, carriers).mean() < _FEW / 2)


def _listed(columns: Ints, names: Sequence[str] | None) -> str:
    shown = [f'"{names[at]}"' if names else str(at) for at in columns]
    listed = ", ".join(shown) if len(shown) <= 3 else f"from {shown[0]} to {shown[-1]}"
    noun = "the column" if len(shown) == 1 else f"{len(shown)} columns,"
    return f"{noun} {listed}" + " (counted from 0)" * (not names)


def _telling_columns(X: SampleMatrix, ids: Ints) -> tuple[Ints, Floats]:
    """Those that vary, or some at random and the one that varies most. Gaps get their mean."""
    chosen = np.sort(random_subset(X.width, _COLUMNS, 0))
    if X.width > _COLUMNS and len(X.sample_shape) == 1:
        few = X.dense_copy(ids[:: len(ids) // 20 + 1]).astype(np.float64)
        chosen = np.union1d(chosen, np.nan_to_num(few.var(axis=0)).argmax())
    part = X.values[ids][:, chosen].toarray() if X.is_sparse else X.values[np.ix_(ids, chosen)]
    values, is_known = part.astype(np.float64), np.isfinite(part)
    means = values.sum(axis=0, where=is_known) / np.maximum(is_known.sum(axis=0), 1)
    np.copyto(values, means, where=~is_known)
    varies = values.var(axis=0) > 1e-24 * values.mean(axis=0) ** 2
    return chosen[varies], values[:, varies]


def _are_related(unit: Floats) -> bool:
    """Whether standardised columns share more than noise would, or are too few to tell."""
    n, width = unit.shape
    return bool(width < _FEWEST_UNMIXED or np.linalg.norm(unit, 2) > 1.2 * (n**0.5 + width**0.5))


def _is_a_gain(values: Floats, own: Floats) -> bool:
    """Whether the factor follows the rows' totals, and scales all columns alike."""
    if values.shape[1] < 3 * _FEWEST_UNMIXED or values.min() < 0:
        return False
    mean, slope = values.mean(axis=0), (own - 0.5) @ values
    follows = abs((own - 0.5) @ ranks(values.sum(axis=1, keepdims=True))[:, 0]) * 12 / len(own)
    alike = abs(mean @ slope) / (np.linalg.norm(mean) * np.linalg.norm(slope) or 1)
    return bool(min(follows, alike) > _SAME)
