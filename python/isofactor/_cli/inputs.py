"""The flags that say how to read and preprocess an input."""

from argparse import Namespace
from dataclasses import replace

from .._io import ReadOptions
from .._views.preprocessing import preprocessing
from .._views.view import View
from .cluster import uses_cluster

_READ_FLAGS = ("key", "id_column", "aside", "transpose", "resize")


def read_options(arguments: Namespace, remembered: ReadOptions | None = None) -> ReadOptions:
    """The flags that were given, over those that a model remembers."""
    flags = {name: getattr(arguments, name) for name in _READ_FLAGS}
    given = {name: flag for name, flag in flags.items() if flag is not None}
    lapsing = frozenset(() if remembered is None else set(_READ_FLAGS) - set(given))
    options = remembered or ReadOptions()
    return replace(options, **given, remembered=lapsing, in_blocks=uses_cluster(arguments))


def requested_preprocessing(arguments: Namespace) -> tuple[View, ...]:
    flags = ("counts", "log", "standardize", "n_genes", "n_pcs", "seed")
    return preprocessing(**{name: getattr(arguments, name) for name in flags})
