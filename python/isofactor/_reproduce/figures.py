"""A study's figures, all of the first seed."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure

from .._explain.factors import Column
from .._explain.rows import Described
from ..plot._panels import draw_coloured, draw_curves
from ..plot._sheets import draw_sheet
from .outcome import Outcome, Run
from .settings import COMPARED, LONG_RUNS, Manifold
from .study import Study

_TRAVERSED = ("AE", "HAE")


def study_figures(study: Study, outcomes: dict[Run, Outcome]) -> Iterator[tuple[str, Figure]]:
    """File names and their figures. Methods that failed are left out."""

    def finished(manifold: Manifold, methods: Sequence[str]) -> dict[str, Outcome]:
        runs = [Run(manifold.name, 0, method) for method in methods]
        return {run.method: outcomes[run] for run in runs if run in outcomes}

    for manifold in study.manifolds:
        name = manifold.name
        if compared := finished(manifold, COMPARED):
            yield f"{name}-embeddings.png", _embeddings(manifold, compared)
            yield f"{name}-reconstructions.png", _reconstructions(name, compared)
        if traversed := finished(manifold, _TRAVERSED):
            yield f"{name}-traversals.png", _traversals(name, traversed)
    first = study.manifolds[0]
    if study.long_runs and (sharpness := finished(first, [*LONG_RUNS.values(), *LONG_RUNS])):
        yield "sharpness-reconstructions.png", _reconstructions(first.name, sharpness)
        yield "sharpness-curves.png", _curves(first.name, sharpness)


def _embeddings(manifold: Manifold, outcomes: dict[str, Outcome]) -> Figure:
    rows, columns = len(manifold.factor_names), len(outcomes)
    figure = Figure(figsize=(1.45 * columns + 0.3, 1.4 * rows + 0.75), layout="constrained")
    figure.suptitle(f"{manifold.name}: held-out codes, by true factor", fontsize=11, wrap=True)
    grid = figure.subplots(rows, columns, squeeze=False)
    for panels, (method, outcome) in zip(grid.T, outcomes.items(), strict=True):
        panels[0].set_title(f"{method}\n{outcome.headline}", fontsize=10)
        for number, axes in enumerate(panels):
            found = Described.of_codes(None, outcome.found).factors
            draw_coloured(axes, found, Column("", outcome.true[:, number]), number).set_sizes([6])
            axes.set(xticks=[], yticks=[], xlabel="", ylabel="")
            axes.spines[:].set_visible(False)
    for axes, name in zip(grid[:, 0], manifold.factor_names, strict=True):
        axes.set_ylabel(name, parse_math=False)
    return figure


def _reconstructions(name: str, outcomes: dict[str, Outcome]) -> Figure:
    examples = next(iter(outcomes.values())).examples
    cells = np.stack([examples, *(outcome.reconstructions for outcome in outcomes.values())])
    labels = [f"{method}\n{each.reconstruction_error:.2%}" for method, each in outcomes.items()]
    title = f"{name}: held-out reconstructions and their error"
    return draw_sheet(Figure(), cells, ["data", *labels], title, examples)


def _traversals(name: str, outcomes: dict[str, Outcome]) -> Figure:
    cells = np.concatenate([outcome.traversals for outcome in outcomes.values()])
    first = next(iter(outcomes.values()))
    labels = [
        f"{method} factor {j + 1}" for method in outcomes for j in range(len(first.traversals))
    ]
    return draw_sheet(Figure(), cells, labels, f"{name}: one factor moves", first.examples)


def _curves(name: str, outcomes: dict[str, Outcome]) -> Figure:
    figure = Figure(figsize=(6.5, 3.8), layout="constrained")
    axes = figure.add_subplot(ylabel="share of the variance")
    curves = {method: each.reconstruction_curve.tolist() for method, each in outcomes.items()}
    draw_curves(axes, curves, f"{name}: reconstruction error in training", list(curves))
    axes.legend(frameon=False)
    return figure
