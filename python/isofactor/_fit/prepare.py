"""From rows to the connected neighbour graphs that are embedded."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._graph.cleaning import Distinct, describe_pieces, split
from .._graph.given import check_neighbors, given_graph
from .._graph.methods import check_neighbor_count, fewest_neighbors
from .._graph.neighbor_graph import NeighborGraph
from .._mapping.draft import pack_if_cheap
from .._numerics.backend import Backend
from .._numerics.matrix import SampleMatrix
from .._numerics.packing import Packed
from .._numerics.projection import Projection, project_all
from .._util.checks import check_enough_rows
from .._util.errors import InputError
from .._util.messages import Setting
from .._util.types import Floats, Ints
from .options import FitOptions

# The largest k. Wider ones cost time, and make short cuts between folds.
_WIDEST = 50
# Of so many rows only samples are embedded, and lists of half that length suffice to clean them.
_MANY_ROWS = 18_000


@dataclass(frozen=True)
class Prepared:
    samples: SampleMatrix
    packed: Packed | None  # A private copy of them, if one was made.
    projection: Projection | None  # If set, the graphs are of projected rows.
    distinct: Distinct
    pieces: list[NeighborGraph]  # Largest first.
    outliers: Ints
    d: int  # The number of factors; if they are to be counted, the fewest.
    k: int

    @property
    def working(self) -> SampleMatrix:
        """The rows that the graphs are of."""
        return self.pieces[0].samples

    @property
    def fitted_ids(self) -> Ints:
        return np.concatenate([piece.ids for piece in self.pieces])


def prepare(
    samples: SampleMatrix,
    options: FitOptions,
    backend: Backend,
    neighbors: Any = None,
    off_axes: Floats | None = None,
) -> Prepared:
    """If the samples are a projection already, `off_axes` is what it left out of each."""
    threads, d = backend.threads, options.fewest_factors(samples.width)
    packed = pack_if_cheap(samples, threads) if _packs(options, off_axes, neighbors) else None
    working = samples if packed is None else packed.samples
    distinct = Distinct.among(working, threads)
    k = _neighborhood(options, d, distinct, neighbors)
    check_enough_rows(len(distinct.ids), d)

    projection, unprojected = None, working
    if options.chooses and off_axes is None:
        projected = project_all(samples, packed, distinct.ids, d, options.seed, threads)
        projection, working, off_axes = projected or (None, working, None)

    drop_twins = options.method is not None and options.method.is_hessian
    if neighbors is None:
        graph = NeighborGraph.search(working, distinct.ids, k, backend)
        pieces, outliers = split(graph, off_axes, drop_twins=drop_twins)
    else:
        graph = given_graph(unprojected, distinct, neighbors, k, backend)
        pieces, outliers = split(graph, drop_twins=drop_twins)
        pieces = [replace(piece, samples=working) for piece in pieces]
    return Prepared(samples, packed, projection, distinct, pieces, outliers, d, k)


def _packs(options: FitOptions, off_axes: Floats | None, neighbors: Any) -> bool:
    """A verdict counts columns, so it must see either all of them or their projection."""
    return not options.unmixes or (options.chooses and off_axes is None and neighbors is None)


def _neighborhood(options: FitOptions, d: int, distinct: Distinct, neighbors: Any) -> int:
    """The widest that the fit will need."""
    k, n, fewest = options.n_neighbors, len(distinct.ids), fewest_neighbors(options.method, d)
    if options.chooses_k:
        k = widest_neighborhood(n) if n < _MANY_ROWS or neighbors is not None else _WIDEST // 2
        k = min(max(k, fewest + fewest // 2), n - 1)
        if neighbors is not None:
            given = check_neighbors(neighbors, len(distinct.first_equal))[1].shape[1]
            k = min(k, max(given, fewest))
    return check_neighbor_count(k, options.method, d, n)


def widest_neighborhood(n: int) -> int:
    """The largest k that the automatic choice tries on n distinct rows."""
    return min(_WIDEST, n - 1, max(n // 4, 8))


class DisconnectedError(InputError):
    """The rows fall into pieces that are not to be fitted together."""

    @classmethod
    def between(cls, prepared: Prepared, options: FitOptions) -> "DisconnectedError":
        pieces = describe_pieces(prepared.pieces, prepared.distinct)
        each, align = Setting("pieces", "each"), Setting("pieces", "align")
        if options.unmixes:
            shared = " if they share factors."
            return cls(pieces, " Use ", each, " to fit every piece alone, or ", align, shared)
        joined = " if they should be joined, or fit each piece alone, as Disentangler("
        return cls(pieces, " Raise ", Setting("n_neighbors"), joined, each, ") does.")
