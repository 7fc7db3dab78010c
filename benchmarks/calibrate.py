"""Fits the model behind `diagnostics_.confidence`, and measures it on sets that it has not seen.

    python benchmarks/calibrate.py [--write] [--picture FILE]

It fits random problems of known answer and the corpus, and keeps the measures of every answer that
the search judged on the way. Those are cached: delete the cache after changing the fit.
"""

import argparse
import pickle
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from scipy.optimize import linear_sum_assignment, minimize
from scipy.special import expit
from scipy.stats import spearmanr

import isofactor as iso
import problems
import real_sets
from development_cases import UNANSWERABLE
from isofactor._fit import answer as judging
from isofactor._fit import pipeline
from isofactor._verdict import confidence
from real_score import mixed_mcc

NAMES = list(confidence.REASONS)
FOLDS = 5
POWERS = (1, 3)
WRONG_BELOW, RIGHT_FROM = 0.9, 0.97
# A factor that the data cannot fix is worth no more than this, however lucky it was.
UNFIXED = 0.85
PURE_NOISE = ("noise", "uniform noise", "noise, one factor")
# Against the mean absolute error: trusting a wrong fit, and doubting a right one.
PRICE_OF_TRUST, PRICE_OF_DOUBT = 0.35, 0.1
# Trust costs so many times more where the data allow no answer.
PRICE_OF_VOID = 3
# A right fit that does not end the search costs time.
PRICE_OF_SEARCH = 0.1
# Settings that a user may get wrong, each tried on every so many problems.
MISTAKES = (
    lambda d: {"method": "lem", "n_neighbors": 12},
    lambda d: {"method": "geodesic", "n_neighbors": 15, "n_components": d + 1},
    lambda d: {"method": "ltsa", "n_neighbors": 20},
    lambda d: {"method": "geodesic", "n_neighbors": 15, "n_components": max(d - 1, 1)},
    lambda d: {"method": "geodesic", "n_neighbors": 15, "periodic": 1},
    lambda d: {"n_components": d + 1},
)


class Judged(NamedTuple):
    source: str  # Everything from one source is left out together.
    is_real: bool
    is_final: bool
    standing: str  # As a problem's.
    measures: np.ndarray  # Factors by NAMES.
    scores: np.ndarray  # Of each factor; NaN if there is no truth.


def judged_while_fitting(case, source, standing, is_real=False, **settings):
    answers, judge = [], judging.judged

    def spy(pool, d):
        answer = judge(pool, d)
        if len(pool.problem.samples) == len(case.X) and pool.problem.beside.progress is not quiet:
            answers.append(answer)
        return answer

    quiet = iso._util.beside.Beside().progress  # That of a problem within the problem.
    with (
        warnings.catch_warnings(action="ignore"),
        mock.patch.object(judging, "judged", spy),
        mock.patch.object(pipeline, "advice_on", return_value=None),
    ):
        d = case.fitted(n_jobs=1, **settings).n_components_
    answers = [own for own in answers if len(own.candidate.kinds) == d]
    return [
        Judged(
            source,
            is_real,
            own is answers[-1],
            standing,
            np.column_stack([own.evidence.measures[name] for name in NAMES]),
            factor_scores(case, own.candidate, is_real),
        )
        for own in answers
    ]


def factor_scores(case, found, is_real):
    """Real data have causes that nobody recorded, so there two factors may follow the same one."""
    table = np.array(
        [
            [
                mixed_mcc(y[:, None], np.array([is_angle]), z[:, None], [is_loop])
                for z, is_loop in zip(case.Z[found.ids].T, case.is_angle, strict=True)
            ]
            for y, is_angle in zip(found.factors.T, found.kinds.periodic, strict=True)
        ]
    )
    if is_real or table.size == 0:
        return table.max(axis=1) if is_real else np.full(len(table), np.nan)
    scores, (rows, columns) = np.zeros(len(table)), linear_sum_assignment(table, maximize=True)
    scores[rows] = table[rows, columns]
    return scores


