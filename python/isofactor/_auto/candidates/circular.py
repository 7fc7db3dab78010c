"""Circular coordinates by Hodge decomposition (de Silva, Morozov and Vejdemo-Johansson 2011).

An angle's steps along the edges form a flow. What is left of the flow after taking away every
gradient is the smoothest angle with the same winding, and is nothing if the angle does not wind.
"""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order
from scipy.sparse.linalg import cg

from ..._graph.embeddings import laplacian_spectrum
from ..._graph.neighbor_graph import NeighborGraph
from ..._mapping.kinds import ANGLE, Kinds
from ..._numerics.spectrum import to_scipy
from ..._util.angles import wrap
from ..._util.types import Bools, Floats
from .. import settings
from ..statistics.independence import dependence
from ..statistics.ranks import ranks
from .phases import vortex_free_phases, without_harmonics


@dataclass(frozen=True)
class _Loop:
    angles: Floats
    flow: Floats  # The angle's step along each edge.

    @property
    def energy(self) -> float:
        return float(self.flow @ self.flow)

    def unwound(self, others: list["_Loop"]) -> "_Loop":
        """Without whole turns of the others: on a torus θ + φ is an angle too, but no factor."""
        angles, flow = self.angles, self.flow
        for other in others:
            turns = round(float(flow @ other.flow) / other.energy)
            angles, flow = wrap(angles - turns * other.angles), flow - turns * other.flow
        return _Loop(angles, flow)


class _Edges:
    def __init__(self, graph: NeighborGraph) -> None:
        joined = to_scipy(graph.adjacency()).copy()
        joined.data[:] = 1
        self.averaging = sparse.diags_array(1 / joined.sum(axis=1)) @ joined
        self._parents = np.maximum(breadth_first_order(joined, 0)[1], 0)
        self._tails, self._heads = sparse.triu(joined, k=1, format="coo").coords
        lists_tail = (graph.indices[self._heads] == self._tails[:, None]).any(axis=1)
        self._mutual = lists_tail & (graph.indices[self._tails] == self._heads[:, None]).any(axis=1)
        points = sparse.eye_array(len(graph), format="csr")
        self._gradient = points[self._heads] - points[self._tails]
        self._laplacian = (self._gradient.T @ self._gradient).tocsr()

    def loop(self, angles: Floats) -> _Loop:
        return _Loop(angles, wrap(self._gradient @ angles))

    def winds(self, angles: Floats) -> Bools:
        """For each column, whether unwrapping it along a spanning tree leaves a jump somewhere."""
        above = self._parents
        unwrapped = wrap(angles - angles[above])
        while above.any():  # Each pass doubles the length of the path that is summed.
            unwrapped, above = unwrapped + unwrapped[above], above[above]
        return np.abs(self._gradient @ unwrapped).max(axis=0) > np.pi

    def smoothed(self, loop: _Loop) -> _Loop:
        scaling = sparse.diags_array(1 / self._laplacian.diagonal())
        # An early stop leaves a rougher angle with the same winding, which is scored as it is.
        potential = cg(
            self._laplacian,
            self._gradient.T @ loop.flow,
            rtol=settings.SMOOTHING_TOLERANCE,
            maxiter=settings.SMOOTHING_ITERATIONS,
            M=scaling,
        )[0]
        return _Loop(wrap(loop.angles - potential), loop.flow - self._gradient @ potential)

    def concentration(self, loop: _Loop) -> float:
        """The share of the energy on the few top edges, where a vortex has its core."""
        energies = np.sort(loop.flow[self._mutual] ** 2)
        return float(
            energies[-(len(energies) // settings.CORE_EDGES + 1) :].sum()
            / (energies.sum() + 1e-300)
        )

    def is_broad(self, loop: _Loop) -> bool:
        """Whether many mutual edges cross every angle."""
        starts = np.where(loop.flow > 0, loop.angles[self._tails], loop.angles[self._heads])
        starts, spans = starts[self._mutual], np.abs(loop.flow[self._mutual])
        cuts = np.linspace(-np.pi, np.pi, settings.CUTS, endpoint=False)
        crossing = [np.count_nonzero((cut - starts) % (2 * np.pi) < spans) for cut in cuts]
        return bool(
            min(crossing) >= settings.THINNEST_CUT * np.quantile(crossing, settings.USUAL_CUT)
        )


def find_loops(graph: NeighborGraph, most: int, seed: int) -> list[Floats]:
    """Up to `most` independent angles of a connected graph, the longest loop first."""
    wanted = settings.LOOP_VECTORS_OF_A_CURVE if most == 1 else settings.LOOP_VECTORS
    count = min(wanted, max(2, len(graph) // settings.POINTS_PER_LOOP_VECTOR))
    sigma = float(graph.distances.max())  # A narrow kernel would cut a loop where it is sparse.
    values, vectors = laplacian_spectrum(graph, count, seed, sigma, settings.LOOP_VECTOR_TOLERANCE)[
        :2
    ]
    edges = _Edges(graph)
    loops: list[_Loop] = []
    while len(loops) < most:
        phases = vortex_free_phases(values, vectors, edges.averaging)
        trials = [edges.loop(angles).unwound(loops) for angles in phases.T]
        loop = _first_real(edges, trials, loops, is_curve=most == 1)
        if loop is None:
            break
        loops.append(loop)
        values, vectors = without_harmonics(values, vectors, loop.angles)
    return [loop.angles for loop in loops]


def _first_real(
    edges: _Edges, trials: list[_Loop], known: list[_Loop], is_curve: bool
) -> _Loop | None:
    if not trials:
        return None
    # A curve has no room for a vortex, and its gaps alone make some steps large.
    limit = np.inf if is_curve else settings.MOST_CONCENTRATION
    winding = edges.winds(np.column_stack([trial.angles for trial in trials]))
    hopeful = [
        t
        for t in compress(trials, winding)
        if edges.concentration(t) < settings.ROUGH_CONCENTRATION * limit
    ]
    for trial in sorted(hopeful, key=lambda trial: trial.energy)[: settings.LOOP_TRIALS]:
        smooth = edges.smoothed(trial).unwound(known)
        survives = smooth.energy > settings.LEAST_SURVIVING_ENERGY * trial.energy
        if survives and edges.concentration(smooth) < limit and edges.is_broad(smooth):
            # On a thin tube a vortex spreads its energy evenly, but its angle is no new factor.
            R = ranks(np.column_stack([loop.angles for loop in (*known, smooth)]))
            if dependence(R, Kinds([ANGLE] * R.shape[1])) < settings.MOST_LOOP_DEPENDENCE:
                return smooth
    return None
