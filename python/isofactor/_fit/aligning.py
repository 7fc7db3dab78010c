"""The fit in one view under pieces="align": by groups if there are any, or else as usual."""

from dataclasses import dataclass, replace

import numpy as np

from .._auto import settings
from .._auto.groups.finding import find_groups
from .._auto.statistics.independence import dependence
from .._auto.statistics.ranks import ranks
from .._auto.verdict import VERDICTS
from .._numerics.matrix import SampleMatrix
from .._numerics.projection import MOST_AXES, find_projection
from .._util.beside import Beside
from .._util.types import Floats, Ints
from .._views.chain import ViewChain
from .attempt import Attempt, Job
from .choice import best_attempt
from .factors import find_factors
from .prepare import Prepared
from .publish import publish
from .result import Findings
from .sharing import PlainFit, Sharing


@dataclass(frozen=True)
class AligningJob(Job):
    def searched(self, attempt: Attempt) -> Attempt:
        prepared = attempt.prepared
        self.progress("looking for groups")
        points = self._points(prepared)
        groups = [piece.ids for piece in prepared.pieces]
        if not prepared.pieces[0].is_given:
            groups = find_groups(points, groups, prepared.outliers, self.options.seed, self.backend)
        if len(groups) == 1:
            return super().searched(attempt)

        aligned = self._aligned(attempt, points, groups)
        found = aligned.findings
        assert found is not None
        # Gaps that the graph reaches across are believed only if the fit bears them out.
        has_small_pieces = len(aligned.prepared.outliers) < len(prepared.outliers)
        if len(prepared.pieces) > 1 or has_small_pieces or found.verdict == "trusted":
            return aligned
        ordinary = super().searched(attempt)
        assert ordinary.findings is not None
        return aligned if _is_better(found, ordinary.findings) else ordinary

    def _points(self, prepared: Prepared) -> Floats:
        """Every row, dense and narrow."""
        working, threads = prepared.pieces[0].samples, self.backend.threads
        if working.is_sparse or (prepared.projection is None and working.width > MOST_AXES):
            ids, seed = prepared.distinct.ids, self.options.seed
            projection = find_projection(working, ids, prepared.d, seed, threads)
            assert projection is not None
            working = projection.apply(working, threads)[0]
        return np.asarray(working.values, np.float64)

    def _aligned(self, attempt: Attempt, points: Floats, groups: list[Ints]) -> Attempt:
        prepared = attempt.prepared
        self.progress(f"aligning {len(groups)} groups")
        sharing = Sharing(points, groups, self.options, self.backend.threads, self._plain_fit)
        k = settings.INTERPOLATED_NEIGHBORS if self.options.chooses else prepared.k
        findings = sharing.findings(prepared.pieces[0].samples, k)
        outliers = np.setdiff1d(prepared.outliers, np.concatenate(groups))
        return replace(attempt, prepared=replace(prepared, outliers=outliers), findings=findings)

    def _plain_fit(self, points: Floats, n_components: int | str) -> PlainFit:
        samples, threads = SampleMatrix.flat(points), self.backend.threads
        options = replace(
            self.options, n_components=n_components, pieces="raise", views=(), chooses_view=False
        )
        views, beside = ViewChain(samples.sample_shape), Beside(threads, options.seed)
        job = Job(samples, views, options, beside, self.backend, self.progress, None, None)
        best = best_attempt(job, job.searched(job.prepared_in("raw")))[0]
        assert best.findings is not None
        found = _published(best.prepared, best.findings, threads)
        d = len(found.kinds)
        is_split = best.findings.subspaces is not None and len(best.prepared.pieces) == 1
        if found.is_trusted or not is_split or d >= settings.SPLIT_FIRST or options.n_angles:
            return found
        # A doubtful split can leave two factors mixed, which no other group's would then match.
        ordinary = find_factors(best.prepared, options, d, self.progress)
        return min(found, _published(best.prepared, ordinary, threads), key=_dependence)


def _published(prepared: Prepared, found: Findings, threads: int) -> PlainFit:
    assert found.screen is not None
    factors = publish(prepared, found, None, threads)[0].coordinates
    return PlainFit(factors, found.interpolators[0].kinds, found.screen, found.attributes)


def _dependence(found: PlainFit) -> float:
    return dependence(ranks(found.factors), found.kinds)


def _is_better(aligned: Findings, ordinary: Findings) -> bool:
    """Groups are sparser than all rows and so raise more doubts, but a match bears them out."""
    ours, theirs = (VERDICTS.index(str(each.verdict)) for each in (aligned, ordinary))
    return ours < theirs or (aligned.is_shared and ordinary.verdict != "trusted")