def measured(job):
    kind, key, folder = job
    if kind == "real":
        case = real_sets.corpus(folder)[key]()
        return [
            j
            for own in (case, case.smaller())
            for j in judged_while_fitting(own, key, "fair", True)
        ]
    if kind == "void":
        make, d = UNANSWERABLE[key]
        X = make(np.random.default_rng(0))[:1000]
        return judged_while_fitting(
            real_sets.Case.open(X, np.empty((len(X), 0))), key, "void", n_components=d
        )
    problem = problems.draw(key)
    d, name = problem.Z.shape[1], f"{key}: {problem.name}"
    case = real_sets.Case(problem.X, problem.Z, np.arange(d) < problem.n_angles)
    found = judged_while_fitting(case, name, problem.standing)
    try:
        mistake = MISTAKES[key % len(MISTAKES)](d)
        standing = "void" if problem.standing == "void" else "odd"
        return found + judged_while_fitting(case, name, standing, **mistake)
    except iso.InputError:
        return found


def gathered(n_problems, folder, cache):
    jobs = [("real", name, folder) for name in real_sets.corpus(folder)]
    jobs += [("void", name, None) for name in UNANSWERABLE]
    jobs += [("problem", seed, None) for seed in range(n_problems)]
    known = pickle.loads(cache.read_bytes()) if cache.exists() else {}
    missing = [job for job in jobs if job[:2] not in known]
    with ProcessPoolExecutor() as pool:
        for job, found in zip(missing, pool.map(measured, missing), strict=True):
            known[job[:2]] = [tuple(own) for own in found]
            cache.write_bytes(pickle.dumps(known))
    return [Judged(*own) for job in jobs for own in known[job[:2]]]


def predicted(scales, measures):
    return (1 + confidence.error_variance(measures, *scales).sum(axis=1)) ** -0.5


def fitted_scales(answers):
    """Half the weight is on real data, and on either side half is on the final answers."""
    measures, sizes = (
        np.vstack([own.measures for own in answers]),
        [len(own.scores) for own in answers],
    )
    starts = np.cumsum([0, *sizes[:-1]])
    is_real, is_final, standing = (np.array([own[at] for own in answers]) for at in (1, 2, 3))
    kinds = 2 * is_real + is_final
    weights = 1 / np.bincount(kinds)[kinds] * np.where(is_final, 0.4, 0.1)
    scores = np.hstack([own.scores for own in answers])
    scores = np.where(np.repeat(standing == "void", sizes), np.minimum(scores, UNFIXED), scores)
    scores[np.repeat([own.source in PURE_NOISE for own in answers], sizes)] = 0
    shares = np.repeat(weights / sizes, sizes) * ~np.isnan(scores)
    worst, scores = np.minimum.reduceat(scores, starts), np.nan_to_num(scores)
    is_wrong = (worst < WRONG_BELOW) | (standing == "void")
    price = PRICE_OF_TRUST * is_wrong * np.where((standing == "void") & is_final, PRICE_OF_VOID, 1)
    is_right = (worst >= RIGHT_FROM) & (standing == "fair")
    typical = [np.quantile(own[own > 1e-3], 0.8) if own.max() > 1e-3 else 1 for own in measures.T]
    start = np.log([typical, np.full(len(NAMES), 2)]).ravel()

    def loss(logs):
        found = predicted(np.exp(logs).reshape(2, -1), measures).clip(0, 1 - 1e-6)
        error = shares @ np.hypot(found - scores, 0.005)
        least = np.arctanh(np.minimum.reduceat(found, starts))
        trust, rest = (
            5 * (least - np.arctanh(limit))
            for limit in (confidence.TRUSTED_FROM, confidence.SETTLED_FROM)
        )
        risk = price * np.logaddexp(0, trust) / 2
        risk += is_right * (PRICE_OF_DOUBT * expit(-trust) + PRICE_OF_SEARCH * expit(-rest))
        # The last term holds a measure that seldom shows near its start.
        return error + weights @ risk + 5e-4 * ((logs - start) ** 2).sum()

    bounds = [(None, None)] * len(NAMES) + [np.log(POWERS)] * len(NAMES)
    return np.exp(minimize(loss, start, method="L-BFGS-B", bounds=bounds).x).reshape(2, -1)


