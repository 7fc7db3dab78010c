"""Reads a command's input as its flags say, here or on a Dask cluster."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import fields, replace
from typing import Any

from .._blocks import Blocks
from .._input.options import ReadOptions
from .._input.samples import Samples
from .._io.formats import read_samples
from .._model import FactorModel
from .._util.errors import InputError
from .._util.labels import ROLES, ROW_ORDER, Labels, as_names
from .._util.libraries import import_extra
from .._util.naming import no_such
from .._util.runtime import thread_count
from . import console


def read_options(arguments: Namespace, model: FactorModel) -> ReadOptions:
    """The flags that were given, over those that a model remembers."""
    flags = {field.name for field in fields(ReadOptions)}.intersection(vars(arguments))
    given = {name: own for name in flags if (own := getattr(arguments, name)) is not None}
    options = ReadOptions()
    if model._schema is not None:
        options = replace(model._schema.options, remembered=frozenset(flags.difference(given)))
        given["most_channels"] = (*model._sample_shape, 1, 1)[2]
    in_blocks, fills = bool(arguments.workers or arguments.scheduler), model.missing == "fill"
    return replace(options, **given, allows_gaps=fills, in_blocks=in_blocks).checked()


@contextmanager
def opened(arguments: Namespace, options: ReadOptions) -> Iterator[tuple[Samples, list[str]]]:
    """The samples and their notices. Those that the block adds are printed when it ends."""
    with _cluster(arguments) if options.in_blocks else nullcontext():
        samples = read_samples(arguments.input, options, progress=not arguments.quiet)
        for notice in (notices := list(samples.notices)):
            console.note(notice)
        if isinstance(samples.values, Blocks):
            values = replace(samples.values, notices=notices, verbose=not arguments.quiet)
            samples = replace(samples, values=values)
        try:
            yield samples, notices
        except InputError as error:  # A fault in the times is named by its line, if it has one.
            if error.setting == "time" and error.cell is not None and samples._lines is not None:
                error.cell = replace(error.cell, line=int(samples._lines[error.cell.row]))
            raise
        finally:
            for notice in notices[len(samples.notices) :]:
                console.note(notice)


def _cluster(arguments: Namespace) -> Any:
    clusters = import_extra("isofactor._blocks.clusters", "with --workers or --scheduler", "dask")
    if arguments.workers is None:
        return clusters.joined_cluster(arguments.scheduler, console.note)
    return clusters.local_cluster(arguments.workers, thread_count(arguments.jobs))


def row_labels(model: FactorModel, samples: Samples, options: ReadOptions) -> Labels:
    """A column that only the model names may be absent from this input."""
    given = {role: as_names(options.stated(role)) for role in ROLES}
    if given["batch"] == ["folder"] and "folder" not in samples.aside:
        raise ValueError(
            "--batch folder needs images in two subfolders or more, and none beside those."
        )
    for role, names in given.items():
        for name in set(names).difference(samples.aside, [ROW_ORDER] * (role == "time")):
            raise no_such("column", name, list(samples.aside))
    return model._labels(samples, options, **{role: own or None for role, own in given.items()})
