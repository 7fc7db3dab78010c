"""Blocks after a step that reads each row's neighbours in time, wherever those are stored."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .._util.beside import Beside
from .._util.blas import serial_blas
from .._util.timeline import Timeline
from .._util.types import Ints
from .blocks import Blocks, stacked
from .tasks import Part, Step, Work, perform


@dataclass(frozen=True)
class Overlapping:
    inner: Blocks
    line: Timeline
    reach: float
    step: Step

    @property
    def heights(self) -> tuple[int, ...]:
        return self.inner.source.heights

    @property
    def array(self) -> Any:
        return self.inner.source.array

    def part(self, block: int, start: int, chosen: Ints | None) -> Part:
        rows = range(start, start + self.heights[block]) if chosen is None else chosen
        own = np.asarray(rows, int)
        if len(own) == 0:
            return self.inner.source.part(block, start, chosen)
        around = self.line.around(own, self.reach)
        parts = [*self.inner.parts(own), *self.inner.parts(around)]
        bare = [replace(part, keys=None) for part in parts]
        beside = self.inner.beside(np.r_[own, around])
        read = partial(_read, bare, Work(self.inner.steps), self.step, beside)
        return Part(rows, read, [part.keys for part in parts])


def with_overlap(blocks: Blocks, line: Timeline, reach: float, step: Step, width: int) -> Blocks:
    """`step` gives `width` floats for each row."""
    source = Overlapping(replace(blocks, held=None), line, reach, step)
    shape, dtype = (width,), np.dtype(np.float64)
    return replace(
        blocks, source=source, sample_shape=shape, dtype=dtype, is_sparse=False, steps=(), held=None
    )


@serial_blas()
def _read(
    parts: list[Part], work: Work, last: Step, beside: Beside, chunks: list[Any], notices: list[str]
) -> Any:
    """The first part holds the block's own rows. Notices of the others come with their blocks."""
    done = [perform(part, work, held).sound() for part, held in zip(parts, chunks, strict=True)]
    notices += done[0].notices
    starts = np.cumsum([0, *(own.value.shape[0] for own in done)]).tolist()
    pieces = ((start, own.value) for start, own in zip(starts, done, strict=False))
    return last(stacked(starts[-1], pieces), beside)[: starts[1]]