def left_out(answers):
    """Each final answer, with the confidence of a model that saw nothing from its source."""
    sources = sorted({(own.is_real, own.source) for own in answers})
    fold = {source: at % FOLDS for at, (_, source) in enumerate(sources)}
    models = [
        fitted_scales([own for own in answers if fold[own.source] != k]) for k in range(FOLDS)
    ]
    return [
        (own, predicted(models[fold[own.source]], own.measures)) for own in answers if own.is_final
    ]


def report(results):
    real = [(own.scores, found) for own, found in results if own.is_real]
    if real:
        scores, found = map(np.hstack, zip(*real, strict=True))
        is_trusted = found >= confidence.TRUSTED_FROM
        print(f"{len(scores)} factors of real data, left out:")
        print(
            f"  rank correlation {spearmanr(found, scores)[0]:.2f}, "
            f"mean error {abs(found - scores).mean():.3f}"
        )
        for name, chosen in {"over 0.95": scores > 0.95, "under 0.8": scores < 0.8}.items():
            print(f"  trusted, of those {name}: {is_trusted[chosen].sum()} of {chosen.sum()}")
    print("Synthetic fits that are trusted, left out:")
    for name, holds in {
        f"with every factor over {RIGHT_FROM}": lambda own: (
            own.standing == "fair" and own.scores.min() >= RIGHT_FROM
        ),
        f"with a factor under {WRONG_BELOW}": lambda own: (
            own.standing != "void" and own.scores.min() < WRONG_BELOW
        ),
        "with no answer": lambda own: own.standing == "void",
    }.items():
        least = np.array([found.min() for own, found in results if not own.is_real and holds(own)])
        print(f"  {name}: {(least >= confidence.TRUSTED_FROM).sum()} of {len(least)}")


def draw(results, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(5.2, 4.8), layout="constrained")
    axes.plot([0, 1], [0, 1], color="0.8", zorder=0)
    for limit in (confidence.FAILED_BELOW, confidence.TRUSTED_FROM):
        axes.axvline(limit, color="0.8", linestyle=":", zorder=0)
    for is_real, label, colour in ((False, "synthetic", "0.6"), (True, "real", "C0")):
        chosen = [
            (own.scores, found)
            for own, found in results
            if own.is_real == is_real and own.standing != "void"
        ]
        scores, found = map(np.hstack, zip(*chosen, strict=True))
        axes.scatter(found, scores, s=12, color=colour, alpha=0.7, linewidths=0, label=label)
    axes.set(xlabel="Confidence, with the set left out", ylabel="Correlation with the true factor")
    axes.legend(loc="upper left", title="One factor of a set that is")
    figure.savefig(path, dpi=110)


def write(scales):
    rows = "".join(
        f'    "{name}": ({limit:.3g}, {power:.3g}),\n'
        for name, limit, power in zip(NAMES, *scales, strict=True)
    )
    Path(__file__).parents[1].joinpath("python/isofactor/_verdict/scales.py").write_text(
        '"""Written by benchmarks/calibrate.py, which is the only source of these numbers."""\n\n'
        "# For each measure: the limit at which it alone ends the trust, and its power.\n"
        f"SCALES: dict[str, tuple[float, float]] = {{\n{rows}}}\n"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--problems", type=int, default=168)
    parser.add_argument("--real-data", type=Path, default=real_sets.FOLDER)
    parser.add_argument("--cache", type=Path, default=Path("build/calibration.pickle"))
    parser.add_argument("--picture", type=Path, help="draw confidence against the true score")
    parser.add_argument("--write", action="store_true", help="put the numbers into the package")
    arguments = parser.parse_args()
    arguments.cache.parent.mkdir(exist_ok=True)
    answers = gathered(arguments.problems, arguments.real_data, arguments.cache)
    report(results := left_out(answers))
    if arguments.picture:
        draw(results, arguments.picture)
    if arguments.write:
        write(fitted_scales(answers))


if __name__ == "__main__":
    main()
