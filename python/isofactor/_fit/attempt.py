"""A fit of the rows in one view."""

from dataclasses import dataclass, replace
from typing import Any

from .._numerics.backend import Backend
from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .._util.progress import Progress
from .._util.types import Floats
from .._views.catalogue import ALTERNATIVES
from .._views.chain import ViewChain
from .._views.levelling import levelling
from .options import FitOptions
from .prepare import Prepared, prepare
from .result import Findings
from .strategy import best_findings


@dataclass(frozen=True)
class Attempt:
    view: str
    views: ViewChain
    notices: list[str]  # They reach the user only if this attempt is kept.
    prepared: Prepared
    findings: Findings | None = None  # None before the search, or if the rows are in pieces.


@dataclass(frozen=True)
class Job:
    """Rows that have passed through the named views, and all that a fit of them needs."""

    samples: SampleMatrix
    views: ViewChain
    options: FitOptions
    beside: Beside
    backend: Backend
    progress: Progress
    neighbors: Any
    off_axes: Floats | None

    def prepared_in(self, view: str) -> Attempt:
        beside, chosen = self.beside.silent(), [] if view == "raw" else [ALTERNATIVES[view]]
        views, viewed = self.views.extended(chosen, self.samples, beside)
        views, viewed = views.extended(levelling(viewed, beside), viewed, beside)
        self.progress("finding neighbours")
        prepared = prepare(viewed, self.options, self.backend, self.neighbors, self.off_axes)
        return Attempt(view, views, beside.notices, prepared)

    def searched(self, attempt: Attempt) -> Attempt:
        findings = best_findings(attempt.prepared, self.options, self.progress)
        return replace(attempt, findings=findings)
