"""Candidates from the order of the rows in time."""

from collections.abc import Iterator

import numpy as np

from ..._util.timeline import Timeline
from ..._util.types import Floats, Ints
from ..candidate import Candidate, Origin, Task
from ..frame import Frame
from ..pool import Pool
from .graph import QUICK
from .nested import fit_points
from .step_metric import evened, flattened, graph_by_steps

# The rows whose steps are looked at, and the fewest that say anything of a metric.
_ROWS, _FEWEST_ROWS = 6000, 400
# More factors leave too few steps in a neighbourhood to measure by.
_MOST_FACTORS = 5


def by_steps(pool: Pool) -> Iterator[Task]:
    """Independent steps show the metric of the factors, however those were mixed."""
    problem, line, d = pool.problem, pool.problem.line, pool.count
    if line is None or problem.neighbors is not None or not 1 < d <= _MOST_FACTORS:
        return
    frame, options = problem.home, problem.options

    def run() -> Iterator[Candidate]:
        ids, others, spans = _pairs(line, frame)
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
        yield Candidate(ids, factors, found.kinds, origin, has_metric_of_steps=True)

    yield Task(Origin(frame.viewing, "steps"), (len(frame.order), d), run)


def _pairs(line: Timeline, frame: Frame) -> tuple[Ints, Ints, Floats]:
    """Some fitted rows, those just before and after each, and the steps to them.

    At the end of a run, the one that exists stands twice.
    """
    places = line.places[frame.order[:_ROWS]]
    others = np.column_stack([line.moved(places, count) for count in (-1, 1)])
    others = np.where(others < 0, others[:, ::-1], others)
    places, others = places[others[:, 0] >= 0], others[others[:, 0] >= 0]
    spans = np.abs(line.times[others] - line.times[places, None]) / line.step
    return line.rows[places].astype(np.int32), line.rows[others].astype(np.int32), spans
