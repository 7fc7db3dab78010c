"""Candidates from several views, measured against the same targets on one sample of the rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._graph.neighbor_graph import NeighborGraph
from .._numerics.backend import Backend
from .._numerics.matrix import SampleMatrix
from .._numerics.principal import Centred
from .._numerics.projection import signal_rank
from .._util.beside import Beside
from .._util.subsets import random_subset
from .._util.tasks import in_order
from .._util.types import Floats, Ints
from .._views.catalogue import ALTERNATIVES
from .._views.chain import ViewChain
from .._views.images import Transport
from .._views.levelling import levelling
from . import settings
from .candidates.coarse import Proposal, wide_graph
from .statistics.independence import dependence
from .statistics.merit import merit, targets_of
from .statistics.ranks import ranks


@dataclass(frozen=True, eq=False)
class Entrant:
    view: str
    found: Proposal  # For the rows of the race.
    merit: float
    is_searched: bool  # Whether the full search found it, and not a coarse candidate.

    @property
    def d(self) -> int:
        return len(self.found.kinds)

    def beats(self, holder: "Entrant", margin: float) -> bool:
        extra = self.d - holder.d
        margin *= extra >= 0  # The fit with fewer factors is the simpler one.
        return self.merit - settings.FACTOR_PRICE * extra > (1 + margin) * holder.merit


class Race:
    def __init__(
        self,
        X: SampleMatrix,
        ids: Ints,
        views: list[str],
        fewest: int,
        beside: Beside,
        backend: Backend,
    ) -> None:
        """`ids` are the rows to race on, and `fewest` the components that each view must keep."""
        self.ids, self.entrants = ids, list[Entrant]()
        self.graphs: dict[str, NeighborGraph] = {}
        self._targets: list[Floats] = []
        whole, beside = X.take(ids), beside.silent().take(ids)
        some = _some_columns(whole, beside.seed)
        self.at_once = backend.threads if backend.is_on_host else 1
        single, beside = backend.on_one_thread(), replace(beside, threads=1)

        def seen_in(name: str) -> tuple[NeighborGraph, Floats] | None:
            part = whole if name == Transport.name else some
            steps = (*([ALTERNATIVES[name]] if name != "raw" else []), *levelling(part, beside))
            viewed = ViewChain(part.sample_shape).extended(steps, part, beside)[1]
            scores, kept = _components(viewed, fewest, beside)
            # A view that makes rows equal, as ranks or norms can, has lost what tells them apart.
            if name != "raw" and not _keeps_rows_apart(scores[:, :kept]):
                return None
            return replace(wide_graph(scores[:, :kept], single), backend=backend), targets_of(
                scores
            )

        found = in_order([partial(seen_in, name) for name in views], self.at_once)
        for seen, name in zip(found, views, strict=True):
            if seen is not None:
                self.graphs[name] = seen[0]
                self._targets.append(seen[1])

    @property
    def full_merit(self) -> float:
        return float(np.mean([own.shape[1] for own in self._targets]))

    def enter(self, view: str, proposals: Iterable[Proposal], *, is_searched: bool = False) -> None:
        self.entrants += self.measured(view, proposals, is_searched=is_searched)

    def measured(
        self, view: str, proposals: Iterable[Proposal], *, is_searched: bool = False
    ) -> list[Entrant]:
        return [
            Entrant(view, found, merit(found.factors, found.kinds, self._targets), is_searched)
            for found in proposals
        ]

    def shared_neighbors(self, view: str) -> float:
        """The share of a row's neighbours in this view that are also its raw neighbours."""
        own, raw = self.graphs[view].indices, self.graphs["raw"].indices
        return float((own[:, :, None] == raw[:, None]).any(axis=2).mean())

    def leader(self, view: str | None = None) -> Entrant:
        return _best(each for each in self.entrants if view in (None, each.view))

    def challenger(self) -> str | None:
        """The view that is well ahead of the raw one, if any."""
        raw, *others = map(self.leader, self.graphs)
        ahead = next(
            each for each in (*others, raw) if not self.leader().beats(each, settings.VIEW_TIE)
        )
        return ahead.view if ahead is not raw and ahead.beats(raw, settings.VIEW_MARGIN) else None

    def champion(self, view: str, *, allows_coarse: bool) -> Entrant:
        """The best of one view. In a near tie the search holds its place, or else PCA does."""
        own = [each for each in self.entrants if each.view == view]
        searched = [each for each in own if each.is_searched]
        holder = _best(searched or [each for each in own if each.found.method == "pca"])
        if not allows_coarse:
            return holder

        def standing(each: Entrant) -> float:
            """The search has weighed independence, so its rivals must have that too."""
            if not searched:
                return each.merit
            squared = dependence(ranks(each.found.factors), each.found.kinds) ** 2
            return each.merit * np.exp(-settings.MERIT_DEPENDENCE_WEIGHT * squared)

        top = max(own, key=standing)
        return top if standing(top) > (1 + settings.COARSE_MARGIN) * standing(holder) else holder


def _best(entrants: Iterable[Entrant]) -> Entrant:
    return max(entrants, key=lambda each: each.merit - settings.FACTOR_PRICE * each.d)


def _some_columns(X: SampleMatrix, seed: int) -> SampleMatrix:
    if X.is_sparse:
        return X
    varying = np.flatnonzero(np.ptp(X.values, axis=0) > 0)
    most = settings.RACE_CELLS // len(X)
    if X.width > most:
        X = replace(
            X, values=X.values.take(np.sort(varying[random_subset(len(varying), most, seed)]), 1)
        )
    return SampleMatrix.flat(X.values)


def _components(X: SampleMatrix, fewest: int, beside: Beside) -> tuple[Floats, int]:
    """The rows' leading principal components, and how many of them to embed."""
    centred = Centred(X, threads=beside.threads)
    count = min(max(settings.RACE_AXES, fewest), X.width, len(X) - 1)
    scores, squared_norms = centred.project(
        centred.principal_axes(count, beside.seed, settings.RACE_ITERATIONS)
    )
    energies = (scores**2).sum(axis=0)
    signal = signal_rank(energies, squared_norms.sum(), len(X), X.width)
    kept = (
        max(signal, fewest) + settings.RACE_SPARE_AXES
        if X.width >= settings.NARROWEST_CUT
        else count
    )
    return scores[:, : max(int((energies > 1e-12 * energies[0]).sum()), fewest)], kept


def _keeps_rows_apart(scores: Floats) -> bool:
    rounded = np.round(scores[:, :3] / (1e-6 * np.abs(scores).max() or 1))
    return 2 * len(np.unique(rounded, axis=0)) > len(scores)
