"""What a fit gives back."""

from dataclasses import dataclass, field
from typing import Any

from .._mapping.draft import Draft, RowMap
from .._mapping.fitted_map import Placement
from .._mapping.interpolator import Interpolator
from .._mapping.subspace_map import SubspaceMap
from .._verdict import Diagnostics
from .._verdict.confidence import Evidence
from .._verdict.reasons import Cause, Reason
from .._views.chain import ViewChain
from .answer import Rivals
from .frame import Frame


@dataclass(frozen=True)
class ViewChoice:
    """What stands for "auto" at the end of the views."""

    view: str = "raw"
    reason: str = ""


@dataclass(frozen=True)
class Findings:
    """The factors of each piece's fitted points, and how they came about."""

    frame: Frame
    interpolators: list[Interpolator]
    attributes: dict[str, Any]  # Such as the winning "method".
    # Of each fit, by the pieces that it was of. An embedding alone has none.
    evidence: dict[tuple[int, ...], Evidence] = field(default_factory=dict)
    view_reason: str = ""
    subspaces: SubspaceMap | None = None  # If set, it and not the interpolator places other rows.
    is_aligned: bool = False  # Whether the pieces have one set of factors, on one scale.
    n_joined: int = 1  # The pieces of the graph that were fitted as one.
    rivals: Rivals | None = None  # Groups that lie apart have none.

    @property
    def is_settled(self) -> bool:
        return all(own.is_settled for own in self.evidence.values())

    @property
    def confidence(self) -> float:
        """Of the worst piece by itself, whether or not the others share its factors."""
        shared, each = Cause(Reason.UNSHARED), self.evidence.values()
        return min(own.doubted(shared, range(len(own.errors)), 0).confidence.mean() for own in each)

    def is_better_than(self, other: "Findings") -> bool:
        return self.is_settled or self.confidence > other.confidence


@dataclass(frozen=True)
class FitResult:
    views: ViewChain
    placement: Placement  # Of every row.
    map: Draft | RowMap  # From the last view's rows to factors, and back.
    attributes: dict[str, Any]
    choice: ViewChoice
    diagnostics: Diagnostics | None  # An embedding alone has none.
    rivals: Rivals | None = None
