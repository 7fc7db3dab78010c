"""Some factors for some rows, and where they came from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from .._mapping.interpolator import Interpolator
from .._mapping.kinds import Kinds
from .._mapping.subspace_map import SubspaceMap
from .._statistics.ranks import coded, ranks
from .._util.types import Floats, Ints
from .frame import Frame, Viewing, positions

# Fitted rows that place another. More give smoother factors, and blur the edges.
INTERPOLATED = 12


class Origin(NamedTuple):
    viewing: Viewing
    method: str
    n_neighbors: int | None = None
    variant: str = ""

    def varied(self, variant: str) -> "Origin":
        return self._replace(variant=f"{self.variant} {variant}".strip())


@dataclass(frozen=True, eq=False)
class Candidate:
    ids: Ints
    factors: Floats
    kinds: Kinds
    origin: Origin
    subspaces: SubspaceMap | None = None  # If set, it and not interpolation places other rows.
    # Whether its proposer has a test that sees more than the score does, and it passed.
    is_proven: bool = False
    is_to_scale: bool = False  # Then distances between its rows do not space it anew.
    has_metric_of_steps: bool = False  # And not that of the data.
    start: "Candidate | None" = None  # Set if this one was forced to be independent.

    @cached_property
    def code(self) -> Floats:
        return coded(ranks(self.factors), self.kinds)

    def at(self, ids: Ints, frame: Frame) -> Floats:
        """The factors of any rows. The frame is of the view in which the others are placed."""
        places = positions(ids, self.ids)
        factors, others = self.factors[places], ids[places < 0]
        if len(others) == 0:
            return factors
        prepared, threads = frame.prepared, frame.prepared.pieces[0].threads
        if self.subspaces is not None:
            factors[places < 0] = self.subspaces.place(prepared.samples.take(others), threads)[0]
        else:
            known = Interpolator(prepared.working, self.ids, self.factors, self.kinds, INTERPOLATED)
            factors[places < 0] = known.place(prepared.working.rows(others), threads)[0]
        return factors


class Task(NamedTuple):
    """The work of one method in one view, which depends on no other's."""

    origin: Origin
    shape: tuple[int, int]  # The rows and the factors. The pool runs no task twice.
    run: Callable[[], Iterable[Candidate]]
