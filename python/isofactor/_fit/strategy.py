"""Which fits are tried in one view: the ordinary one, independent subspaces, and peeling."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from .._auto import screening, settings
from .._auto.candidates.coarse import wide_graph
from .._auto.pieces import Separation, separation
from .._auto.request import Request
from .._auto.screening import Screen
from .._auto.solution import Solution
from .._auto.statistics.independence import dependence
from .._auto.statistics.ranks import ranks
from .._auto.subspaces.parts import Part
from .._auto.subspaces.peeling import peel
from .._auto.subspaces.recounting import count_above_noise
from .._auto.subspaces.signal import Signal
from .._auto.subspaces.sources import Sources
from .._auto.subspaces.splitting import Split, find_split, joined, screen_parts
from .._auto.verdict import reasons
from .._mapping.interpolator import Interpolator
from .._mapping.subspace_map import Subspace, SubspaceMap
from .._numerics.projection import MOST_AXES
from .._util.checks import MOST_COMPONENTS
from .._util.progress import Progress
from .._util.subsets import random_subset
from .._util.types import Ints
from .factors import find_factors, findings_of, local_count, request_for
from .options import FitOptions
from .prepare import Prepared
from .result import Findings
from .surplus import padded, strongest_remainder


def best_findings(prepared: Prepared, options: FitOptions, progress: Progress) -> Findings | None:
    """None if the rows are in pieces that are neither to be fitted alone nor a factor's levels."""
    return _Strategy(prepared, options, progress).choose()


