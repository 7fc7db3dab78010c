"""What is to be fitted: the rows after their named views, and the ways left to look at them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._numerics.backend import Backend
from .._numerics.matrix import SampleMatrix
from .._util.beside import Batches, Beside
from .._util.errors import InputError
from .._util.messages import Setting
from .._util.timeline import Timeline
from .._util.types import Floats, Ints
from .._views.alternatives import alternatives_for
from .._views.angles import has_wrapping_angles
from .._views.catalogue import ALTERNATIVES
from .._views.chain import ViewChain
from .._views.entries import entries_of
from .._views.levelling import levelling
from .._views.time import Lags, Smoothed
from .._views.time.directions import Directions
from .._views.view import View
from .frame import Frame, Viewing
from .options import FitOptions
from .prepare import prepare

# Larger counts have so little noise for their size that no root is needed before smoothing them.
_SMALL_COUNT = 10
# A true factor also says what comes before and after a row, so many steps away. Noise does not.
_SPANS = (2, 8)


@dataclass(frozen=True)
class Problem:
    samples: SampleMatrix
    views: ViewChain  # Those that the samples have passed through.
    options: FitOptions
    beside: Beside
    backend: Backend
    neighbors: Any = None
    off_axes: Floats | None = None  # If the samples are a projection, what it left out of each.
    _frames: dict[Viewing, Frame] = field(default_factory=dict, init=False)

    def viewed(self) -> "Problem":
        """The same, after the views and lags that were asked for."""
        options, beside = self.options, self.beside
        if options.lags != 0 and self.neighbors is not None:
            why = " changes which rows are neighbours, so it cannot go with "
            raise InputError(Setting("lags"), why, Setting("neighbors"), ".")
        views, samples = self.views.extended(options.views, self.samples, beside)
        if options.lags != 0:
            views, samples = views.extended([Lags(options.lags)], samples, beside)
        if views.time_filter is not None:
            options = replace(options, chooses_view=False, filters=False)
        return replace(self, samples=samples, views=views, options=options)

    def like(
        self,
        samples: SampleMatrix,
        batches: Batches | None = None,
        neighbors: Any = None,
        **settings: Any,
    ) -> "Problem":
        """A problem within this one, of other rows and with no times."""
        beside = Beside(self.backend.threads, self.options.seed, batches=batches)
        options, views = replace(self.options, **settings), ViewChain(samples.sample_shape)
        return Problem(samples, views, options, beside, self.backend, neighbors)

    @property
    def is_free(self) -> bool:
        """Whether nothing that the user fixed ties the fit to one method or one graph."""
        return self.options.is_free and self.neighbors is None

    @cached_property
    def line(self) -> Timeline | None:
        """None also if the order in time says nothing."""
        if self.beside.times is None:
            return None
        is_lagged = self.views.time_filter is not None
        return Timeline.of(self.beside) if is_lagged or self._directions.n_slow else None

    @cached_property
    def home(self) -> Frame:
        """The view that is tried first."""
        first = self.frame(Viewing() if self._smoothed is None else self._smoothed[0])
        is_cut = len(first.prepared.pieces) > 1 and self.options.chooses_view
        # Angles that wrap cut the data where nothing parts them.
        return (
            self.frame(Viewing("angles")) if is_cut and has_wrapping_angles(self.samples) else first
        )

    @cached_property
    def viewings(self) -> list[Viewing]:
        if not self.options.chooses:
            return [self.home.viewing]
        found = [self.home.viewing, Viewing()]
        if self.options.chooses_view:
            names = alternatives_for(self.samples, self.home.prepared.d)
            found += [Viewing(name) for name in names]
            if (smoothing := self.home.views.find(Smoothed)) and found[0] == Viewing("raw", True):
                names = alternatives_for(self.before(found[0])[1], self.home.prepared.d)
                found += [Viewing(name, True) for name in names if smoothing.keeps_columns]
        found += [
            Viewing(span=span)
            for span in _SPANS
            if self.line and len(set(found)) + self.is_free > 1
        ]
        return list(dict.fromkeys(found))

    def before(self, viewing: Viewing) -> tuple[ViewChain, SampleMatrix, list[View]]:
        """The views and rows that a viewing starts from, and what it adds but for levelling."""
        steps = [] if viewing.name == "raw" else [ALTERNATIVES[viewing.name]]
        if not viewing.is_smoothed:
            return self.views, self.samples, steps
        assert self._smoothed is not None
        own, views, samples = self._smoothed
        return views, samples, [] if viewing == own else steps

    def frame(self, viewing: Viewing) -> Frame:
        if viewing not in self._frames:
            beside, (views, samples, steps) = self.beside.silent(), self.before(viewing)
            views, samples = views.extended(steps, samples, beside)
            views, samples = views.extended(levelling(samples, beside), samples, beside)
            beside.progress("finding neighbours")
            prepared = prepare(samples, self.options, self.backend, self.neighbors, self.off_axes)
            self._frames[viewing] = Frame(viewing, views, beside.notices, prepared, self.options)
        return self._frames[viewing]

    def successive(self, ids: Ints) -> Ints | None:
        """Pairs of places among these rows: the half of those that are closest in time."""
        if self.line is None:
            return None
        order = np.argsort(self.line.places[ids])
        places = self.line.places[ids[order]]
        gaps = np.where(np.diff(self.line.runs[places]) == 0, np.diff(places), np.inf)
        close = np.lexsort((order[:-1], gaps))[: np.isfinite(gaps).sum() // 2]
        return np.column_stack([order[close], order[close + 1]]) if len(close) > 1 else None

    @cached_property
    def _directions(self) -> Directions:
        self.beside.progress("looking at the order in time")
        return Directions.of(self.samples, Timeline.of(self.beside), self.beside)

    @cached_property
    def _smoothed(self) -> tuple[Viewing, ViewChain, SampleMatrix] | None:
        """None if there is no white noise to remove."""
        options, beside = self.options, self.beside
        if not options.filters or self.neighbors is not None or self.line is None:
            return None
        found, views, samples = self._directions, self.views, self.samples
        are_counts = _are_small_counts(samples.take(found.line.rows))
        name = "sqrt" if are_counts and options.chooses_view else "raw"
        if name != "raw":
            views, samples = views.extended([ALTERNATIVES[name]], samples, beside.silent())
            found = Directions.of(samples, self.line, beside)
        fewest = options.fewest_factors(samples.width) + (options.n_angles or 0)
        if (view := Smoothed.of(found, fewest, are_counts, beside.threads)) is None:
            return None
        beside.progress("smoothing in time")
        views = replace(views, views=(*views.views, view))
        return Viewing(name, True), views, view.apply(samples, beside)


def _are_small_counts(samples: SampleMatrix) -> bool:
    """The whole numbers of an image are none, however dark it is."""
    some = entries_of(samples)
    are_whole = len(samples.sample_shape) == 1 and some.size and (some == some.round()).all()
    return bool(are_whole and np.median(some) < _SMALL_COUNT and some.min() >= 0)
