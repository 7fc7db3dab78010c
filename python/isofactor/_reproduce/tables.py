"""A study's scores: every run as CSV, and means over the seeds as Markdown."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .outcome import CODE_SCORES, COLLAPSED, Outcome, Run
from .settings import LONG_RUNS
from .study import Study

# Each score's heading and number format.
_SCORES = {
    "mcc": ("Spearman MCC", ".3f"),
    "dci": ("DCI disentanglement", ".2f"),
    "mig": ("Mutual information gap", ".2f"),
    "factor_vae": ("FactorVAE score, of factors with levels", ".2f"),
    "local_isometry": ("Local isometry", ".2f"),
    "reconstruction_error": ("Reconstruction error, as a share of the variance", ".2%"),
    "final_loss": ("Final training loss", ".4f"),
    "cpu_seconds": ("Time to fit, in CPU seconds of all threads", ".1f"),
    "wall_seconds": ("Time to fit, in seconds on the clock", ".1f"),
}
# They come last in the CSV, so that no column changes its place.
_ADDED = ("dci", "mig", "factor_vae")


def results_csv(outcomes: dict[Run, Outcome]) -> str:
    columns = [*(name for name in _SCORES if name not in _ADDED), "verdict", *_ADDED]
    rows = [
        {**run._asdict(), **{name: getattr(outcome, name) for name in columns}}
        for run, outcome in outcomes.items()
    ]
    return pd.DataFrame(rows).to_csv(index=False, float_format="%.6g", lineterminator="\n")


def markdown_report(study: Study, outcomes: dict[Run, Outcome]) -> str:
    seeds = "one seed" if study.seeds == 1 else f"the mean of {study.seeds} seeds"
    parts = [f"# The {study.setting.name} setting", f"Scores of held-out samples; {seeds}."]
    if study.seeds > 1:
        parts[-1] += " MCC also has their standard deviation."
    parts += [f"{each.name}: {each.source}." for each in study.manifolds if each.source]
    for score, (heading, _) in _SCORES.items():
        if not np.isnan([getattr(own, score) for own in outcomes.values()]).all():
            parts += [f"## {heading}", score_table(study, outcomes, score)]
    if study.long_runs:
        parts += [f"## Sharpness on {study.manifolds[0].name}, seed 0", _sharpness(study, outcomes)]
    return "\n\n".join(parts) + "\n"


def score_table(study: Study, outcomes: dict[Run, Outcome], score: str) -> str:
    def cell(manifold: str, method: str) -> str:
        return _cell([outcomes.get(Run(manifold, s, method)) for s in range(study.seeds)], score)

    names = [manifold.name for manifold in study.manifolds]
    rows = [[name, *(cell(name, method) for method in study.compared)] for name in names]
    return _markdown(["Manifold", *study.compared], rows)


def _sharpness(study: Study, outcomes: dict[Run, Outcome]) -> str:
    rows = []
    for method in [m for m in (*LONG_RUNS.values(), *LONG_RUNS) if m in study.methods]:
        outcome = outcomes.get(Run(study.manifolds[0].name, 0, method))
        scores = ("mcc", "reconstruction_error", "final_loss")
        rows.append([method, *(_cell([outcome], score) for score in scores)])
    return _markdown(["Network", "MCC", "Reconstruction error", "Final loss"], rows)


def _cell(seeds: Sequence[Outcome | None], score: str) -> str:
    # A mean of the seeds that succeeded would flatter the method.
    if any(outcome is None for outcome in seeds):
        return "failed"
    if score in CODE_SCORES and any(each and each.verdict == COLLAPSED for each in seeds):
        return COLLAPSED
    values = np.array([getattr(outcome, score) for outcome in seeds])
    values, style = values[~np.isnan(values)], _SCORES[score][1]
    if len(values) == 0:
        return "-"
    spread = f" ± {values.std(ddof=1):{style}}" if score == "mcc" and len(values) > 1 else ""
    return f"{values.mean():{style}}{spread}"


def _markdown(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
