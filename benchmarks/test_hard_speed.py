"""The automatic fit's speed where it has most to try: on the corpus, and on noise as rows grow."""

from itertools import pairwise

import numpy as np
import pytest
from sklearn.impute import SimpleImputer

import contenders
import real_sets
from isofactor.datasets import make_gene_sets
from workloads import noise

# Seconds above which one run is enough; and by how much two timings of one job may differ.
LONG, JITTER = 3, 1.3
SIZES = (3000, 30_000, 300_000)


def torus(n):
    Z = np.random.default_rng(0).uniform(-np.pi, np.pi, (n, 2))
    return np.hstack([np.cos(Z), np.sin(Z)]) * [1, 0.7, 1, 0.7], Z


KINDS = {
    "clean": (make_gene_sets, "auto"),
    "torus": (torus, 2),
    "noisy": (lambda n: make_gene_sets(n, noise=0.5), 2),
    "Gaussian noise": (noise, "auto"),
    "uniform noise, two factors asked for": (lambda n: noise(n, "random"), 2),
}


@pytest.fixture
def seconds(worker, tmp_path):
    def best(contender, X, Z, **settings):
        np.savez(tmp_path / "data.npz", X=X, Z=Z)
        worker(contenders.load, contender, tmp_path / "data.npz", 10, settings)
        first = worker(contenders.run)[0]
        return min([first, *(worker(contenders.run)[0] for _ in range(2 * (first < LONG)))])

    return best


def test_the_corpus_takes_a_fraction_of_isomaps_time(seconds, add_row, pytestconfig):
    if not (corpus := real_sets.corpus(pytestconfig.getoption("--real-data"))):
        pytest.skip("the corpus is not in the --real-data folder")
    ours, peer = {}, {}
    for name, load in corpus.items():
        case = load()
        filled = SimpleImputer().fit_transform(case.X.reshape(len(case.X), -1).astype("f4"))
        ours[name] = seconds("Disentangler", case.X, case.Z, beside=case.beside, **case.settings)
        peer[name] = seconds("scikit-learn isomap", filled, case.Z)
    ours["All"], peer["All"] = sum(ours.values()), sum(peer.values())
    for name in ours:
        row = {"Set": name, "Disentangler": f"{ours[name]:.2f}", "Isomap": f"{peer[name]:.2f}"}
        add_row("The corpus, seconds", row)
    assert max(ours[name] for name in corpus) <= 0.15 * peer["All"]
    assert ours["All"] <= 0.4 * peer["All"]


times = {}


@pytest.mark.parametrize("kind", KINDS)
def test_no_input_takes_longer_than_a_larger_one(seconds, add_row, kind):
    make, d = KINDS[kind]
    times[kind] = [seconds("Disentangler", *make(n), n_components=d) for n in SIZES]
    row = {f"{n:,} rows": f"{time:.2f}" for n, time in zip(SIZES, times[kind], strict=True)}
    add_row("Growth, seconds", {"Input": kind} | row)
    assert all(smaller <= JITTER * larger for smaller, larger in pairwise(times[kind]))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "noise" in kind])
def test_noise_is_no_slow_path(kind):
    if not {"clean", kind} <= times.keys():
        pytest.skip("the growth of these inputs was not timed in this run")
    assert all(own <= 10 * clean for own, clean in zip(times[kind], times["clean"], strict=True))
    assert times[kind][1] <= 5 * times[kind][0]
