"""Independent pieces of work on several threads, with results in a fixed order."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from .blas import serial_blas

_Result = TypeVar("_Result")


def in_order(
    tasks: Sequence[Callable[[], _Result]], threads: int, *, dearest_last: bool = False
) -> Iterator[_Result]:
    """The caller is one of the threads: while it waits for a result, it takes the next task.

    With `dearest_last` the others start from the end, so that no long task is left to run alone.
    """
    if min(threads, len(tasks)) <= 1:
        yield from (task() for task in tasks)
        return
    pool = ThreadPoolExecutor(threads - 1)
    try:
        step = -1 if dearest_last else 1
        futures = [pool.submit(serial_blas()(task)) for task in tasks[::step]][::step]
        for at in range(len(tasks)):
            for later in range(at, len(tasks)):
                if futures[at].done():
                    break
                if futures[later].cancel():
                    futures[later] = _done_here(tasks[later])
            yield futures[at].result()
        pool.shutdown()
    finally:  # Only this thread hears Ctrl-C, which should not have to wait for the others.
        pool.shutdown(wait=False, cancel_futures=True)


def _done_here(task: Callable[[], _Result]) -> Future[_Result]:
    future = Future[_Result]()
    try:
        future.set_result(task())
    except Exception as error:  # It is raised in its turn, whichever thread met it.
        future.set_exception(error)
    return future
