"""Fits in threads and in child processes, and fits that are interrupted."""

import multiprocessing
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest
from subjects import ALL, GENES, assert_same, fit, on_genes
from threadpoolctl import threadpool_info

PATIENCE = 300


def fit_on_genes(name):
    return fit(name, GENES)


def assert_as_clean(models):
    for name, model in zip(ALL, models, strict=True):
        assert_same(model.transform(GENES + 0.01), on_genes(name).transform(GENES + 0.01))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_multiprocessing(start):
    fit_on_genes("automatic")  # The parent has used its threads before it forks.
    with multiprocessing.get_context(start).Pool(2) as pool:
        assert_as_clean(pool.map_async(fit_on_genes, ALL).get(PATIENCE))


def test_joblib():
    parallel = joblib.Parallel(2, timeout=PATIENCE, max_nbytes=1000)  # X arrives as a memory map.
    assert_as_clean(parallel(joblib.delayed(fit)(name, GENES) for name in ALL))


@pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
def test_python_threads():
    before = [library["num_threads"] for library in threadpool_info()]
    with ThreadPoolExecutor(len(ALL)) as pool:
        assert_as_clean(pool.map(fit_on_genes, ALL, timeout=PATIENCE))
    assert [library["num_threads"] for library in threadpool_info()] == before


def test_threads_share_a_model_at_its_first_use():
    model = fit_on_genes("ltsa")
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(model.transform, [GENES] * 4, timeout=PATIENCE):
            assert_same(found, model.embedding_)


# Each of these fits would take minutes.
INTERRUPTED = """
import signal
import numpy as np
import isofactor as iso

signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).random((400_000, 40), np.float32)
for name in ("HessianEigenmaps", "LTSA", "LaplacianEigenmaps", "GeodesicEmbedding", "Disentangler"):
    model = getattr(iso, name)(n_jobs=2)
    try:
        print("started", flush=True)
        model.fit(X)
    except KeyboardInterrupt:
        print("fitted" if hasattr(model, "embedding_") else "interrupted", flush=True)
"""


def test_ctrl_c():
    command = [sys.executable, "-c", INTERRUPTED]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            for _ in range(5):
                assert child.stdout.readline() == "started\n"
                time.sleep(0.7)
                child.send_signal(signal.SIGINT)
                sent = time.monotonic()
                assert child.stdout.readline() == "interrupted\n"
                assert time.monotonic() - sent < 15
        finally:
            child.kill()
