"""``isofactor transform``: a model and new samples in, their factors out."""

from argparse import Namespace
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from .. import Calibrator, Disentangler, __version__
from .._explain.drift import drift_of
from .._input.schema import InputSchema
from .._io import (
    ReadOptions,
    Samples,
    files_of,
    holds_images,
    read_samples,
    write_factors,
)
from .._storage.model import read_model
from .._util.flags import with_flags
from .._util.output import check_output, staged_output
from . import console
from .cluster import reporting, requested_cluster
from .inputs import naming_lines, read_options, row_labels
from .summary import verdict_in_a_line, verdict_record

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
    model, whole = open_model(arguments.model)
    options = read_options(arguments, model)
    with requested_cluster(arguments):
        samples = read_samples(arguments.input, options, progress=not arguments.quiet)
        _check_orientation(samples, options)
        notices = list(samples.notices)
        samples = reporting(samples, notices, arguments)
        with console.noting(notices), naming_lines(samples):
            rows = model._conformed(samples, notices, holds_images(arguments.input))
            if (samples.feature_names is None) != (options.features is None):
                notices.append(_BY_POSITION)
            labels = row_labels(model, samples, options)
            if not labels.batch and model._views.levels:
                notices.append(_ONE_BATCH)
                new = (max(levels.names, key=len) + " (new)" for levels in model._views.levels)
                labels = replace(labels, batch=tuple(np.full(len(samples.ids), n) for n in new))
            model.set_params(n_jobs=arguments.jobs)
            placed = model._place(rows, notices, labels, score=True)
            more = whole._table(rows, labels) if isinstance(whole, Calibrator) else {}
            drift = drift_of(model, rows, placed, options.features or samples.feature_names)
            notices.extend([drift.sentence] if drift.sentence else [])
    factors, piece, outliers, scores = placed
    with staged_output(out.parent, [out.name], force=arguments.force) as scratch:
        pieces = piece if model._reports_pieces else None
        write_factors(scratch / out.name, samples.ids, factors, outliers, pieces, scores, more)

    verdict, n_outliers = model.diagnostics_.verdict, int(outliers.sum())
    if arguments.json:
        console.record(
            {
                **verdict_record(model),
                "n_samples": len(factors),
                "n_components": model.n_components_,
                "n_outliers": n_outliers,
                "drift": drift.kind,
                "moved": drift.columns,
                "notices": list(map(with_flags, notices)),
                "files": [str(out)],
                "version": __version__,
            }
        )
        return
    if verdict != "trusted":
        console.note(f"The model's verdict is {verdict_in_a_line(model)}")
    if n_outliers:
        where = "further out than" if drift.kind == "slight" else "far from"
        gappy = ", or with too many gaps" * (model.missing == "fill")
        which = f"Samples {where} those of the fit{gappy}"
        console.note(f"{which}: {n_outliers:,}. See the outlier column.")
    if not arguments.quiet:
        console.result(f"Wrote {out} (samples: {len(factors):,})")


def _check_orientation(samples: Samples, options: ReadOptions) -> None:
    wanted = set(options.features or ())
    if (
        samples.feature_names
        and wanted.isdisjoint(samples.feature_names)
        and wanted & set(samples.ids)
    ):
        flag = "--no-transpose" if options.transpose else "--transpose"
        raise ValueError(f"The input's samples have the names of the model's features. Add {flag}.")


def open_model(path: Path) -> tuple[Disentangler, Disentangler | Calibrator]:
    if path.is_dir():
        path /= "model.npz"
    whole: Any = read_model(path)
    model = getattr(whole, "disentangler_", whole)
    if not isinstance(model, Disentangler):
        raise ValueError(
            f"{path} holds a {type(model).__name__}, and the command needs a Disentangler. "
            "Open it in Python, with isofactor.load."
        )
    # If it was saved from Python, its columns are matched here, so the estimator gets bare rows.
    names = model.__dict__.pop("feature_names_in_", model._labels_in)
    if model._schema is None:
        if names is model._labels_in and names == list(map(str, range(model.n_features_in_))):
            names = None  # pandas only counted the columns.
        options = ReadOptions(features=None if names is None else list(names))
        model._schema = InputSchema(options, model._sample_shape)
    return model, whole
