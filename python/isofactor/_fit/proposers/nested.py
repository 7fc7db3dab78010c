"""A small pool inside a proposer, for points that it has made."""

from ..._numerics.matrix import SampleMatrix
from ..._util.types import Floats
from ..candidate import Candidate
from ..frame import Frame
from ..pool import Pool
from ..problem import Problem
from . import graph, loops


def fit_points(
    problem: Problem, points: Floats, d: int, n_angles: int | None, plan: graph.Plan
) -> tuple[Candidate, Frame]:
    """The consensus, and the frame in which it places the points that it left out."""
    rows = SampleMatrix.flat(points)
    n_angles = 0 if problem.options.n_angles == 0 else n_angles and min(n_angles, d)
    pool = Pool(problem.like(rows, n_components=d, n_angles=n_angles, chooses_view=False))
    embedder = graph.Embedder.of(pool, pool.count)
    if problem.options.method is None:
        pool.add([embedder.task("pca", None)])
    pool.add(embedder.tasks(plan))
    for propose in (loops.closed, loops.declared):
        pool.add(propose(pool))
    return pool.consensus(pool.count).at(pool.ids, pool.frame), pool.frame
