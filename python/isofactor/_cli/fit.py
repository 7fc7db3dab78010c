"""``isofactor fit``: samples in, factors.csv and factors.png out."""

import warnings
from argparse import Namespace
from pathlib import Path

import numpy as np

from .. import Disentangler, VerdictWarning
from .._io import Samples, check_output, read_samples, staged_output, write_factors
from . import console
from .flag_names import with_flag_names

_TABLE, _PLOT = "factors.csv", "factors.png"


def run_fit(arguments: Namespace) -> None:
    check_output(arguments.out, [_PLOT, _TABLE], force=arguments.force)
    samples = read_samples(arguments.input, progress=not arguments.quiet)
    for notice in samples.notices:
        console.note(notice)
    model = _fit(samples, arguments)
    with staged_output(arguments.out, [_PLOT, _TABLE], force=arguments.force) as scratch:
        _write_results(scratch, samples, model)

    if not arguments.quiet:
        console.result("\n".join(_summary(samples, model, arguments.out)))
    elif model.diagnostics_.verdict != "trusted":
        console.note(" ".join([f"Verdict: {model.diagnostics_.verdict}.", *_reasons(model)]))


def _fit(samples: Samples, arguments: Namespace) -> Disentangler:
    model = Disentangler(
        arguments.n_components,
        method=arguments.method,
        n_neighbors=arguments.n_neighbors,
        pieces=arguments.pieces,
        n_jobs=arguments.jobs,
        random_state=arguments.seed,
        verbose=not arguments.quiet,
    )
    try:
        with warnings.catch_warnings():
            # The verdict is printed with the results.
            warnings.simplefilter("ignore", VerdictWarning)
            return model.fit(samples.values)
    except (ValueError, RuntimeError) as error:
        raise ValueError(with_flag_names(str(error))) from error
    except MemoryError as error:
        raise MemoryError(with_flag_names(str(error))) from error


def _write_results(folder: Path, samples: Samples, model: Disentangler) -> None:
    from .._plot.factors import plot_factors

    pieces = model.piece_ if model.pieces == "each" else None
    write_factors(folder / _TABLE, samples.ids, model.embedding_, model.outliers_, pieces)
    figure = plot_factors(
        model.embedding_,
        outliers=model.outliers_,
        periodic=model.periodic_,
        pieces=model.piece_,
        samples=samples.values,
        title=f"{len(samples.ids):,} samples, {_method(model)}: {model.diagnostics_.verdict}",
    )
    figure.savefig(folder / _PLOT)


def _summary(samples: Samples, model: Disentangler, out: Path) -> list[str]:
    n, *shape = samples.values.shape
    angles = [f"factor_{index + 1}" for index in np.flatnonzero(model.periodic_)]
    in_radians = f" (angles in radians: {', '.join(angles)})" if angles else ""
    lines = [
        f"Samples:  {n:,}, each of {' x '.join(map(str, shape))} values",
        f"Factors:  {model.n_components_}{in_radians}",
        f"Method:   {_method(model)}",
    ]
    if model.pieces == "each":
        lines.append(f"Pieces:   {len(np.unique(model.piece_))}")
    if model.outliers_.any():
        lines.append(f"Outliers: {model.outliers_.sum():,}")
    return [
        *lines,
        f"Verdict:  {model.diagnostics_.verdict}",
        *(f"  - {reason}" for reason in _reasons(model)),
        f"Wrote {out / _TABLE} and {out / _PLOT}",
    ]


def _method(model: Disentangler) -> str:
    if model.n_neighbors_ is None:
        return model.method_
    return f"{model.method_}, k = {model.n_neighbors_}"


def _reasons(model: Disentangler) -> list[str]:
    return [with_flag_names(reason) for reason in model.diagnostics_.reasons]
