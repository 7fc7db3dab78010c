"""``isofactor fit``: samples in; factors, a plot, a model and a report out."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import Disentangler
from .._blocks import SAMPLE_SIZE, holding_sample, rows_at_hand
from .._io import Samples, holds_images, read_samples, write_factors
from .._io.schema import InputSchema
from .._numerics.backend import check_device
from .._storage import write_model
from .._util.beside import Beside
from .._util.checks import seed_from
from .._util.flags import with_flags
from .._util.output import check_output, staged_output
from .._util.runtime import thread_count
from .._views.catalogue import is_plain
from .._views.counts import looks_like_counts
from .._views.gaps import Fill
from .._views.variable_features import Selection
from . import console
from .cluster import reporting, requested_cluster, uses_cluster
from .excerpt import cut_down, on_demand
from .inputs import batch_labels, read_options, requested_preprocessing, requested_view
from .summary import input_settings, method_name, reasons, summary_lines, summary_record

_TABLE, _PLOT, _MODEL, _REPORT = _FILES = ("factors.csv", "factors.png", "model.npz", "report.html")
_COUNTS_HINT = (
    "The values look like raw counts, in which sequencing depth hides the factors. "
    "If they are, add --counts."
)


def run_fit(arguments: Namespace) -> None:
    check_output(arguments.out, _FILES, force=arguments.force)
    check_device(arguments.device)  # Before the reading, which can take minutes.
    if arguments.sample_size is not None and not uses_cluster(arguments):
        raise ValueError("--sample-size applies only with --workers or --scheduler.")
    with requested_cluster(arguments):
        _fit_and_write(arguments)


def _fit_and_write(arguments: Namespace) -> None:
    model = _model(arguments)
    options = read_options(arguments, model)
    samples = read_samples(arguments.input, options, progress=not arguments.quiet)
    notices = list(samples.notices)
    samples = reporting(samples, notices, arguments)
    with console.noting(notices):
        # The rows that the model will draw, so that one reading serves it and the report.
        seed, labels = seed_from(arguments.seed), batch_labels(samples, options)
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
        placed = model._fit(
            values, notices, batch=labels, preprocessing=views, schema=schema, score=True
        )
    model.set_params(verbose=False)

    with staged_output(arguments.out, _FILES, force=arguments.force) as scratch:
        pieces = model.piece_ if model.pieces != "raise" else None
        write_factors(
            scratch / _TABLE, samples.ids, model.embedding_, model.outliers_, pieces, placed.scores
        )
        write_model(model, scratch / _MODEL)
        _write_plot(scratch / _PLOT, samples, model)
        _write_report(scratch / _REPORT, arguments.input, samples, model, notices)

    files = [arguments.out / name for name in _FILES]
    if arguments.json:
        console.record(summary_record(samples, model, notices, files))
    elif not arguments.quiet:
        console.result("\n".join(summary_lines(samples, model, files)))
    elif model.diagnostics_.verdict != "trusted":
        console.note(" ".join([f"Verdict: {model.diagnostics_.verdict}.", *reasons(model)]))


def _model(arguments: Namespace) -> Disentangler:
    return Disentangler(
        arguments.n_components,
        method=arguments.method,
        n_neighbors=arguments.n_neighbors,
        pieces=arguments.pieces,
        view=requested_view(arguments),
        missing=arguments.missing or ("fill" if arguments.na_value else "raise"),
        periodic=arguments.periodic,
        sample_size=arguments.sample_size or SAMPLE_SIZE,
        n_jobs=arguments.jobs,
        device=arguments.device,
        random_state=arguments.seed,
        verbose=not arguments.quiet,
    )


def _write_plot(path: Path, samples: Samples, model: Disentangler) -> None:
    from .._plot.factors import plot_factors

    figure = plot_factors(
        model.embedding_,
        outliers=model.outliers_,
        periodic=model.periodic_,
        pieces=model.piece_,
        samples=on_demand(samples.values),
        title=f"{len(samples.ids):,} samples, {method_name(model)}: {model.diagnostics_.verdict}",
    )
    figure.savefig(path)


def _write_report(
    path: Path, source: Path, samples: Samples, model: Disentangler, notices: list[str]
) -> None:
    from .._report import ReportData, render_report

    rows, X = rows_at_hand(samples.values)
    shown, names = _legible(X, samples.feature_names, model)
    part, ids, batch = model, samples.ids, model._schema and model._schema.options.batch
    aside = {name + " (levelled)" * (name == batch): own for name, own in samples.aside.items()}
    if rows is not None and len(rows) < len(ids):
        part, ids = cut_down(model, rows), [ids[row] for row in rows.tolist()]
        aside = {name: column[rows] for name, column in aside.items()}
    data = ReportData(
        model=part,
        ids=ids,
        samples=shown,
        feature_names=names,
        aside=aside,
        settings=input_settings(source, model),
        notices=list(map(with_flags, notices)),
        title=source.absolute().name,
        whole=None if part is model else model,
    )
    path.write_text(render_report(data), encoding="utf-8", errors="backslashreplace")


def _legible(X: Any, names: list[str] | None, model: Disentangler) -> tuple[Any, list[str] | None]:
    """The rows and their features' names, before any view scales or mixes the features."""
    views = model._views.leading(lambda view: view.is_legible)
    if X.ndim > 2:  # People know their images by the pixels as they were.
        views = views.leading(lambda view: isinstance(view, Fill))
    if not views.views:
        return X, names
    if (selection := views.find(Selection)) is not None:
        names = [names[j] if names else f"feature {j + 1}" for j in selection.kept]
    return views.step(X, Beside(thread_count(model.n_jobs))), names
