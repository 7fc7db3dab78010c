"""What the views share that read a row's neighbours in time."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..._numerics.matrix import SampleMatrix
from ..._util import _core
from ..._util.beside import Beside
from ..._util.errors import InputError
from ..._util.messages import Setting
from ..._util.timeline import Timeline
from ..._util.times import GAP
from ..._util.types import Floats
from ..view import FittedView, Shape


@dataclass(frozen=True, eq=False)
class TimeFilter(FittedView):
    """The one kind of view that does not map each row by itself: a block needs its surroundings."""

    step: float  # The training rows' usual one, which also says what a gap is.
    centre: Annotated[Floats, "float64 w"]
    radius: float  # Rows further out are mixed only with each other, so that a glitch stays one.
    # What is filtered are the scores on these, or with none the columns themselves.
    axes: Annotated[Floats, "float64 wK"]

    @property
    @abstractmethod
    def reach(self) -> float:
        """How far in time a row looks."""

    @abstractmethod
    def filtered(self, values: Floats, line: Timeline, threads: int) -> Floats:
        """Rows in the order of `line`."""

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        axes = self.axes if self.axes.shape[1] else np.zeros((X.width, 1))
        scores, squares = _core.project(X.rows(None), self.centre, axes, beside.threads)
        result = np.empty((len(X), *self.output_shape(X.sample_shape)))
        for is_wild in (False, True):
            if len(rows := np.flatnonzero((squares > self.radius**2) == is_wild)):
                line = Timeline.of(beside.take(rows), self.step)
                rows = rows[line.rows]
                values = scores[rows] if axes is self.axes else X.dense_copy(rows)
                result[rows] = self.filtered(values, line, beside.threads)
        return SampleMatrix.flat(result)

    def check(self, beside: Beside) -> None:
        """Of a later recording."""
        name = Setting("time")
        if beside.times is None:
            needs = "The model mixes each row with its neighbours in time, so it needs "
            raise InputError(needs, name, " for new rows too.")
        line = Timeline.of(beside)
        ratio = line.step / self.step
        if len(line) == 1 or ratio > GAP:
            beside.notices.append(
                "The rows have no neighbours as close in time as those of the fit had, so their "
                "factors are rough. Give a whole recording, with times in the same unit."
            )
        elif ratio < 1 / GAP:
            raise InputError(
                name,
                f" has steps {1 / ratio:,.0f} times shorter than in the fit. Give it in the same "
                "unit, or if it is, keep fewer of the rows.",
            )

    def is_sound(self, shape: Shape) -> bool:
        return self.step > 0 and self.radius >= 0 and 0 < self.reach < np.inf
