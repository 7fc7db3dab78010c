"""Starts a cluster on this machine, or joins the user's."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from multiprocessing import resource_tracker
from typing import Any

import dask
import distributed
from distributed.comm.core import CommClosedError

from .._util.errors import InputError

_LOOPBACK = "127.0.0.1"
_SECONDS_TO_CONNECT = 10
# Dask opens an HTTP port even with no dashboard. This leaves nothing to be served on it.
_NO_PAGES: dict[str, list[str]] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


class _LoopbackNanny(distributed.Nanny):
    """Older releases of Dask open a worker's HTTP port on every interface, whatever its host."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"dashboard_address": f"{_LOOPBACK}:0"})


@contextmanager
def local_cluster(n_workers: int, threads: int, **options: Any) -> Iterator[Any]:
    """A client of worker processes that share the threads, and listen only on the loopback."""
    with dask.config.set(_NO_PAGES), ExitStack() as stack:
        with _holding_ctrl_c():
            cluster = distributed.LocalCluster(
                n_workers=n_workers,
                threads_per_worker=max(1, threads // n_workers),
                processes=True,
                worker_class=_LoopbackNanny,
                host=_LOOPBACK,
                dashboard_address=None,
                # Left alone, the scheduler would ask for port 8787, and warn if that is taken.
                scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
                silence_logs=logging.CRITICAL,
                **options,
            )
            client = stack.enter_context(distributed.Client(stack.enter_context(cluster)))
        with _plain_failures():
            yield client


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """Ctrl-C waits for the end, since a half-started cluster cannot be closed.

    Processes started within inherit the mask and never hear it: the caller stops them.
    """
    has_masks = hasattr(signal, "pthread_sigmask")  # Windows has none.
    if not has_masks or threading.current_thread() is not threading.main_thread():
        yield
        return
    resource_tracker.ensure_running()  # Starting it later would lift the mask.
    presses: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: presses.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
    if presses:
        signal.raise_signal(signal.SIGINT)


@contextmanager
def joined_cluster(address: str, note: Callable[[str], None]) -> Iterator[Any]:
    """A client of the scheduler at this address. The cluster is left running."""
    with ExitStack() as stack:
        # Dask logs a traceback for each failure that it also raises.
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.ERROR)
        try:
            client = stack.enter_context(distributed.Client(address, timeout=_SECONDS_TO_CONNECT))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address}. Give the address that the scheduler "
                f"printed, such as tcp://host:8786. ({error})"
            ) from error
        stack.enter_context(_plain_failures())
        _check_workers(client, note)
        yield client


def _check_workers(client: Any, note: Callable[[str], None]) -> None:
    own = version("isofactor")
    versions = client.run(version, "isofactor", on_error="return")
    if not versions:
        note("The scheduler has no workers yet. Waiting for some to join.")
    for worker, found in versions.items():
        if found != own:
            has = f"isofactor {found}" if isinstance(found, str) else "no isofactor"
            raise InputError(
                f"The worker {worker} has {has}. Install version {own} on the scheduler and on "
                "every worker."
            )


@contextmanager
def _plain_failures() -> Iterator[None]:
    try:
        yield
    except distributed.KilledWorker as error:
        raise RuntimeError(
            "Several workers in turn died on the same block, most likely for lack of memory. "
            "Give each worker more memory or fewer threads."
        ) from error
    except (CancelledError, CommClosedError) as error:
        raise RuntimeError("The connection to the scheduler was lost.") from error
