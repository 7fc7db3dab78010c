"""Scores the automatic fit on the corpus, and judges a change to the score without fitting again.

python benchmarks/corpus.py fit [--seed N] [--shuffle]    fits every set and keeps its pool
python benchmarks/corpus.py peers                         the last fits beside PCA and Isomap
python benchmarks/corpus.py rescore                       today's score, on the kept pools
python benchmarks/corpus.py ablate                        without each term and each proposer
"""

import argparse
import pickle
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from sklearn.decomposition import PCA, FastICA
from sklearn.impute import SimpleImputer
from sklearn.manifold import Isomap

import problems
import real_sets
from isofactor._fit import select
from isofactor._fit.answer import answer_of
from isofactor._fit.consensus import Consensus, Entry
from isofactor._fit.score import WEIGHTS, Score

LOST_BY = 0.05
PEER_ROWS, PEER_AXES = 1500, 50
N_PROBLEMS = 24


class Fit(NamedTuple):
    score: float
    verdict: str
    view: str
    seconds: float
    # Of the pool: its rows' truth, its scorer and its entries. Groups have no single pool.
    pool: tuple[real_sets.Case, Score, list[Entry]] | None


def load(folder, name):
    if name.startswith("problem "):
        own = problems.draw(int(name.split()[1]))
        return real_sets.Case(own.X, own.Z, np.arange(own.Z.shape[1]) < own.n_angles)
    return (real_sets.corpus(folder) | real_sets.generated(folder))[name]()


def groups(folder):
    real = list(real_sets.corpus(folder))
    aside = real_sets.set_aside(real)
    fair = [seed for seed in range(N_PROBLEMS) if problems.draw(seed).standing == "fair"]
    named = {
        "corpus": real,
        "set aside": [name for name in real if name in aside],
        "generator": list(real_sets.generated(folder)),
        "synthetic": [f"problem {seed}" for seed in fair],
    }
    return {group: names for group, names in named.items() if names}


def fit(arguments, name):
    case, pools = load(arguments.real_data, name), []
    if arguments.shuffle:
        case = case.take(np.random.default_rng(arguments.seed).permutation(len(case.X)))

    def spy(pool):
        pools.append(pool)
        return answer_of(pool)

    start = time.process_time()
    with warnings.catch_warnings(action="ignore"), mock.patch.object(select, "answer_of", spy):
        model = case.fitted(n_jobs=1, random_state=arguments.seed)
    seconds, score = time.process_time() - start, case.score(model.embedding_, model.periodic_)
    whole = [own for own in pools if len(own.problem.samples) == len(case.X)]
    pool = kept(whole[0], case) if whole and not model.piece_.any() else None
    return Fit(score, model.diagnostics_.verdict, model.view_, seconds, pool)


def kept(pool, case):
    """Each candidate is cut to its ranks on the pool's rows, so that it needs no data."""
    rows, entries = np.arange(len(pool.ids)), []
    for entry in pool.consensus(pool.count).entries:
        factors = np.where(entry.candidate.kinds.periodic, 2 * np.pi, 1) * entry.ranks
        bare = replace(entry.candidate, ids=rows, factors=factors, subspaces=None)
        entries.append(replace(entry, candidate=bare))
    return real_sets.Case(None, case.Z[pool.ids], case.is_angle), pool.score, entries


def chosen(fit, change):
    """The consensus's score once `change` has altered each entry, or dropped it by giving None."""
    if fit.pool is None:
        return fit.score
    truth, scorer, entries = fit.pool
    entries = [new for own in entries if (new := change(own, scorer))] or entries
    found = Consensus(sorted(entries, key=lambda own: -own.score)).at(
        entries[0].candidate.ids, None
    )
    return truth.score(found.factors, found.kinds.periodic)


def rescored(entry, scorer):
    """The steps in time need rows that were not kept, so their term stays as it was."""
    terms = scorer.terms(entry.ranks, entry.candidate.kinds)
    return replace(entry, terms=terms | {"steps": entry.terms["steps"]})


