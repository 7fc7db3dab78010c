"""Speed beside the peers. The timings come first, and the ratios are then checked from them."""

from concurrent.futures.process import BrokenProcessPool
from functools import cache

import numpy as np
import pytest

import contenders
from workloads import SCALE, SPEED

# Seconds above which one run is enough. LTSA always gets three, as two of its times are compared.
LONG = 5
# How many times faster than the faster peer, on each of the SPEED workloads in turn.
AGAINST_FASTER_PEER = {
    "HessianEigenmaps": (100, 100, 100, 40),
    "LTSA": (25, 20, 20, 10),
    "Disentangler": (70, 60, 70, 25),
}
SIDE_BY_SIDE = [
    *AGAINST_FASTER_PEER,
    "LaplacianEigenmaps",
    "knn_graph",
    "scikit-learn hessian",
    "scikit-learn spectral",
    "scikit-learn neighbours",
    "tapkee hlle",
    "umap",
    "faiss",
]
AT_SCALE = [
    ("roll 3k", "LTSA"),
    ("roll 3k", "scikit-learn hessian"),
    ("roll 100k", "LTSA"),
    ("roll 100k", "scikit-learn hessian"),
    ("roll 300k", "LTSA"),
    *(
        (w, c)
        for w in ("roll 1M", "genes 100k, 5 factors")
        for c in ("LTSA", "HessianEigenmaps", "Disentangler")
    ),
    ("roll 10M", "Disentangler"),
    *(("noise 20k", c) for c in ("knn_graph", "scikit-learn neighbours", "faiss")),
]

results = {}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    @cache
    def save(workload):
        make, k = (SPEED | SCALE)[workload]
        file = tmp_path_factory.mktemp("workload") / "data.npz"
        X, Z = make()
        np.savez(file, X=X, Z=Z)
        return file, k

    return save


@pytest.mark.parametrize(
    ("workload", "contender"), [(w, c) for w in SPEED for c in SIDE_BY_SIDE] + AT_SCALE
)
def test_time(benchmark, worker, saved, add_row, workload, contender):
    if contender == "tapkee hlle" and "3 factors" in workload:
        pytest.skip("tapkee's HLLE fails above two dimensions")
    worker(contenders.load, contender, *saved(workload))
    runs = []
    benchmark.group = workload
    try:
        benchmark.pedantic(lambda: runs.append(worker(contenders.run)), rounds=1)
    except BrokenProcessPool:
        pytest.fail(f"{contender} crashed its process")
    if runs[0][0] < LONG or contender == "LTSA":
        runs += [worker(contenders.run) for _ in range(2)]
    seconds, stages = min(runs, key=lambda run: run[0])
    result = results[workload, contender] = {"seconds": seconds, **worker(contenders.assess)}
    benchmark.extra_info.update(result)

    row = {"Workload": workload, "Contender": contender, "Best seconds": f"{seconds:.3g}"}
    row |= {name: f"{value:.3f}" for name, value in (result | stages).items() if name != "seconds"}
    add_row("Times", row)
    # A time counts only with a right answer.
    if contender in ("HessianEigenmaps", "LTSA"):
        assert result["linear_fit"] > 0.95
    if contender == "Disentangler":
        assert result["mcc"] >= 0.97


def timed(workload, contender):
    if (workload, contender) not in results:
        pytest.skip(f"{contender} was not timed on {workload} in this run")
    return results[workload, contender]


def faster_peer(workload):
    peers = ["scikit-learn hessian"] + ["tapkee hlle"] * ("3 factors" not in workload)
    return min(peers, key=lambda peer: timed(workload, peer)["seconds"])


RATIOS = [
    *(
        (workload, contender, None, target)
        for contender, targets in AGAINST_FASTER_PEER.items()
        for workload, target in zip(SPEED, targets, strict=True)
    ),
    *((workload, "Disentangler", "umap", 10) for workload in SPEED),
    *((workload, "LaplacianEigenmaps", "scikit-learn spectral", 2) for workload in SPEED),
    *((workload, "knn_graph", "scikit-learn neighbours", 2) for workload in SPEED),
    ("noise 20k", "knn_graph", "faiss", 1),
]


@pytest.mark.parametrize(("workload", "contender", "peer", "target"), RATIOS)
def test_ratio(add_row, workload, contender, peer, target):
    peer = peer or faster_peer(workload)
    ratio = timed(workload, peer)["seconds"] / timed(workload, contender)["seconds"]
    add_row(
        "Ratios",
        {
            "Contender": contender,
            "Workload": workload,
            "Against": peer,
            "Ratio": f"{ratio:.1f}",
            "Target": target,
        },
    )
    assert ratio >= target


@pytest.mark.parametrize("workload", ["roll 1M", "genes 100k, 5 factors"])
def test_large_fits_take_less_than_a_peer_at_100k(workload):
    ours = timed(workload, "LTSA")
    assert ours["seconds"] < timed("roll 100k", "scikit-learn hessian")["seconds"]
    assert ours["peak_gb"] < 6


def test_ten_times_the_rows_take_at_most_thirteen_times_as_long():
    assert timed("roll 1M", "LTSA")["seconds"] <= 13 * timed("roll 100k", "LTSA")["seconds"]


@pytest.mark.parametrize("run", [("roll 1M", "LTSA"), ("roll 10M", "Disentangler")], ids=" ".join)
def test_the_largest_fits_need_at_most_three_gigabytes(run):
    assert timed(*run)["peak_gb"] <= 3


def test_ten_million_rows_take_a_fraction_of_a_peers_time_at_100k():
    peer = timed("roll 100k", "scikit-learn hessian")
    assert timed("roll 10M", "Disentangler")["seconds"] <= 0.15 * peer["seconds"]
