"""Starts a cluster on this machine, or joins the user's."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from typing import Any

import dask
import distributed
from distributed.comm.core import CommClosedError

_LOOPBACK = "127.0.0.1"
_SECONDS_TO_CONNECT = 10
# Dask opens an HTTP port even with no dashboard. This leaves nothing to be served on it.
_NO_PAGES: dict[str, list[str]] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


@contextmanager
def local_cluster(n_workers: int, threads: int, **options: Any) -> Iterator[Any]:
    """A client of worker processes that share the threads, and listen only on the loopback."""
    with (
        dask.config.set(_NO_PAGES),
        distributed.LocalCluster(
            n_workers=n_workers,
            threads_per_worker=max(1, threads // n_workers),
            processes=True,
            host=_LOOPBACK,
            dashboard_address=None,
            # Left alone, the scheduler would ask for port 8787, and warn if that is taken.
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
            silence_logs=logging.CRITICAL,
            **options,
        ) as cluster,
        distributed.Client(cluster) as client,
        _plain_failures(),
    ):
        yield client


@contextmanager
def joined_cluster(address: str, note: Callable[[str], None]) -> Iterator[Any]:
    """A client of the scheduler at this address. The cluster is left running."""
    with ExitStack() as stack:
        try:
            client = stack.enter_context(distributed.Client(address, timeout=_SECONDS_TO_CONNECT))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise ValueError(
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
            raise ValueError(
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
        raise RuntimeError(f"The connection to the scheduler was lost. ({error})") from error
