"""From rows to the connected neighbour graphs that are embedded."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._auto import settings
from .._auto.sampling import widest_neighborhood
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
from .._util.messages import Part, Setting
from .._util.types import Floats, Ints
from .options import FitOptions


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

    def leaves_all_open(self, options: FitOptions) -> bool:
        """Whether nothing that the user fixed ties the fit to one neighbour graph."""
        return options.method is None and options.chooses_k and not self.pieces[0].is_given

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
        widest = widest_neighborhood(len(graph))
        if (
            len(pieces) > 1
            and options.chooses_k
            and k < widest
            and len(graph) < settings.MOST_ROWS_JOINED
        ):
            graph, k = NeighborGraph.search(working, distinct.ids, widest, backend), widest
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
        many = settings.MANY_ROWS if neighbors is None else settings.MOST_ROWS_JOINED
        k = widest_neighborhood(n) if n < many else settings.NEIGHBORS_AMONG_MANY
        k = min(max(k, fewest + settings.SPARE_NEIGHBORS), n - 1)
        if neighbors is not None:
            given = check_neighbors(neighbors, len(distinct.first_equal))[1].shape[1]
            k = min(k, max(given, fewest))
    return check_neighbor_count(k, options.method, d, n)


class DisconnectedError(InputError):
    """The rows fall into pieces that are not to be fitted together."""


def refusal_of_pieces(prepared: Prepared, options: FitOptions) -> DisconnectedError:
    pieces = describe_pieces(prepared.pieces, prepared.distinct)
    return DisconnectedError(pieces, *_advice_on_pieces(options))


def _advice_on_pieces(options: FitOptions) -> tuple[Part, ...]:
    each = Setting("pieces", "each")
    if options.unmixes:
        align = Setting("pieces", "align")
        return " Use ", each, " to fit every piece alone, or ", align, " if they share factors."
    joined = " if they should be joined, or fit each piece alone, as Disentangler("
    return " Raise ", Setting("n_neighbors"), joined, each, ") does."
