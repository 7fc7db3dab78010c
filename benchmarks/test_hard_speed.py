"""The automatic fit's speed where it has most to try: on real tables, and on noise as rows grow."""

from itertools import pairwise

import numpy as np
import pytest
from sklearn.impute import SimpleImputer

import contenders
import real_data
from isofactor.datasets import make_gene_sets
from workloads import noise

# Seconds above which one run is enough; and by how much two timings of one job may differ.
LONG, JITTER = 3, 1.3
TABLES = {
    "gas_sensors": {},
    "wifi_theatre": {"missing": "fill"},
    "ble_rssi": {"missing": "fill"},
    "alanine": {"view": "points"},
    "head_direction": {"periodic": 1},
    "place_cells": {},
}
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


@pytest.mark.parametrize("name", TABLES)
def test_a_real_table_takes_no_longer_than_isomap(seconds, add_row, pytestconfig, name):
    case = real_data.measurements(pytestconfig.getoption("--real-data"), name)
    filled = SimpleImputer().fit_transform(case.X.reshape(len(case.X), -1))
    ours = seconds("Disentangler", case.X, case.Z, **TABLES[name])
    peer = seconds("scikit-learn isomap", filled, case.Z)
    figures = {"Disentangler": ours, "Isomap": peer, "Ratio": ours / peer}
    row = {"Table": name, "Rows": f"{len(filled):,}"}
    add_row("Real tables, seconds", row | {key: f"{x:.2f}" for key, x in figures.items()})
    assert ours <= peer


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
