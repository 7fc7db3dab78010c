"""Sorts rows into groups: pieces of the graph, and sheets that lie too close to be pieces."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from .._graph.bridges import bridges
from .._graph.neighbor_graph import NeighborGraph
from .._numerics.backend import Backend
from .._numerics.matrix import SampleMatrix
from .._util import _core
from .._util.types import Floats, Ints
from .frame import Frame
from .problem import Problem
from .proposers.signal import FEW_AXES, Signal
from .proposers.sources import Sources
from .proposers.subspaces import FEWEST_ROWS
from .space import PROBE

# A piece is parted at the first of these k that leaves sheets. Less would part any sheet by chance.
_SIZES = (8, 5)
# More parts than this are the scraps of a curve, or clumps of repeats.
_MOST_SHEETS = 64
# A group that is no piece has so many rows, and this share of the largest one's radius.
_SMALLEST, _LEAST_RADIUS = 15, 0.4
# Sheets lie side by side if the usual distance between them is within so many times the least, or
# the second number times the spacing of the rows.
_SIDE_BY_SIDE, _INTERLEAVED = 2.5, 1.5
# A gap between the levels of a source, in its standard deviations and in those within the levels.
_LEVEL_GAP, _GAP_IN_SPREADS = 0.15, 1.5


def find_groups(problem: Problem, frame: Frame) -> list[Ints]:
    """The rows of each group, largest first. Outliers that are in none are left out."""
    prepared, setting, backend = frame.prepared, problem.options.pieces, problem.backend
    groups = [piece.ids for piece in prepared.pieces]
    is_sought = setting == "align" or (setting != "raise" and len(prepared.outliers) >= _SMALLEST)
    if problem.neighbors is not None or not is_sought:
        return groups
    points = frame.points(np.arange(len(prepared.samples), dtype=np.int32))
    if setting == "align":
        groups = [sheet for piece in groups for sheet in _sheets(points, piece, backend)]
        groups = [level for group in groups for level in _levels(points, group, frame, backend)]
    groups += _among_outliers(points, groups, prepared.outliers, backend)
    return sorted(groups, key=lambda ids: (-len(ids), ids.min()))


def has_levels(frame: Frame, backend: Backend) -> bool:
    """Where neighbours are nearly as far as any row, all scraps seem to lie side by side."""
    sample = frame.sample(PROBE)
    places = np.arange(len(sample.ids), dtype=np.int32)
    return not sample.is_sparse and len(_sheets(sample.points, places, backend)) > 1


def widest_gap(frame: Frame, groups: list[Ints]) -> float:
    """That has to be crossed to join the groups, in root mean square radii of all their rows."""
    if len(groups) == 1:
        return 0.0
    stride = sum(map(len, groups)) // PROBE + 1
    some = [ids[:: min(stride, len(ids) // _SMALLEST + 1)] for ids in groups]
    points = frame.points(np.concatenate(some))
    labels = np.repeat(range(len(some)), list(map(len, some)))
    gap = bridges(SampleMatrix.flat(points).rows(), labels, 1, frame.prepared.pieces[0].threads)[1]
    return gap / _radius(points, np.arange(len(points)))


def _sheets(points: Floats, ids: Ints, backend: Backend) -> list[Ints]:
    """The parts that short lists leave, if they lie side by side. Chance parts them end to end."""
    for k in _SIZES:
        parts = _components(points, ids, k, backend)
        sheets = _side_by_side(points, parts, _SMALLEST, backend.threads)
        if len(sheets) > 1:
            return _grown(points, sheets, ids, backend.threads)
    return [ids]


def _levels(points: Floats, ids: Ints, frame: Frame, backend: Backend) -> list[Ints]:
    """Sheets nearer to each other than their own rows are. Some linear source has a gap there."""
    if len(ids) < FEWEST_ROWS:
        return [ids]
    for most in (4, 6, 8, FEW_AXES):  # ICA is surer of few axes, and faint gaps need many.
        levels = _cut_at_gaps(points, ids, most, frame, backend.threads)
        if len(levels) > 1:  # A gap that other levels blurred may show without them.
            levels = _grown(points, levels, ids, backend.threads)
            return [part for level in levels for part in _levels(points, level, frame, backend)]
    return [ids]


def _cut_at_gaps(
    points: Floats, ids: Ints, most_axes: int, frame: Frame, threads: int
) -> list[Ints]:
    signal = Signal.of(frame, frame.order[np.isin(frame.order, ids)], most_axes)
    scores = signal.projection.apply(frame.prepared.samples, threads, ids)[0].values
    sources = scores @ Sources.of(signal, frame.options.seed, threads).unmixing
    fewest = max(_SMALLEST, 4 * sources.shape[1])  # With each axis ICA can set a few rows apart.
    steps = np.column_stack([np.searchsorted(_cuts(each, fewest), each) for each in sources.T])
    labels = np.unique(steps, axis=0, return_inverse=True)[1].ravel()
    # Enough axes can also make a step across one curved sheet.
    return _side_by_side(points, _parted(ids, labels), fewest, threads)


def _side_by_side(points: Floats, parts: list[Ints], fewest: int, threads: int) -> list[Ints]:
    """Joins the parts that continue each other, from the narrowest gap up."""
    parts = [part for part in parts if len(part) >= fewest]
    if not 1 < len(parts) <= _MOST_SHEETS:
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
    places = np.flatnonzero(gaps > _LEVEL_GAP * source.std())
    levels = np.split(ascending, places + 1)
    spread = np.sqrt(sum(len(level) * level.var() for level in levels) / len(source))
    places = places[gaps[places] > _GAP_IN_SPREADS * spread]
    return ascending[places] + gaps[places] / 2


def _among_outliers(
    points: Floats, groups: list[Ints], outliers: Ints, backend: Backend
) -> list[Ints]:
    """Cleaning sets small pieces aside. Stray rows differ: they are nearer to other rows."""
    if len(outliers) < _SMALLEST:
        return []
    rows, k = SampleMatrix.flat(points), _SIZES[-1]
    lists = _core.nearest_neighbors(rows.rows(), rows.rows(outliers), k, backend.threads)[1]
    apart = outliers[np.isin(lists, outliers).all(axis=1)]
    if len(apart) < _SMALLEST:
        return []
    fitted, largest = np.concatenate(groups), max(groups, key=len)
    return [
        part
        for part in _components(points, apart, _SIZES[0], backend)
        if len(part) >= _SMALLEST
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
    return _radius(points, part) > _LEAST_RADIUS * _radius(points, largest)


def _is_apart(points: Floats, part: Ints, sheet: Ints, threads: int) -> bool:
    """Whether the part is far from the sheet or lies beside it, and does not continue it."""
    gaps, shadow = _nearest(points, sheet, part, threads)
    if gaps.min() > _radius(points, part):
        return True
    rows, some = SampleMatrix.flat(points), sheet[:: len(sheet) // PROBE + 1]
    spacing = _core.nearest_neighbors(rows.rows(sheet), rows.rows(some.copy()), 2, threads)[0][:, 1]
    most = max(_SIDE_BY_SIDE * gaps.min(), _INTERLEAVED * np.median(spacing))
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
