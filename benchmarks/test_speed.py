"""Speed beside the peers. The timings come first, and the ratios are then checked from them."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from unittest import mock

import numpy as np
import pytest

import contenders
from workloads import SCALE, SPEED

# Seconds above which one run is enough. LTSA always gets three, as two of its times are compared.
LONG = 5
AGAINST_FASTER_PEER = {"roll 20k": 25, "genes 20k": 20, "genes 20k, 3 factors": 20, "images 3k": 10}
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


@pytest.fixture
def worker():
    """A fresh process, without the variables that hold OpenBLAS to slow kernels."""
    with mock.patch.dict(os.environ):
        for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
            os.environ.pop(name, None)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            yield lambda *call: pool.submit(*call).result()


@pytest.mark.parametrize(
    ("workload", "contender"), [(w, c) for w in SPEED for c in contenders.CONTENDERS] + AT_SCALE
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
    if contender == "Disentangler" and workload in SPEED:
        assert result["mcc"] >= 0.97


def timed(workload, contender):
    if (workload, contender) not in results:
        pytest.skip(f"{contender} was not timed on {workload} in this run")
    return results[workload, contender]


def faster_peer(workload):
    peers = ["scikit-learn hessian"] + ["tapkee hlle"] * ("3 factors" not in workload)
    return min(peers, key=lambda peer: timed(workload, peer)["seconds"])


@pytest.mark.parametrize("workload", SPEED)
@pytest.mark.parametrize(
    "contender", ["HessianEigenmaps", "LTSA", "Disentangler", "LaplacianEigenmaps", "knn_graph"]
)
def test_ratio(add_row, workload, contender):
    if contender == "LaplacianEigenmaps":
        peer, target = "scikit-learn spectral", 2
    elif contender == "knn_graph":
        peer, target = "scikit-learn neighbours", 2
    else:
        peer = faster_peer(workload)
        target = 3 if contender == "Disentangler" else AGAINST_FASTER_PEER[workload]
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


def test_ten_times_the_rows_take_under_twenty_times_as_long():
    assert timed("roll 1M", "LTSA")["seconds"] < 20 * timed("roll 100k", "LTSA")["seconds"]
