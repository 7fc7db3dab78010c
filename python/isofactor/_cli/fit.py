"""``isofactor fit``: samples in; factors, their features, a plot, a model and a report out."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from .. import Calibrator, Disentangler, suggest_rows
from .._blocks import SAMPLE_SIZE, holding_sample, rows_at_hand
from .._explain.drift import baseline_of
from .._explain.factors import factor_verdicts, feature_name
from .._explain.rows import Described
from .._explain.shares import share_table
from .._explain.wording import method_name
from .._input.schema import InputSchema, unasked_columns
from .._io import Samples, files_of, holds_images, read_samples, write_factors
from .._io.factors_csv import write_features
from .._known.values import known_columns
from .._numerics.backend import check_device
from .._storage.model import write_model
from .._util.checks import seed_from
from .._util.output import check_output, staged_output
from .._views.catalogue import is_plain
from .._views.counts import looks_like_counts
from . import console
from .cluster import reporting, requested_cluster, uses_cluster
from .excerpt import on_demand
from .inputs import (
    naming_lines,
    read_options,
    requested_preprocessing,
    requested_view,
    row_labels,
)
from .summary import input_settings, summary_lines, summary_record, verdict_in_a_line

_FILES = ("factors.csv", "factors.png", "model.npz", "report.html", "features.csv")
_TABLE, _PLOT, _MODEL, _REPORT, _FEATURES = _FILES
_COUNTS_HINT = (
    "The values look like raw counts, in which sequencing depth hides the factors. "
    "If they are, add --counts."
)


def run_fit(arguments: Namespace) -> None:
    check_output(arguments.out, _FILES, force=arguments.force, inputs=files_of(arguments.input))
    check_device(arguments.device)  # Before the reading, which can take minutes.
    if (arguments.sample_size or np.inf) <= SAMPLE_SIZE and not uses_cluster(arguments):
        why = f"unless it is over {SAMPLE_SIZE:,}"
        raise ValueError(f"--sample-size applies only with --workers or --scheduler, {why}.")
    with requested_cluster(arguments):
        _fit_and_write(arguments)


def _fit_and_write(arguments: Namespace) -> None:
    model = _model(arguments)
    options, names = read_options(arguments, model), list(dict.fromkeys(arguments.known or ()))
    options = replace(options, aside=[*options.aside, *names])
    samples = read_samples(arguments.input, options, progress=not arguments.quiet)
    if options.time is None and holds_images(arguments.input) and "time" in samples.aside:
        options = replace(options, time="time")  # A film's frames come with theirs.
    notices = list(samples.notices)
    samples = reporting(samples, notices, arguments)
    with console.noting(notices), naming_lines(samples):
        # The rows that the model will draw, so that one reading serves it and the report.
        seed, labels = seed_from(arguments.seed), row_labels(model, samples, options)
        values = holding_sample(samples.values, model.sample_size, seed, options.allows_gaps)
        samples = replace(samples, values=values)
        if (
            not arguments.counts
            and is_plain(model.view)
            and looks_like_counts(rows_at_hand(values)[1])
        ):
            notices.append(_COUNTS_HINT)
        schema = InputSchema.of(samples, options, holds_images(arguments.input))
        views = requested_preprocessing(arguments)
        y = pd.DataFrame({name: samples.aside.get(name) for name in names}, range(len(samples.ids)))
        known = known_columns(y, None, len(y), None, notices) if names else []
        result = model._fit(values, notices, labels, preprocessing=views, schema=schema, score=True)
        whole: Calibrator | Disentangler = model
        public = list(notices)  # A report is passed on, and IDs may be people's names.
        if known:
            (whole := Calibrator(model))._calibrate(model, result.rivals, known, (values, labels))
            notices += [remark for own in whole._columns for remark in own.remarks(samples.ids)]
            public += [remark for own in whole._columns for remark in own.remarks(range(len(y)))]
    chosen = suggest_rows(whole, arguments.suggest).tolist() if arguments.suggest else []
    suggested = [samples.ids[row] for row in chosen]
    model.set_params(verbose=False)
    model._baseline = baseline_of(model, values)

    with staged_output(arguments.out, _FILES, force=arguments.force) as scratch:
        pieces = model.piece_ if model._reports_pieces else None
        more = whole._table(values, labels) if isinstance(whole, Calibrator) else {}
        placed = model.embedding_, model.outliers_, pieces, result.placement.scores
        write_factors(scratch / _TABLE, samples.ids, *placed, more)
        write_model(whole, scratch / _MODEL)
        _write_plot(scratch / _PLOT, samples, model)
        described = Described.of_fit(model, values, samples.feature_names)
        _write_features(scratch / _FEATURES, described)
        _write_report(scratch / _REPORT, arguments.input, samples, whole, described, public)

    files = [arguments.out / name for name in _FILES]
    if arguments.json:
        console.record(summary_record(samples, model, notices, files) | {"suggested": suggested})
    elif not arguments.quiet:
        wrote = f"Wrote {', '.join(_FILES)} in {arguments.out}"
        lines = [f"Measure:  {', '.join(suggested)}"] * bool(suggested)
        console.result("\n".join([*summary_lines(whole), *lines, wrote]))
    elif model.diagnostics_.verdict != "trusted":
        console.note(f"Verdict: {verdict_in_a_line(model)}")


def _model(arguments: Namespace) -> Disentangler:
    return Disentangler(
        arguments.n_components,
        method=arguments.method,
        n_neighbors=arguments.n_neighbors,
        pieces=arguments.pieces,
        view=requested_view(arguments),
        missing=arguments.missing or ("fill" if arguments.na_value else "raise"),
        periodic=arguments.periodic,
        lags=arguments.lags,
        sample_size=arguments.sample_size or SAMPLE_SIZE,
        n_jobs=arguments.jobs,
        device=arguments.device,
        random_state=arguments.seed,
        verbose=not arguments.quiet,
    )


def _write_plot(path: Path, samples: Samples, model: Disentangler) -> None:
    from ..plot._factors import plot_factors
    from ..plot._traces import TimeAxis

    time_axis = None if model._recorded is None else TimeAxis.of(model._recorded)
    if time_axis is not None and model._has_unrelated_pieces:
        time_axis = time_axis.by_piece(model.piece_)
    figure = plot_factors(
        model.embedding_,
        outliers=model.outliers_,
        periodic=model.periodic_,
        pieces=model.piece_,
        verdicts=factor_verdicts(model),
        time_axis=time_axis,
        samples=on_demand(samples.values),
        title=f"{len(samples.ids):,} samples, {method_name(model)}: {model.diagnostics_.verdict}",
    )
    figure.savefig(path)


def _write_features(path: Path, described: Described) -> None:
    names, shape = described.names, described.samples.shape[1:]
    if names is None and len(shape) == 1:
        names = [feature_name(j) for j in range(shape[0])]
    elif names is None:
        names = ["at " + " ".join(map(str, place)) for place in np.ndindex(shape)]
    write_features(path, names, share_table(described.model, described.samples, None).to_numpy())


def _write_report(
    path: Path,
    source: Path,
    samples: Samples,
    whole: Disentangler | Calibrator,
    described: Described,
    notices: list[str],
) -> None:
    from .._report import ReportData, render_report

    model = whole.disentangler_ if isinstance(whole, Calibrator) else whole
    data = ReportData.of(
        described,
        model,
        samples.ids,
        samples.aside,
        unasked=unasked_columns(samples),
        settings=input_settings(source, model),
        known=getattr(whole, "_columns", ()),
        notices=notices,
        title=source.absolute().name,
    )
    path.write_text(render_report(data), encoding="utf-8", errors="backslashreplace")