def without_term(name, entry, _):
    return replace(entry, terms=entry.terms | {name: 0.0})


def without_word(word, entry, _):
    return None if word in words(entry) else entry


def words(entry):
    origin = entry.candidate.origin
    return {origin.method, *origin.variant.split()}


def peer_scores(folder, name):
    """They get the bare array, with column means in its gaps, and a second column for an angle."""
    case = load(folder, name)
    rows = np.sort(np.random.default_rng(0).permutation(len(case.X))[:PEER_ROWS])
    table = SimpleImputer().fit_transform(case.X.reshape(len(case.X), -1).astype("f4"))[rows]
    scores = PCA(min(PEER_AXES, *table.shape), random_state=0).fit_transform(table)
    width = min(case.Z.shape[1] + case.is_angle.sum(), table.shape[1])
    with warnings.catch_warnings(action="ignore"):
        both = scores[:, :width], Isomap(n_neighbors=12, n_components=width).fit_transform(scores)
        found = [FastICA(width, random_state=0).fit_transform(own) for own in both]
    return [case.score(own, np.zeros(width, bool), rows) for own in found]


def print_peers(fits, names, folder):
    with ProcessPoolExecutor() as workers:
        peers = np.array(list(workers.map(partial(peer_scores, folder), names)))
    own = np.array([fits[name].score for name in names])
    print("| Set | isofactor | Verdict | View | PCA | Isomap |\n|---|---|---|---|---|---|")
    for name, (pca, isomap) in zip(names, peers, strict=True):
        found = fits[name]
        cells = f"{found.score:.2f}", found.verdict, str(found.view), f"{pca:.2f}", f"{isomap:.2f}"
        print("|", " | ".join([name, *cells]), "|")
    print("| **Mean** | {:.3f} | | | {:.3f} | {:.3f} |".format(own.mean(), *peers.mean(axis=0)))
    print("Lost:", *np.array(names)[own < peers.max(axis=1) - LOST_BY])


def print_means(title, scores, named):
    means = [f"{group} {np.mean([scores[n] for n in own]):.3f}" for group, own in named.items()]
    print(f"{title:32}", *means, sep="  ", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=["fit", "peers", "rescore", "ablate"])
    parser.add_argument("--real-data", type=Path, default=real_sets.FOLDER)
    parser.add_argument("--cache", type=Path, default=Path("build/pools.pickle"))
    parser.add_argument("--only", help='one group, such as "corpus"')
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--shuffle", action="store_true", help="give the rows in another order")
    arguments = parser.parse_args()
    named = {k: v for k, v in groups(arguments.real_data).items() if arguments.only in (None, k)}
    names = list(dict.fromkeys(name for own in named.values() for name in own))
    if arguments.action == "fit":
        with ProcessPoolExecutor() as workers:
            fits = dict(zip(names, workers.map(partial(fit, arguments), names), strict=True))
        arguments.cache.parent.mkdir(exist_ok=True)
        arguments.cache.write_bytes(pickle.dumps({name: tuple(fits[name]) for name in names}))
    fits = {name: Fit(*own) for name, own in pickle.loads(arguments.cache.read_bytes()).items()}
    print_means("As fitted", {name: own.score for name, own in fits.items()}, named)

    changes = {}
    if arguments.action == "peers":
        print_peers(fits, named["corpus"], arguments.real_data)
    elif arguments.action == "rescore":
        changes = {"Today's score": rescored}
    elif arguments.action == "ablate":
        entries = [entry for own in fits.values() if own.pool for entry in own.pool[2]]
        changes = {"On the pools' rows": lambda entry, _: entry}
        changes |= {f"Without {name}": partial(without_term, name) for name in WEIGHTS}
        for word in sorted(set().union(*map(words, entries))):
            changes[f"Without proposals: {word}"] = partial(without_word, word)
    for title, change in changes.items():
        print_means(title, {name: chosen(fits[name], change) for name in names}, named)


if __name__ == "__main__":
    main()
