"""``isofactor fit``: samples in; factors, a plot, a model and a report out."""

import warnings
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import Disentangler, VerdictWarning
from .._blocks import SAMPLE_SIZE, Blocks, holding_sample
from .._io import Samples, holds_images, read_samples, write_factors
from .._numerics.backend import check_device
from .._recipe import Recipe
from .._storage import write_model
from .._util.checks import seed_from
from .._util.output import check_output, staged_output
from .._util.runtime import thread_count
from .._views.preprocessing import fit_preprocessing, looks_like_counts
from . import console
from .cluster import reporting, requested_cluster, uses_cluster
from .excerpt import RowsOnDemand, cut_down
from .flag_names import errors_with_flag_names
from .inputs import read_options, requested_steps
from .summary import input_settings, method_name, reasons, summary_lines, summary_record

_TABLE, _PLOT, _MODEL, _REPORT = _FILES = ("factors.csv", "factors.png", "model.npz", "report.html")
_COUNTS_HINT = (
    "The values look like raw counts, in which sequencing depth hides the factors. "
    "If they are, add --counts."
)


def run_fit(arguments: Namespace) -> None:
    check_output(arguments.out, _FILES, force=arguments.force)
    with errors_with_flag_names():
        check_device(arguments.device)  # Before the reading, which can take minutes.
    if arguments.sample_size is not None and not uses_cluster(arguments):
        raise ValueError("--sample-size applies only with --workers or --scheduler.")
    with requested_cluster(arguments):
        _fit_and_write(arguments)


def _fit_and_write(arguments: Namespace) -> None:
    options, steps = read_options(arguments), requested_steps(arguments)
    samples = read_samples(arguments.input, options, progress=not arguments.quiet)
    notices = list(samples.notices)
    samples = reporting(samples, notices, arguments)
    with console.noting(notices), errors_with_flag_names():
        if isinstance(samples.values, Blocks):
            # The rows that the model will draw, so that one reading serves it, PCA and the report.
            size, seed = arguments.sample_size or SAMPLE_SIZE, seed_from(arguments.seed)
            samples = replace(samples, values=holding_sample(samples.values, size, seed))
        if not steps.counts and looks_like_counts(samples.values):
            notices.append(_COUNTS_HINT)
        threads = thread_count(arguments.jobs)
        learned, shown, rows = fit_preprocessing(
            samples.values, steps, arguments.seed, threads, notices
        )
    with console.noting(notices, only_new=True):
        model = _fit(rows, arguments)
    recipe = Recipe.of(samples, options, learned, holds_images(arguments.input))

    with staged_output(arguments.out, _FILES, force=arguments.force) as scratch:
        pieces = model.piece_ if model.pieces == "each" else None
        write_factors(scratch / _TABLE, samples.ids, model.embedding_, model.outliers_, pieces)
        write_model(model, scratch / _MODEL, recipe.pack())
        _write_plot(scratch / _PLOT, samples, model)
        _write_report(scratch / _REPORT, arguments.input, samples, shown, recipe, model, notices)

    files = [arguments.out / name for name in _FILES]
    if arguments.json:
        console.record(summary_record(samples, model, notices, files))
    elif not arguments.quiet:
        console.result("\n".join(summary_lines(samples, learned, model, files)))
    elif model.diagnostics_.verdict != "trusted":
        console.note(" ".join([f"Verdict: {model.diagnostics_.verdict}.", *reasons(model)]))


def _fit(rows: Any, arguments: Namespace) -> Disentangler:
    model = Disentangler(
        arguments.n_components,
        method=arguments.method,
        n_neighbors=arguments.n_neighbors,
        pieces=arguments.pieces,
        sample_size=arguments.sample_size or SAMPLE_SIZE,
        n_jobs=arguments.jobs,
        device=arguments.device,
        random_state=arguments.seed,
        verbose=not arguments.quiet,
    )
    with errors_with_flag_names(), warnings.catch_warnings():
        # The verdict is printed with the results.
        warnings.simplefilter("ignore", VerdictWarning)
        return model.fit(rows).set_params(verbose=False)


def _write_plot(path: Path, samples: Samples, model: Disentangler) -> None:
    from .._plot.factors import plot_factors

    X = samples.values
    figure = plot_factors(
        model.embedding_,
        outliers=model.outliers_,
        periodic=model.periodic_,
        pieces=model.piece_,
        samples=RowsOnDemand(X) if isinstance(X, Blocks) else X,  # type: ignore[arg-type]
        title=f"{len(samples.ids):,} samples, {method_name(model)}: {model.diagnostics_.verdict}",
    )
    figure.savefig(path)


def _write_report(
    path: Path,
    source: Path,
    samples: Samples,
    shown: Any,
    recipe: Recipe,
    model: Disentangler,
    notices: list[str],
) -> None:
    from .._report import ReportData, render_report

    X, rows = samples.values, None
    if isinstance(X, Blocks) and X.held is not None:
        rows, X = X.held
    names, kept = samples.feature_names, recipe.preprocessing.kept
    if X.ndim > 2:
        # People know their images by the pixels as they were.
        shown = X
    elif kept is not None:
        names = [names[column] if names else f"feature {column + 1}" for column in kept]
    part, ids, aside = model, samples.ids, samples.aside
    if rows is not None and len(rows) < len(ids):
        part, ids = cut_down(model, rows), [ids[row] for row in rows.tolist()]
        aside = {name: column[rows] for name, column in aside.items()}
    data = ReportData(
        model=part,
        ids=ids,
        samples=shown,
        feature_names=names,
        aside=aside,
        settings=input_settings(source, recipe.options, recipe.preprocessing),
        notices=notices,
        title=source.absolute().name,
        whole=None if part is model else model,
    )
    path.write_text(render_report(data), encoding="utf-8", errors="backslashreplace")
