"""``isofactor fit``: samples in; factors, their features, a plot, a model and a report out."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .. import Calibrator, Disentangler, save, suggest_rows
from .._blocks import SAMPLE_SIZE, holding_sample, rows_at_hand
from .._explain.drift import baseline_of
from .._explain.factors import feature_name
from .._explain.rows import Described
from .._explain.shares import signed_shares
from .._explain.wording import method_name
from .._input.schema import InputSchema
from .._io.factors_csv import write_columns, write_factors
from .._io.formats import files_of, holds_images
from .._known.values import known_columns
from .._numerics.backend import check_device
from .._report import ReportData, render_report
from .._storage.schema import pack_schema
from .._util.checks import seed_from
from .._util.output import check_output, staged_output
from .._views.catalogue import is_plain
from .._views.counts import looks_like_counts
from .._views.preprocessing import after_steps
from ..plot._factors import draw_factors
from . import console
from .inputs import opened, read_options, row_labels
from .summary import fit_record, print_record, summary_lines, verdict_in_a_line

_FILES = ("factors.csv", "factors.png", "model.npz", "report.html", "features.csv")
_TABLE, _PLOT, _MODEL, _REPORT, _FEATURES = _FILES
_COUNTS_HINT = (
    "The values look like raw counts, in which sequencing depth hides the factors. "
    "If they are, add --counts."
)


def run_fit(arguments: Namespace) -> None:
    check_output(arguments.out, _FILES, force=arguments.force, inputs=files_of(arguments.input))
    check_device(arguments.device)  # Before the reading, which can take minutes.
    model = _model(arguments)
    options = read_options(arguments, model)
    if (arguments.sample_size or np.inf) <= SAMPLE_SIZE and not options.in_blocks:
        why = f"unless it is over {SAMPLE_SIZE:,}"
        raise ValueError(f"--sample-size applies only with --workers or --scheduler, {why}.")
    options = replace(options, aside=[*options.aside, *options.known])
    with opened(arguments, options) as (samples, notices):
        from_images, n = holds_images(arguments.input), len(samples.ids)
        if options.time is None and from_images and "time" in samples.aside:
            options = replace(options, time="time")  # A film's frames come with theirs.
        # The rows that the model will draw, so that one reading serves it and the report.
        seed, labels = seed_from(arguments.seed), row_labels(model, samples, options)
        values = holding_sample(samples.values, model.sample_size, seed, options.allows_gaps)
        is_unstated = not arguments.counts and is_plain(arguments.view or [])
        notices += [_COUNTS_HINT] * (is_unstated and looks_like_counts(rows_at_hand(values)[1]))
        y = pd.DataFrame({name: samples.aside.get(name) for name in options.known}, range(n))
        known = known_columns(y, None, n, None, notices) if options.known else []
        schema = InputSchema.of(samples, options, from_images)
        result = model._fit(values, notices, labels, schema=schema, score=True)
        model.verbose, model._baseline = False, baseline_of(model, values)
        public = list(notices)  # A report is passed on, and IDs may be people's names.
        if calibrator := Calibrator(model) if known else None:
            calibrator._calibrate(model, result.rivals, known, (values, labels))
            notices += calibrator._remarks(samples.ids)
            public += calibrator._remarks(range(n))
        whole = calibrator or model
        chosen = suggest_rows(whole, arguments.suggest).tolist() if arguments.suggest else []

        with staged_output(arguments.out, _FILES, force=arguments.force) as scratch:
            placed = result.placement._replace(outliers=model.outliers_)
            predicted = calibrator._table(values, labels) if calibrator else {}
            write_factors(scratch / _TABLE, samples.ids, model, placed, predicted)
            save(whole, scratch / _MODEL)
            described = Described.of_model(model).holding(values, samples.feature_names)
            _write_plot(scratch / _PLOT, described)
            _write_features(scratch / _FEATURES, described)
            report = ReportData.of(
                described,
                samples,
                settings=_settings(schema, model),
                known=calibrator._columns if calibrator else (),
                notices=public,
                title=arguments.input.absolute().name,
            )
            (scratch / _REPORT).write_text(render_report(report), "utf-8", "backslashreplace")

    suggested = [samples.ids[row] for row in chosen]
    if arguments.json:
        files, own = [arguments.out / name for name in _FILES], fit_record(model)
        print_record(model, model.outliers_, notices, files, **own, suggested=suggested)
    elif not arguments.quiet:
        lines = summary_lines(model, calibrator)
        lines += [f"Measure:  {', '.join(suggested)}"] * bool(suggested)
        console.result("\n".join([*lines, f"Wrote {', '.join(_FILES)} in {arguments.out}"]))
    elif model.diagnostics_.verdict != "trusted":
        console.note(f"Verdict: {verdict_in_a_line(model)}")


def _model(arguments: Namespace) -> Disentangler:
    flags = ("counts", "log", "standardize", "n_genes", "n_pcs")
    steps = {name: getattr(arguments, name) for name in flags}
    return Disentangler(
        arguments.n_components,
        method=arguments.method,
        n_neighbors=arguments.n_neighbors,
        pieces=arguments.pieces,
        view=after_steps(arguments.view or [], **steps),
        missing=arguments.missing or ("fill" if arguments.na_value else "raise"),
        periodic=arguments.periodic,
        lags=arguments.lags,
        sample_size=arguments.sample_size or SAMPLE_SIZE,
        n_jobs=arguments.jobs,
        device=arguments.device,
        random_state=arguments.seed,
        verbose=not arguments.quiet,
    )


def _settings(schema: InputSchema, model: Disentangler) -> dict[str, str]:
    """How the input was read and prepared."""
    steps = [view.describe() for view in model._views.views]
    given = pack_schema(schema) | {"feature_names": None, "steps": steps}
    return {name: ", ".join(map(str, np.ravel(own))) for name, own in given.items() if own}


def _write_plot(path: Path, described: Described) -> None:
    model, figure = described.model, Figure(dpi=160, layout="constrained", facecolor="white")
    title = f"{described.n_given:,} samples, {method_name(model)}: {model.diagnostics_.verdict}"
    draw_factors(figure, Described.of_model(model), described, title).savefig(path)


def _write_features(path: Path, described: Described) -> None:
    names, shape = described.names, described.samples.shape[1:]
    if names is None and len(shape) == 1:
        names = [feature_name(j) for j in range(shape[0])]
    elif names is None:
        names = ["at " + " ".join(map(str, place)) for place in np.ndindex(shape)]
    write_columns(path, "feature", names, dict(signed_shares(described).abs().round(6)))
