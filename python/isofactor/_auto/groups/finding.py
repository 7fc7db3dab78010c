"""Sorts rows into groups: pieces of the graph, and sheets that lie too close to be pieces."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from ..._graph.neighbor_graph import NeighborGraph
from ..._numerics.backend import Backend
from ..._numerics.matrix import SampleMatrix
from ..._util import _core
from ..._util.subsets import random_subset
from ..._util.types import Floats, Ints
from .. import settings
from ..subspaces.signal import Signal
from ..subspaces.sources import Sources


def find_groups(
    points: Floats, pieces: list[Ints], outliers: Ints, seed: int, backend: Backend
) -> list[Ints]:
    """The rows of each group, largest first. Outliers that are in none are left out."""
    groups = [sheet for piece in pieces for sheet in _sheets(points, piece, backend)]
    groups = [level for group in groups for level in _levels(points, group, seed, backend)]
    groups += _among_outliers(points, groups, outliers, backend)
    return sorted(groups, key=lambda ids: (-len(ids), ids.min()))


def _sheets(points: Floats, ids: Ints, backend: Backend) -> list[Ints]:
    """The parts that short lists leave, if they lie side by side. Chance parts them end to end."""
    for k in settings.SHEET_NEIGHBORS:
        parts = _components(points, ids, k, backend)
        sheets = _side_by_side(points, parts, settings.SMALLEST_GROUP, backend.threads)
        if len(sheets) > 1:
            return _grown(points, sheets, ids, backend.threads)
    return [ids]


def _levels(points: Floats, ids: Ints, seed: int, backend: Backend) -> list[Ints]:
    """Sheets nearer to each other than their own rows are. Some linear source has a gap there."""
    if len(ids) < settings.FEWEST_SPLIT_ROWS:
        return [ids]
    for most in settings.LEVEL_AXES:
        levels = _cut_at_gaps(points, ids, most, seed, backend.threads)
        if len(levels) > 1:  # A gap that other levels blurred may show without them.
            levels = _grown(points, levels, ids, backend.threads)
            return [part for level in levels for part in _levels(points, level, seed, backend)]
    return [ids]


def _cut_at_gaps(points: Floats, ids: Ints, most_axes: int, seed: int, threads: int) -> list[Ints]:
    some = np.sort(ids[random_subset(len(ids), settings.SPLIT_ROWS, seed)])
    samples = SampleMatrix.flat(points)
    signal = Signal.of(samples, some, None, most_axes, seed, threads)
    scores = signal.projection.apply(samples, threads, ids)[0].values
    sources = scores @ Sources.of(signal, seed, threads).unmixing
    fewest = max(settings.SMALLEST_GROUP, settings.LEVEL_ROWS_PER_AXIS * sources.shape[1])
    steps = np.column_stack([np.searchsorted(_cuts(each, fewest), each) for each in sources.T])
    labels = np.unique(steps, axis=0, return_inverse=True)[1].ravel()
    # Enough axes can also make a step across one curved sheet.
    return _side_by_side(points, _parted(ids, labels), fewest, threads)


def _side_by_side(points: Floats, parts: list[Ints], fewest: int, threads: int) -> list[Ints]:
    """Joins the parts that continue each other, from the narrowest gap up."""
    parts = [part for part in parts if len(part) >= fewest]
    if not 1 < len(parts) <= settings.MOST_SHEETS:
        return []
    members, starts = np.concatenate(parts), np.cumsum([0, *map(len, parts[:-1])])
    gaps = [
        np.minimum.reduceat(_nearest(points, own, members, threads)[0], starts) for own in parts
    ]
    tree = minimum_spanning_tree(csr_array(np.array(gaps))).tocoo()
    sheets, owners = dict(enumerate(parts)), np.arange(len(parts))
    for edge in np.argsort(tree.data, kind="stable"):
        ends = owners[[tree.row[edge], tree.col[edge]]].tolist()
        smaller, larger = sorted(ends, key=lambda owner: len(sheets[owner]))
        part, sheet = sheets[smaller], sheets[larger]
        if not (_is_long(points, part, sheet) and _is_apart(points, part, sheet, threads)):
            sheets[larger] = np.concatenate([sheet, sheets.pop(smaller)])
            owners[owners == smaller] = larger
    return list(sheets.values())


def _cuts(source: Floats, fewest: int) -> Floats:
    """The middles of the gaps that are wide beside the spread of the levels between them."""
    ascending = np.sort(source)
    gaps = np.diff(ascending)
    gaps[: fewest - 1] = gaps[len(gaps) + 1 - fewest :] = 0
    places = np.flatnonzero(gaps > settings.LEAST_LEVEL_GAP * source.std())
    levels = np.split(ascending, places + 1)
    spread = np.sqrt(sum(len(level) * level.var() for level in levels) / len(source))
    places = places[gaps[places] > settings.LEVEL_GAP_IN_SPREADS * spread]
    return ascending[places] + gaps[places] / 2


def _among_outliers(
    points: Floats, groups: list[Ints], outliers: Ints, backend: Backend
) -> list[Ints]:
    """Cleaning sets small pieces aside. Stray rows differ: they are nearer to other rows."""
    if len(outliers) < settings.SMALLEST_GROUP:
        return []
    rows, k = SampleMatrix.flat(points), settings.SHEET_NEIGHBORS[-1]
    lists = _core.nearest_neighbors(rows.rows(), rows.rows(outliers), k, backend.threads)[1]
    apart = outliers[np.isin(lists, outliers).all(axis=1)]
    if len(apart) < settings.SMALLEST_GROUP:
        return []
    fitted, largest = np.concatenate(groups), max(groups, key=len)
    return [
        part
        for part in _components(points, apart, settings.SHEET_NEIGHBORS[0], backend)
        if len(part) >= settings.SMALLEST_GROUP
        and _is_long(points, part, largest)
        and _is_apart(points, part, fitted, backend.threads)
    ]


def _components(points: Floats, ids: Ints, k: int, backend: Backend) -> list[Ints]:
    graph = NeighborGraph.search(SampleMatrix.flat(points), ids, min(k, len(ids) - 1), backend)
    return _parted(ids, graph.pieces())


def _parted(ids: Ints, labels: Ints) -> list[Ints]:
    """Largest first."""
    ends = np.cumsum(np.bincount(labels))[:-1]
    return sorted(np.split(ids[np.argsort(labels, kind="stable")], ends), key=len, reverse=True)


def _radius(points: Floats, ids: Ints) -> float:
    return float(np.sqrt(points[ids].var(axis=0).sum()))


def _is_long(points: Floats, part: Ints, largest: Ints) -> bool:
    """A clump of repeats is too short to hold the factors."""
    return _radius(points, part) > settings.LEAST_GROUP_RADIUS * _radius(points, largest)


def _is_apart(points: Floats, part: Ints, sheet: Ints, threads: int) -> bool:
    """Whether the part is far from the sheet or lies beside it, and does not continue it."""
    gaps, shadow = _nearest(points, sheet, part, threads)
    if gaps.min() > _radius(points, part):
        return True
    rows, some = SampleMatrix.flat(points), sheet[:: len(sheet) // settings.OVERLAY_PROBES + 1]
    spacing = _core.nearest_neighbors(rows.rows(sheet), rows.rows(some.copy()), 2, threads)[0][:, 1]
    most = max(settings.SIDE_BY_SIDE * gaps.min(), settings.INTERLEAVED * np.median(spacing))
    return bool(np.median(gaps) < most) and _is_long(points, shadow, part)


def _nearest(points: Floats, among: Ints, ids: Ints, threads: int) -> tuple[Floats, Ints]:
    """For each of `ids`, the distance to the nearest row of `among`, and that row."""
    rows = SampleMatrix.flat(points)
    gaps, found = _core.nearest_neighbors(rows.rows(among), rows.rows(ids), 1, threads)
    return gaps[:, 0], among[found[:, 0]]


def _grown(points: Floats, groups: list[Ints], ids: Ints, threads: int) -> list[Ints]:
    """The other rows among `ids` join the nearest group."""
    members, rows = np.concatenate(groups), SampleMatrix.flat(points)
    labels = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    rest = np.setdiff1d(ids, members)
    if len(rest) == 0:
        return groups
    nearest = _core.nearest_neighbors(rows.rows(members), rows.rows(rest), 1, threads)[1][:, 0]
    return _parted(np.concatenate([members, rest]), np.concatenate([labels, labels[nearest]]))
