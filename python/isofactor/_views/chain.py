"""The views of one model, in the order in which rows pass through them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, TypeVar

import numpy as np

from .._numerics.matrix import SampleMatrix, as_matrix, check_values
from .._util.beside import Beside
from .._util.types import Floats
from .batches import Levels
from .counts import Log1p, narrowed
from .entries import entries_of
from .gaps import Fill
from .time import TimeFilter
from .view import FittedView, Shape, View

_View = TypeVar("_View", bound=FittedView)


@dataclass(frozen=True)
class ViewChain:
    input_shape: Shape
    views: tuple[FittedView, ...] = ()

    @property
    def output_shape(self) -> Shape:
        shape = self.input_shape
        for view in self.views:
            shape = view.output_shape(shape)
        return shape

    @property
    def undoable(self) -> "ViewChain":
        """The views before the first that has no inverse."""
        return self.leading(lambda view: view.can_undo)

    @property
    def can_undo(self) -> bool:
        return all(view.can_undo for view in self.views)

    @property
    def time_filter(self) -> TimeFilter | None:
        return next((view for view in self.views if isinstance(view, TimeFilter)), None)

    @property
    def levels(self) -> list[Levels]:
        """One for each variable of batches."""
        return [view for view in self.views if isinstance(view, Levels)]

    @property
    def numeric(self) -> tuple["ViewChain", "ViewChain"]:
        """Cut where the rows are first floats with no gaps."""
        return self.cut(sum(view.takes_gaps or view.takes_integers for view in self.views[:1]))

    def cut(self, count: int) -> tuple["ViewChain", "ViewChain"]:
        """The first so many views, and the rest."""
        first = replace(self, views=self.views[:count])
        return first, ViewChain(first.output_shape, self.views[count:])

    def extended(
        self, views: Iterable[View], X: SampleMatrix, beside: Beside
    ) -> tuple["ViewChain", SampleMatrix]:
        """Fits further views to rows that have passed through these, and passes the rows on."""
        chain = self
        for view in views:
            if (fitted := view.fit(X, beside)) is not None:
                chain, X = replace(chain, views=(*chain.views, fitted)), _applied(fitted, X, beside)
                if not isinstance(fitted, Fill):  # The columns are no longer those that were named.
                    beside = replace(beside, columns=None)
        return chain, X

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        X = replace(X, sample_shape=self.input_shape)
        for view in self.views:
            X = _applied(view, X, beside)
        return X

    def readings(self, at: int, X: SampleMatrix, beside: Beside) -> Iterator[list[SampleMatrix]]:
        """The viewed rows, beside each other reading that the view at this place has of them."""
        viewed, rest = None, self.cut(at + 1)[1]
        for reading in self.views[at].readings(self.cut(at)[0].apply(X, beside), beside):
            viewed = viewed or self.apply(X, beside)
            yield [viewed, rest.apply(reading, beside)]

    def adapted(self, X: SampleMatrix, beside: Beside) -> "ViewChain":
        """With levels for any batches among these rows that the fit did not see."""
        chain = self.leading(lambda view: not isinstance(view, Levels))
        viewed = chain.apply(X, beside.silent())
        for levels in self.levels:
            chain = replace(chain, views=(*chain.views, levels.adapted(viewed, beside)))
            viewed = chain.views[-1].apply(viewed, beside)
        return chain

    def originals(self, X: SampleMatrix, beside: Beside) -> SampleMatrix | None:
        """The rows that an inverse map must mix, unless those of the last view will do."""
        if self.can_undo:
            return None
        if takes_gaps(self.views) and not self.undoable.views and np.isnan(entries_of(X)).any():
            # The user's transformer filled its own copy.
            return Fill.fit(X, beside).apply(X, beside)
        return self.undoable.apply(X, beside)

    def step(self, values: Any, beside: Beside) -> Any:
        """`apply` from one array to another, as a step on blocks."""
        return self.apply(read_for(self.views, values, beside.threads), beside).shaped

    def undo(self, rows: Floats) -> Floats:
        """Samples, from flat rows as `undoable` gives them."""
        for view in reversed(self.undoable.views):
            rows = view.undo(rows)
        return rows.reshape(-1, *self.input_shape)

    def leading(self, holds: Callable[[FittedView], bool]) -> "ViewChain":
        return replace(self, views=tuple(takewhile(holds, self.views)))

    def find(self, kind: type[_View]) -> _View | None:
        return next((view for view in self.views if isinstance(view, kind)), None)


def takes_gaps(views: Sequence[object]) -> bool:
    return bool(views) and getattr(views[0], "takes_gaps", False)


def read_for(views: Sequence[object], X: Any, threads: int, fewest_rows: int = 1) -> SampleMatrix:
    """The user's array as the first of these views takes it, whether they are fitted or not."""
    kinds = [view if isinstance(view, type) else type(view) for view in views]
    if any(issubclass(kind, Log1p) for kind in kinds):
        X = narrowed(X)
    if views and getattr(views[0], "takes_integers", False) and _are_whole_images(X, fewest_rows):
        return SampleMatrix(np.asarray(X).reshape(len(X), -1), X.shape[1:])
    return as_matrix(X, threads, fewest_rows=fewest_rows, unchecked=takes_gaps(views))


def _are_whole_images(X: Any, fewest_rows: int) -> bool:
    """Integers have no faults to find, so the checks need not widen them."""
    is_plain = isinstance(X, np.ndarray) and not np.ma.is_masked(X) and X.dtype.kind in "iu"
    return is_plain and X.ndim > 2 and X.size > 0 and len(X) >= fewest_rows


def _applied(view: FittedView, X: SampleMatrix, beside: Beside) -> SampleMatrix:
    viewed = view.apply(X, beside)
    check_values(viewed, beside.threads)
    return viewed