class _Strategy:
    def __init__(self, prepared: Prepared, options: FitOptions, progress: Progress) -> None:
        self._prepared, self._options, self._progress = prepared, options, progress
        self._told = None if options.counts_factors else prepared.d
        self._backend = prepared.pieces[0].backend
        self._first: Findings | None = None
        self._fewer: Split | None = None  # A trusted split, if more factors were asked for.

    def choose(self) -> Findings | None:
        prepared, options, told = self._prepared, self._options, self._told
        may_split = (
            prepared.leaves_all_open(options)
            and len(prepared.fitted_ids) >= settings.FEWEST_SPLIT_ROWS
        )
        if len(prepared.pieces) > 1 and options.pieces == "raise":
            return self._across_levels() if may_split else None
        if not may_split or len(prepared.pieces) > 1:
            return self._ordinary(told or self._local_count)

        if not self._seems_many and not self._is_shapeless:
            first = self._first = self._ordinary(told or self._local_count)
            if told and self._is_trusted and not _may_be_a_coil(first):
                return first
        if told is None and self._signal.is_flat and not self._sources.groups:
            return self._noise()
        if self._is_worth_splitting() and (split := self._split()) and self._is_better(split):
            return self._of_split(split)
        return self._linear() if self._is_shapeless else self._peeled_or_ordinary()

    def _ordinary(self, d: int) -> Findings:
        return find_factors(self._prepared, self._options, d, self._progress)

    @cached_property
    def _local_count(self) -> int:
        self._progress("counting the factors")
        return local_count(self._prepared, self._options)

    @cached_property
    def _seems_many(self) -> bool:
        """Where neighbours are hardly nearer than any other row, their count means nothing."""
        if self._told is not None:
            return self._told >= settings.SPLIT_FIRST
        return self._is_sparse or self._local_count >= settings.SPLIT_FIRST

    @cached_property
    def _is_sparse(self) -> bool:
        return self._prepared.pieces[0].spacing() > settings.SPARSE_NEIGHBORS

    @cached_property
    def _is_shapeless(self) -> bool:
        """Whether the rows are a linear mixture of many independent sources, as noise is. Then
        there is nothing for a neighbour graph to unroll, and the search is at its slowest."""
        if not self._is_sparse or self._options.n_angles:
            return False
        would_show = len(self._ids) >= settings.ROWS_TO_SEE_BENDS or self._signal.is_flat
        return would_show and all(len(group) == 1 for group in self._sources.groups)

    def _linear(self) -> Findings:
        prepared = self._prepared
        found = find_factors(prepared, self._options, prepared.d, self._progress, is_linear=True)
        return replace(found, is_shapeless=True)

    @property
    def _is_trusted(self) -> bool:
        return self._first is not None and self._first.verdict == "trusted"

    @cached_property
    def _ids(self) -> Ints:
        """The rows that subspaces are learned on."""
        fitted = np.sort(self._prepared.fitted_ids)
        return np.sort(fitted[random_subset(len(fitted), settings.SPLIT_ROWS, self._options.seed)])

    @cached_property
    def _signal(self) -> Signal:
        self._progress("looking for independent subspaces")
        known = self._prepared.projection
        is_too_narrow = known is None or (self._seems_many and known.axes.shape[1] >= MOST_AXES)
        span = None if known is None or is_too_narrow else known.axes
        most = settings.AXES_BESIDE_A_TRUSTED_FIT if self._is_trusted else settings.SIGNAL_AXES
        return Signal.of(
            self._prepared.samples, self._ids, span, most, self._options.seed, self._backend.threads
        )

    @cached_property
    def _sources(self) -> Sources:
        return Sources.of(self._signal, self._options.seed, self._backend.threads)

    @cached_property
    def _request(self) -> Request:
        return request_for(1, self._prepared, self._options, self._progress)

    def _split(self) -> Split | None:
        split = find_split(self._signal, self._sources, self._told, self._request, self._backend)
        if split is not None and len(split.kinds) < (self._told or 0):
            self._fewer = split if split.screen.verdict == "trusted" else None
            return None
        return split

    def _across_levels(self) -> Findings | None:
        points = self._signal.scores[
            random_subset(len(self._ids), settings.RACE_ROWS, self._options.seed)
        ]
        points = np.unique(points, axis=0)
        if len(points) < settings.FEWEST_POINTS or separation(
            wide_graph(points, self._backend)
        ) in (Separation.WIDE, Separation.CLUMPS):
            return None
        split = self._split()
        # Alone, the levels would be a cluster label passed off as a factor.
        return self._of_split(split) if split is not None and split.is_clear else None

    def _is_worth_splitting(self) -> bool:
        first = self._first
        if first is None or not self._is_trusted or _may_be_a_coil(first):
            return True
        return self._sources.has_a_group_beyond(
            first.factors_of(self._ids), first.interpolators[0].kinds
        )

    def _is_better(self, split: Split) -> bool:
        if self._first is None:
            return True
        kinds, is_trusted = (
            self._first.interpolators[0].kinds,
            split.screen.verdict == "trusted",
        )
        if len(split.kinds) != len(kinds):
            return len(split.kinds) > len(kinds) or not self._is_trusted
        if self._is_trusted:
            return is_trusted and split.kinds.n_angles < kinds.n_angles
        return split.is_clear

    def _peeled_or_ordinary(self) -> Findings:
        told, first = self._told, self._first
        if told is None and not self._is_trusted and self._local_count > 1:
            fewer = count_above_noise(
                self._signal, self._sources, self._options.seed, self._backend
            )
            if fewer is not None and self._prepared.d <= fewer < self._local_count:
                first = self._ordinary(fewer)
        first = first or self._ordinary(told or self._local_count)
        if told is None:
            return self._peeled(first, MOST_COMPONENTS) or first
        if first.verdict == "trusted":
            return first
        sound = None
        if first.verdict == "failed" and self._local_count < told:
            sound = self._ordinary(self._local_count)
            peeled = self._peeled(sound, told)
            if peeled is not None and len(peeled.interpolators[0].kinds) == told:
                return peeled
        if self._fewer is not None and (first.verdict == "failed" or self._seems_many):
            return self._padded_split(self._fewer, told)
        return padded(sound, first) if sound and sound.verdict == "trusted" else first

    def _padded_split(self, split: Split, told: int) -> Findings:
        parts = list(split.parts)
        for _ in range(told - len(split.kinds)):
            parts.append(strongest_remainder(self._signal, parts))
        found = self._findings(parts, "subspaces", split.screen)
        return found.marked(spare=tuple(range(len(split.kinds), told)))

    def _peeled(self, strong: Findings, most: int) -> Findings | None:
        """The ordinary fit's factors, and any weaker ones until only noise is left."""
        signal, factors, kinds = (
            self._signal,
            strong.factors_of(self._ids),
            strong.interpolators[0].kinds,
        )
        known = Interpolator.over(signal.scores, factors, kinds, settings.INTERPOLATED_NEIGHBORS)
        whole = np.eye(signal.scores.shape[1])
        # They are in order already, and all longer than a weak one.
        extents = signal.spreads.sum() * np.arange(len(kinds), 0, -1)
        explained = signal.share_explained(factors, kinds, signal.scores)
        parts = [
            Part(
                Subspace(whole, whole, known),
                signal.scores,
                factors,
                extents,
                strong.screen,
                explained,
            )
        ]
        while len(joined(parts)[1]) < most and (
            weak := peel(signal, *joined(parts), self._request, self._backend)
        ):
            parts.append(weak)
            # Projecting rows on the model leaves products of this factor with the stronger ones.
            if weak.subspace.stronger and weak.subspace.stronger.steps:
                break
        factors, kinds = joined(parts)
        if len(parts) == 1 or self._options.n_angles not in (None, kinds.n_angles):
            return None
        screen = screen_parts(parts, dependence(ranks(factors), kinds))
        if self._told is not None:
            weak_ones = tuple(range(count := len(parts[0].kinds), len(kinds)))
            doubt = reasons.Doubt(reasons.PEELED_AFTER_FAILURE, weak_ones)
            screen = replace(screen.doubted(doubt), count=count)
        return self._findings(parts, "peeling", screen)

    def _noise(self) -> Findings:
        line = Part.spanned(
            self._signal, np.eye(self._signal.scores.shape[1], 1) / self._signal.spreads[0]
        )
        return replace(
            self._findings([line], "pca", screening.of_noise(len(self._ids))), is_noise=True
        )

    def _of_split(self, split: Split) -> Findings:
        is_linear = all(part.subspace.interpolator is None for part in split.parts)
        screen, unsplit = split.screen, self._first and self._first.screen
        if unsplit and not is_linear and unsplit.measurements["n_factors"] == len(split.kinds):
            # A sheet of Gaussian factors splits along whichever direction it happens to bend in.
            screen = screen.doubted() if unsplit.is_round else screen
        return self._findings(split.parts, "ica" if is_linear else "subspaces", screen)

    def _findings(self, parts: list[Part], method: str, screen: Screen) -> Findings:
        prepared, ids = self._prepared, self._prepared.fitted_ids
        extents, subspaces = (
            np.hstack([part.extents for part in parts]),
            [part.subspace for part in parts],
        )
        row_map, factors = SubspaceMap.of(
            self._signal.projection,
            subspaces,
            extents,
            prepared.samples,
            ids,
            self._backend.threads,
        )
        [kinds] = row_map.kinds
        own = {
            "method": method,
            "n_neighbors": None,
            "variant": "",
            "score": None,
            "loops": kinds.n_angles,
        }
        tried = [own, *(self._first.attributes["candidates"] if self._first else [])]
        solution = Solution(factors, kinds, extents[row_map.order], method, None, screen, tried)
        return replace(findings_of(prepared, [ids], [solution], self._options), subspaces=row_map)


def _may_be_a_coil(findings: Findings) -> bool:
    """Among several factors, neighbours reach across the turns of a coil and close it."""
    kinds = findings.interpolators[0].kinds
    return len(kinds) > 1 and kinds.n_angles > 0
