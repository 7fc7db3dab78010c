"""``isofactor transform``: a model and new samples in, their factors out."""

from argparse import Namespace
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from .._explain.drift import drift_of
from .._input.options import ReadOptions
from .._input.samples import Samples
from .._input.schema import InputSchema
from .._io.factors_csv import write_factors
from .._io.formats import files_of, holds_images
from .._model import FactorModel
from .._storage.model import read_bare
from .._util.output import check_output, staged_output
from . import console
from .inputs import opened, read_options, row_labels
from .summary import print_record, verdict_in_a_line

_BY_POSITION = (
    "Only one of the model and the input has column names, so columns were matched by position."
)
_ONE_BATCH = (
    "The model was fitted on batches, and the input has no column of them, so it was levelled as "
    "one new batch. Name a column with --batch."
)


def run_transform(arguments: Namespace) -> None:
    out: Path = arguments.out
    inputs = chain([arguments.model, arguments.model / "model.npz"], files_of(arguments.input))
    check_output(out.parent, [out.name], force=arguments.force, inputs=inputs)
    model, calibration = open_model(arguments.model)
    options, model.n_jobs = read_options(arguments, model), arguments.jobs
    with opened(arguments, options) as (samples, notices):
        _check_orientation(samples, options)
        rows = model._conformed(samples, notices, holds_images(arguments.input))
        if (samples.feature_names is None) != (options.features is None):
            notices.append(_BY_POSITION)
        labels = row_labels(model, samples, options)
        if not labels.batch and model._views.levels:
            notices.append(_ONE_BATCH)
            new = (max(levels.names, key=len) + " (new)" for levels in model._views.levels)
            labels = replace(labels, batch=tuple(np.full(len(samples.ids), n) for n in new))
        placed = model._place(rows, notices, labels, score=True)
        predicted = calibration._table(rows, labels) if calibration else {}
        drift = drift_of(model, rows, placed, options.features or samples.feature_names)
        notices.extend([drift.sentence] if drift.sentence else [])
    with staged_output(out.parent, [out.name], force=arguments.force) as scratch:
        write_factors(scratch / out.name, samples.ids, model, placed, predicted)

    if arguments.json:
        print_record(model, placed.outliers, notices, [out], drift=drift.kind, moved=drift.columns)
        return
    if model.diagnostics_.verdict != "trusted":
        console.note(f"The model's verdict is {verdict_in_a_line(model)}")
    if n_outliers := placed.outliers.sum():
        where = "further out than" if drift.kind == "slight" else "far from"
        gappy = ", or with too many gaps" * (model.missing == "fill")
        which = f"Samples {where} those of the fit{gappy}"
        console.note(f"{which}: {n_outliers:,}. See the outlier column.")
    if not arguments.quiet:
        console.result(f"Wrote {out} (samples: {len(samples.ids):,})")


def _check_orientation(samples: Samples, options: ReadOptions) -> None:
    wanted, names = set(options.features or ()), samples.feature_names
    if names and wanted.isdisjoint(names) and not wanted.isdisjoint(samples.ids):
        flag = "--no-transpose" if options.transpose else "--transpose"
        raise ValueError(f"The input's samples have the names of the model's features. Add {flag}.")


def open_model(path: Path) -> tuple[FactorModel, Any]:
    """The model, and its calibration if it has one."""
    whole = read_bare(path / "model.npz" if path.is_dir() else path)
    model = getattr(whole, "disentangler_", whole)
    # If it was saved from Python, its columns are matched here, so it gets bare rows.
    names = vars(model).pop("feature_names_in_", model._labels_in)
    if model._schema is None:
        if names is model._labels_in and names == list(map(str, range(model.n_features_in_))):
            names = None  # pandas only counted the columns.
        options = ReadOptions(features=None if names is None else list(names))
        model._schema = InputSchema(options, model._sample_shape)
    return model, None if whole is model else whole
