"""The flags that move a run to a Dask cluster."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from .._blocks import Blocks
from .._io import Samples
from .._util.runtime import thread_count
from . import console


def uses_cluster(arguments: Namespace) -> bool:
    return arguments.workers is not None or arguments.scheduler is not None


@contextmanager
def requested_cluster(arguments: Namespace) -> Iterator[None]:
    """Within it, Dask's tasks go to the cluster that the flags ask for, if any."""
    if not uses_cluster(arguments):
        yield
        return
    try:
        from .._blocks.clusters import joined_cluster, local_cluster
    except ImportError as error:
        raise ModuleNotFoundError(
            f"--workers and --scheduler need Dask ({error}). "
            "Install it with: pip install 'isofactor[dask]'"
        ) from error
    with (
        joined_cluster(arguments.scheduler, console.note)
        if arguments.workers is None
        else local_cluster(arguments.workers, thread_count(arguments.jobs))
    ):
        yield


def reporting(samples: Samples, notices: list[str], arguments: Namespace) -> Samples:
    """The samples, with their workers' notices going to this list, and with progress."""
    if not isinstance(samples.values, Blocks):
        return samples
    values = replace(samples.values, notices=notices, verbose=not arguments.quiet)
    return replace(samples, values=values)
