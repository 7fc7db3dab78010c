"""Hands a task for each part to whichever scheduler Dask has been told to use."""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np
from dask.callbacks import Callback
from dask.highlevelgraph import HighLevelGraph
from dask.local import get_sync
from tqdm import tqdm

from .._util.progress import bar_style
from .tasks import Outcome, Part, Work, perform


def task_graph(
    function: Callable[..., Any], parts: list[Part], work: Work, array: Any
) -> tuple[HighLevelGraph, str]:
    """The graph, and the name under which part `i` has the key `(name, i, 0)`."""
    name = f"isofactor-{uuid4().hex}"
    shared = f"isofactor-work-{uuid4().hex}"
    layer: dict[Any, Any] = {shared: (work.itself,)}
    for index, part in enumerate(parts):
        layer[name, index, 0] = (partial(function, replace(part, keys=None)), shared, part.keys)
    return HighLevelGraph.from_collections(name, layer, [] if array is None else [array]), name


def run(
    parts: list[Part], work: Work, array: Any, label: str, verbose: bool
) -> Iterator[tuple[int, Outcome]]:
    """Each part's number and outcome. Of several faults, the earliest part's is raised."""
    graph, name = task_graph(perform, parts, work, array)
    tasks = da.Array(graph, name, ((1,) * len(parts), (1,)), meta=np.empty((0, 0), object))
    with tqdm(None, label, len(parts), unit=" blocks", **bar_style(verbose)) as bar:

        def count(key: Any, *_: Any) -> None:
            bar.update(key[0] == name)

        # On a cluster this returns at once. Dask's other schedulers finish, and call back.
        with Callback(posttask=count), warnings.catch_warnings():
            # It advises scattering the model, which would not outlive a worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            started = tasks.persist()
        distributed = sys.modules.get("distributed")
        if distributed is not None and (futures := distributed.futures_of(started)):
            for finished in _as_completed(distributed, futures):
                bar.update()
                yield finished
        else:
            outcomes = get_sync(dict(started.dask), started.__dask_keys__())
            yield from enumerate(outcome.sound() for [outcome] in outcomes)


def _as_completed(distributed: Any, futures: list[Any]) -> Iterator[tuple[int, Outcome]]:
    waiting = {future.key[1]: future for future in futures}
    try:
        for future in distributed.as_completed(futures):
            index = future.key[1]
            outcome = future.result()
            if outcome.fault is not None:
                _release(waiting, index + 1)
                for earlier in sorted(waiting):
                    waiting[earlier].result().sound()
            waiting.pop(index).release()
            yield index, outcome.sound()
    finally:
        _release(waiting, 0)


def _release(waiting: dict[int, Any], first: int) -> None:
    """The scheduler drops a task that nobody waits for."""
    for index in [index for index in waiting if index >= first]:
        waiting.pop(index).release()
