"""Circular coordinates by Hodge decomposition (de Silva, Morozov and Vejdemo-Johansson 2011).

An angle's steps along the edges form a flow. What is left of the flow after taking away every
gradient is the smoothest angle with the same winding, and is nothing if the angle does not wind.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..._graph.embeddings import laplacian_spectrum
from ..._graph.neighbor_graph import NeighborGraph
from ..._mapping.kinds import ANGLE, Kinds
from ..._statistics.independence import strongest_tie
from ..._statistics.ranks import ranks
from ..._util import _core
from ..._util.angles import wrap
from ..._util.types import Floats
from .graph import ROUGH
from .phases import vortex_free_phases, without_harmonics

# Laplacian eigenvectors that are searched, for one factor and for more. More find thinner loops.
_VECTORS_OF_A_CURVE, _VECTORS = 8, 30
# Smoothing removes all the energy of an angle that does not wind. A loop must keep this share.
_SURVIVING = 0.4
# The share of the energy on the top one in so many edges: about 0.17 for a loop, 0.5 for a vortex.
_CORE, _MOST_CONCENTRATION = 50, 0.28
# The thinnest cut across a loop must meet this share of the usual edges, or a short cut closed it.
_THINNEST_CUT = 0.08
# A new angle that is tied more to the known ones is no new factor.
_MOST_TIE = 0.16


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
            if turns:
                angles, flow = wrap(angles - turns * other.angles), flow - turns * other.flow
        return _Loop(angles, flow)


def _smoothed(loop: _Loop, edges: _core.Edges) -> _Loop:
    # An early stop leaves a rougher angle with the same winding, which is scored as it is.
    potential, flow = edges.decompose(loop.flow, 1e-3, len(loop.angles))
    return _Loop(wrap(loop.angles - potential), flow)


def _concentration(loop: _Loop, edges: _core.Edges) -> float:
    """The share of the energy on the few top edges, where a vortex has its core."""
    return edges.concentration(loop.flow, _CORE)


def _is_broad(loop: _Loop, edges: _core.Edges) -> bool:
    """Whether many mutual edges cross every angle."""
    crossing = edges.crossings(loop.angles, loop.flow, 128)
    return bool(crossing.min() >= _THINNEST_CUT * np.quantile(crossing, 0.75))


def find_loops(graph: NeighborGraph, most: int, seed: int) -> list[Floats]:
    """Up to `most` independent angles of a connected graph, the longest loop first."""
    wanted = _VECTORS_OF_A_CURVE if most == 1 else _VECTORS
    count = min(wanted, max(2, len(graph) // _VECTORS_OF_A_CURVE))
    sigma = float(graph.distances.max())  # A narrow kernel would cut a loop where it is sparse.
    values, vectors = laplacian_spectrum(graph, count, seed, sigma, 3 * ROUGH)[:2]
    edges = _core.Edges(graph.adjacency(), graph.indices)
    loops: list[_Loop] = []
    while len(loops) < most:
        phases = vortex_free_phases(values, vectors, edges, graph.threads)
        trials = (_Loop(angles, edges.flow_of(angles)).unwound(loops) for angles in phases)
        loop = _first_real(edges, trials, loops, is_curve=most == 1)
        if loop is None:
            break
        loops.append(loop)
        values, vectors = without_harmonics(values, vectors, loop.angles)
    return [loop.angles for loop in loops]


def _first_real(
    edges: _core.Edges, trials: Iterable[_Loop], known: list[_Loop], is_curve: bool
) -> _Loop | None:
    # A curve has no room for a vortex, and its gaps alone make some steps large.
    limit = np.inf if is_curve else _MOST_CONCENTRATION
    hopeful = [
        t for t in trials if edges.winds(t.angles) and _concentration(t, edges) < 1.5 * limit
    ]
    for trial in sorted(hopeful, key=lambda trial: trial.energy)[:5]:
        smooth = _smoothed(trial, edges).unwound(known)
        survives = smooth.energy > _SURVIVING * trial.energy
        if survives and _concentration(smooth, edges) < limit and _is_broad(smooth, edges):
            # On a thin tube a vortex spreads its energy evenly, but its angle is no new factor.
            R = ranks(np.column_stack([loop.angles for loop in (*known, smooth)]))
            if strongest_tie(R, Kinds([ANGLE] * R.shape[1])) < _MOST_TIE:
                return smooth
    return None
