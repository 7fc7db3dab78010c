"""The flags that say how to read and preprocess an input."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from .._disentangler import Disentangler
from .._input.dialect import checked_dialect
from .._input.options import TEXT_OPTIONS
from .._io import ReadOptions, Samples
from .._util.errors import InputError
from .._util.labels import ROLES, ROW_ORDER, Labels, as_names
from .._util.naming import no_such
from .._views.preprocessing import preprocessing
from .._views.view import View
from .cluster import uses_cluster

_READ_FLAGS = (
    "key",
    "id_column",
    "aside",
    "transpose",
    "resize",
    "batch",
    "time",
    "trial",
    "time_format",
    "columns",
    "na_value",
    "every",
)


def read_options(arguments: Namespace, model: Disentangler) -> ReadOptions:
    """The flags that were given, over those that a model remembers."""
    remembered = model._schema and model._schema.options
    flags = {name: getattr(arguments, name) for name in _READ_FLAGS}
    given = {name: flag for name, flag in flags.items() if flag is not None}
    given |= checked_dialect(*(getattr(arguments, name) for name in TEXT_OPTIONS))
    lapsing = frozenset(() if remembered is None else {*_READ_FLAGS, *TEXT_OPTIONS} - set(given))
    options = replace(remembered or ReadOptions(), allows_gaps=model.missing == "fill")
    if remembered is not None:
        given["most_channels"] = (*model._sample_shape, 1, 1)[2]
    return replace(options, **given, remembered=lapsing, in_blocks=uses_cluster(arguments))


def requested_preprocessing(arguments: Namespace) -> tuple[View, ...]:
    flags = ("counts", "log", "standardize", "n_genes", "n_pcs", "seed")
    return preprocessing(**{name: getattr(arguments, name) for name in flags})


def requested_view(arguments: Namespace) -> str | list[str]:
    if arguments.view is None:
        return "raw" if requested_preprocessing(arguments) else "auto"
    return arguments.view[0] if len(arguments.view) == 1 else arguments.view


def row_labels(model: Disentangler, samples: Samples, options: ReadOptions) -> Labels:
    """A column that only the model names may be absent from this input."""
    if as_names(options.stated("batch")) == ["folder"] and "folder" not in samples.aside:
        raise ValueError(
            "--batch folder needs images in two subfolders or more, and none beside those."
        )
    given = {role: as_names(options.stated(role)) for role in ROLES}
    for role, names in given.items():
        for name in set(names).difference(samples.aside, [ROW_ORDER] * (role == "time")):
            raise no_such("column", name, list(samples.aside))
    return model._labels(samples, options, **{role: own or None for role, own in given.items()})


@contextmanager
def naming_lines(samples: Samples) -> Iterator[None]:
    """A fault in the times is named by its line, if the input has lines."""
    try:
        yield
    except InputError as error:
        if error.setting == "time" and error.cell is not None and samples._lines is not None:
            error.cell = replace(error.cell, line=int(samples._lines[error.cell.row]))
        raise
