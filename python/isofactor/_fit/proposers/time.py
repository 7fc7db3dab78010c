"""Candidates from the order of the rows in time."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist
from scipy.special import softmax

from ..._numerics.clustering import cluster_centres
from ..._util.timeline import Timeline
from ..._util.types import Floats, Ints
from ..._views.time import Smoothed
from ..candidate import Candidate, Origin, Task
from ..frame import Frame
from ..pool import Pool
from .graph import QUICK
from .nested import fit_points
from .readings import coordinates_for, readings
from .step_metric import evened, flattened, graph_by_steps

# The rows whose steps are looked at, and the fewest that say anything of a metric.
_ROWS, _FEWEST_ROWS = 6000, 400
# More factors leave too few steps in a neighbourhood to measure by.
_MOST_FACTORS = 5
# Slow features mix bumps round so many centres, or one for every 20 rows.
_CENTRES = 100
# Without this ridge, an event that happened once would be the slowest feature of all.
_RIDGE = 0.01


def slow(pool: Pool) -> Iterator[Task]:
    """The functions of the rows that change most slowly (Wiskott and Sejnowski 2002)."""
    problem, line = pool.problem, pool.problem.line
    if line is None or not problem.is_free:
        return
    frame, d = problem.home, pool.count
    # Beyond the reach of the smoothing, all that a row keeps of itself is signal.
    smoothing = frame.views.find(Smoothed)
    reach = 1 if smoothing is None else int(np.ceil(smoothing.reach / line.step))

    def run(lag: int, origin: Origin) -> Iterator[Candidate]:
        ids, others, _ = _pairs(line, frame, lag)
        if len(ids) >= _FEWEST_ROWS:
            here, there = np.split(frame.points(np.r_[ids, others[:, 1]]), 2)
            features = _slow_features(here, there, coordinates_for(d, problem.options), frame)
            yield from readings(features, d, ids, origin, None, problem.options)

    for lag in sorted({reach, max(reach, 4)}):
        origin = Origin(frame.viewing, "slow", None, f"over {lag} steps" * (lag > 1))
        yield Task(origin, (len(frame.order), d), partial(run, lag, origin))


def by_steps(pool: Pool) -> Iterator[Task]:
    """Independent steps show the metric of the factors, however those were mixed."""
    problem, line, d = pool.problem, pool.problem.line, pool.count
    if line is None or problem.neighbors is not None or not 1 < d <= _MOST_FACTORS:
        return
    frame, options = problem.home, problem.options

    def run() -> Iterator[Candidate]:
        ids, others, spans = _pairs(line, frame, 1)
        if len(ids) < _FEWEST_ROWS:
            return
        rows = np.c_[ids, others]
        points = frame.points(rows.ravel()).reshape(*rows.shape, -1)
        steps = (points[:, 1:] - points[:, :1]) / np.sqrt(spans)[..., None]
        graph = graph_by_steps(points[:, 0], steps, d, problem.backend)
        flat = np.ascontiguousarray(flattened(graph, d, options.seed))
        found, inner = fit_points(problem, flat, d, options.n_angles, QUICK[1::3])
        factors = found.at(np.arange(len(ids), dtype=np.int32), inner)
        origin = found.origin._replace(viewing=frame.viewing, variant="steps")
        if found.kinds.n_angles == 0:
            later = Candidate(ids, factors, found.kinds, origin).at(others[:, 1], frame)
            factors = evened(factors, later, spans[:, 1], graph.indices)
        yield Candidate(ids, factors, found.kinds, origin)

    yield Task(Origin(frame.viewing, "steps"), (len(frame.order), d), run)


def _pairs(line: Timeline, frame: Frame, apart: int) -> tuple[Ints, Ints, Floats]:
    """Some fitted rows, those so many places before and after each, and the steps to them.

    At the end of a run, the one that exists stands twice.
    """
    places = line.places[frame.order[:_ROWS]]
    others = np.column_stack([line.moved(places, count) for count in (-apart, apart)])
    others = np.where(others < 0, others[:, ::-1], others)
    places, others = places[others[:, 0] >= 0], others[others[:, 0] >= 0]
    spans = np.abs(line.times[others] - line.times[places, None]) / line.step
    return line.rows[places].astype(np.int32), line.rows[others].astype(np.int32), spans


def _slow_features(here: Floats, there: Floats, count: int, frame: Frame) -> Floats:
    size = max(min(_CENTRES, len(here) // 20), count + 2)
    centres = cluster_centres(here, size, 5, frame.options.seed, 1)
    here, there = (cdist(own, centres, "sqeuclidean") for own in (here, there))
    reach = max(np.median(here.min(axis=1)), 1e-6 * here.mean())
    here, there = (softmax(-own / reach, axis=1) for own in (here, there))
    steps, bumps = there - here, here - here.mean(axis=0)
    change = steps.T @ steps
    change += _RIDGE * np.trace(change) / len(change) * np.eye(len(change))
    return bumps @ eigh(bumps.T @ bumps, change)[1][:, : -count - 1 : -1]
