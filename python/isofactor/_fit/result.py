"""What a fit gives back."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._auto.screening import Screen
from .._auto.verdict import Diagnostics
from .._auto.verdict.reasons import Doubt
from .._mapping.draft import Draft, RowMap
from .._mapping.fitted_map import Placement
from .._mapping.interpolator import Interpolator
from .._mapping.subspace_map import SubspaceMap
from .._util.types import Floats, Ints
from .._views.chain import ViewChain


@dataclass(frozen=True)
class Subject:
    """Factors that get a verdict together: a piece's, or those of groups fitted as one."""

    known: Interpolator
    screen: Screen
    pieces: tuple[int, ...] = ()
    are_rows: bool = True  # Whether its points are rows of the input, and not overlaid groups.
    spare: tuple[int, ...] = ()  # Factors that only make up the number that was asked for.
    is_ordered: bool = False  # Whether rows are alike for being close in time.
    step_dependence: float | None = None  # Set if the steps in time gave the metric.


@dataclass(frozen=True)
class Findings:
    """The factors of each piece's fitted points, and how they came about."""

    interpolators: list[Interpolator]
    screen: Screen | None = None  # An embedding alone has none.
    attributes: dict[str, Any] = field(default_factory=dict)  # Such as the winning "method".
    subspaces: SubspaceMap | None = None  # If set, it and not the interpolator places other rows.
    is_noise: bool = False
    is_shapeless: bool = False  # Whether the rows fill many directions and bend in none.
    is_aligned: bool = False  # Whether the pieces have one set of factors, on one scale.
    is_shared: bool = False  # Whether the data bear that out.
    subjects: list[Subject] = field(default_factory=list)
    unshared: list[Doubt] = field(default_factory=list)  # Of aligned groups.

    def marked(self, **marks: Any) -> "Findings":
        return replace(self, subjects=[replace(own, **marks) for own in self.subjects])

    @property
    def verdict(self) -> str | None:
        return None if self.screen is None else self.screen.verdict

    def factors_of(self, ids: Ints) -> Floats:
        """Of rows that were fitted, in any piece."""
        known = np.concatenate([piece.ids for piece in self.interpolators])
        order = np.argsort(known)
        places = order[np.searchsorted(known, ids, sorter=order)]
        return np.vstack([piece.coordinates for piece in self.interpolators])[places]

    def has_angles(self, declared: int | None) -> bool:
        return all(declared in (None, piece.kinds.n_angles) for piece in self.interpolators)


@dataclass(frozen=True)
class ViewChoice:
    """What stands for "auto" at the end of the views."""

    view: str = "raw"
    reason: str = ""


@dataclass(frozen=True)
class FitResult:
    views: ViewChain
    placement: Placement  # Of every row.
    map: Draft | RowMap  # From the last view's rows to factors, and back.
    findings: Findings
    choice: ViewChoice
    diagnostics: Diagnostics | None  # An embedding alone has none.
