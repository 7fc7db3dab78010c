"""``isofactor reproduce``: the paper's comparison and its sharpness study."""

from argparse import Namespace
from itertools import count

from threadpoolctl import threadpool_limits

from .._reproduce.settings import METHODS, SETTINGS
from .._util.errors import message_of
from .._util.flags import with_flags
from .._util.output import staged_output
from . import console


def run_reproduce(arguments: Namespace) -> None:
    from .._reproduce.figures import study_figures
    from .._reproduce.outcome import Outcome, Run
    from .._reproduce.stored import choose_manifolds
    from .._reproduce.study import Study
    from .._reproduce.tables import markdown_report, results_csv, score_table
    from ..nn._batches import usable_device
    from ..plot._contrast import save_compact

    usable_device(arguments.device)
    study = Study(
        arguments.out,
        SETTINGS[arguments.setting],
        choose_manifolds(arguments.manifolds),
        [METHODS[name] for name in arguments.methods],
        arguments.seeds,
        {"device": arguments.device, "n_jobs": arguments.jobs, "verbose": not arguments.quiet},
    )
    runs, numbers = study.runs(), count(1)

    def report(run: Run, result: Outcome | Exception) -> None:
        label = f"[{next(numbers)}/{len(runs)}] {run.manifold}, seed {run.seed}, {run.method}"
        if isinstance(result, Exception):
            console.note(f"{label} failed: {with_flags(message_of(result))}")
        elif not arguments.quiet:
            console.note(f"{label}: {result.headline}, error {result.reconstruction_error:.2%}")

    # torch takes its thread count from OpenMP, so this one limit covers it and BLAS.
    with threadpool_limits(arguments.jobs):
        outcomes = study.complete(runs, report)

    texts = {"results.csv": results_csv(outcomes), "table.md": markdown_report(study, outcomes)}
    with staged_output(study.folder, list(texts), force=True) as scratch:
        for name, text in texts.items():
            (scratch / name).write_text(text, encoding="utf-8")
    for name, figure in study_figures(study, outcomes):
        with staged_output(study.folder / "figures", [name], force=True) as scratch:
            save_compact(figure, scratch / name)

    if not arguments.quiet:
        console.result(
            f"Spearman MCC of held-out samples:\n\n{score_table(study, outcomes, 'mcc')}"
        )
        console.result(f"\nWrote table.md, results.csv and figures/ in {study.folder}")
    if failed := len(runs) - len(outcomes):
        raise RuntimeError(f"{failed} of {len(runs)} runs failed. The same command retries them.")
