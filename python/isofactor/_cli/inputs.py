"""The flags that say how to read and preprocess an input."""

from argparse import Namespace
from dataclasses import replace

from .._io import ReadOptions
from .._views.preprocessing import Steps
from .cluster import uses_cluster

_READ_FLAGS = ("key", "id_column", "aside", "transpose", "resize")


def read_options(arguments: Namespace, remembered: ReadOptions | None = None) -> ReadOptions:
    """The flags that were given, over those that a model remembers."""
    options = remembered or ReadOptions()
    flags = {name: getattr(arguments, name) for name in _READ_FLAGS}
    given = {name: flag for name, flag in flags.items() if flag is not None}
    lapsing = options.remembered - set(given)
    return replace(options, **given, remembered=lapsing, in_blocks=uses_cluster(arguments))


def requested_steps(arguments: Namespace) -> Steps:
    return Steps(
        arguments.counts, arguments.log, arguments.standardize, arguments.n_genes, arguments.n_pcs
    )
