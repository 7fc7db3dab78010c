"""A Dask array of what a last step makes of each block. Nothing is computed here."""

import warnings
from dataclasses import replace
from functools import partial
from math import isnan
from typing import Any

import dask.array as da
import numpy as np
from dask.base import persist

from .._util.notices import added_up
from .._util.types import Floats
from .blocks import Blocks
from .chunks import Chunks
from .overlap import Overlapping
from .running import task_graph
from .tasks import Part, Step, Work, perform


class LazyResult(da.Array):
    """A Dask array that starts no Zarr store before every block has been computed.

    Zarr reads an absent chunk as zeros, so a store that a bad row had cut short would look whole.
    """

    @classmethod
    def of(cls, array: Any) -> "LazyResult":
        return cls(array.dask, array.name, array.chunks, meta=array._meta)

    def to_zarr(self, *arguments: Any, **options: Any) -> Any:
        if not options.get("compute", True):
            return da.to_zarr(self, *arguments, **options)
        (held,) = persist(self)  # It is only a few numbers for each row.
        held.sum().compute()  # On a cluster, only this waits for the blocks and raises a fault.
        return da.to_zarr(held, *arguments, **options)


def map_lazily(blocks: Blocks, finish: Step, width: int) -> Any:
    """`finish` gives `width` floats for each row. The rows are chunked as the input's are."""
    work = Work((*blocks.steps, finish))
    graph, name = task_graph(partial(_computed, width), blocks.parts(), work, blocks.source.array)
    mapped = da.Array(graph, name, (blocks.source.heights, (width,)), meta=np.empty((0, 0)))
    source = blocks.source.inner.source if isinstance(blocks.source, Overlapping) else blocks.source
    if isinstance(source, Chunks) and not isnan(mapped.shape[0]):
        return mapped.rechunk({0: source.given_heights}, method="tasks")
    return mapped


def _computed(width: int, part: Part, work: Work, chunks: Any) -> Floats:
    notices: list[str] = []
    values = part.read(chunks, notices)
    if values.shape[0] == 0:
        return np.empty((0, width))
    outcome = perform(replace(part, read=lambda *_: values), work, None)
    if (fault := outcome.fault) is not None:
        # The blocks run in any order, so an earlier one may hold a fault too.
        fault.cell = fault.cell and replace(fault.cell, is_first=False)
        raise fault
    for notice in added_up([*notices, *outcome.notices]):
        warnings.warn(notice, stacklevel=1)
    return outcome.value
