"""The figures of docs/scale.md: a Zarr store larger than the memory of the workers that read it."""

import multiprocessing
import os
import re
import shutil
import signal
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import isofactor as iso
from isofactor.metrics import mcc

da = pytest.importorskip("dask.array")
zarr = pytest.importorskip("zarr")

LARGE, SMALL, COLUMNS, CHUNK_ROWS = 500_000, 50_000, 2048, 5000
NOISE = 0.1
WORKERS, WORKER_GB, CALLER_GB = 2, 1.5, 2.0
# Two factors in float64, the piece and the outlier mark.
RESULT_BYTES_PER_ROW = 25
# The peak of the same run varies by about this much, with the order in which blocks arrive.
PEAK_JITTER_GB = 0.02

pytestmark = pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A store of noisy gene levels as `make_gene_sets` makes them, and the true factors."""
    path = tmp_path_factory.mktemp("scale") / "rows.zarr"
    rng = np.random.default_rng(0)
    Z = rng.random((LARGE, 2))
    peaks = (rng.random((2, COLUMNS // 2)) ** 1.5).astype(np.float32)
    widths = np.float32([[0.08], [0.25]])
    store = zarr.open(path, mode="w", shape=(LARGE, COLUMNS), chunks=(CHUNK_ROWS, -1), dtype="f4")
    for start in range(0, LARGE, CHUNK_ROWS):
        z = Z[start : start + CHUNK_ROWS, :, None].astype(np.float32)
        levels = np.exp(-0.5 * ((z - peaks) / widths) ** 2).reshape(CHUNK_ROWS, COLUMNS)
        noise = rng.standard_normal(levels.shape, np.float32)
        store[start : start + CHUNK_ROWS] = levels + NOISE * noise
    yield path, Z
    shutil.rmtree(path)


def peak_gb():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9


def die_once(folder, block, block_id=None):
    """The middle block is read twice. Its second reading, for placing, kills the worker."""
    if block_id[0] == LARGE // CHUNK_ROWS // 2:
        reading = len(list(folder.iterdir()))
        (folder / str(reading)).touch()
        if reading == 1:
            os.kill(os.getpid(), signal.SIGKILL)
    return block


def fit_on_cluster(path, n, deaths_folder):
    from isofactor._blocks.clusters import local_cluster

    with local_cluster(WORKERS, WORKERS, memory_limit=f"{WORKER_GB}GB") as client:
        client.run(exec, "import isofactor, zarr")
        workers = set(client.run(os.getpid).values())
        X = da.from_zarr(path)[:n]
        if deaths_folder:
            X = X.map_blocks(partial(die_once, deaths_folder), meta=X._meta)
        start = time.perf_counter()
        model = iso.Disentangler(2).fit(X)
        seconds, caller = time.perf_counter() - start, peak_gb()
        client.wait_for_workers(WORKERS)
        return {
            "seconds": seconds,
            "caller": caller,
            "worker": max(client.run(peak_gb).values()),
            "lost": len(workers - set(client.run(os.getpid).values())),
            "factors": model.embedding_,
            "verdict": model.diagnostics_.verdict,
        }


@pytest.fixture(scope="module")
def measure(data, add_row):
    def measure(n, deaths_folder=None):
        """In a new process, whose peak memory is that of this fit alone."""
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as caller:
            run = caller.submit(fit_on_cluster, data[0], n, deaths_folder).result()
        run["mcc"] = mcc(run["factors"], data[1][:n], "spearman")
        row = {
            "Rows": f"{n:,}",
            "Workers lost": run["lost"],
            "Seconds": f"{run['seconds']:.1f}",
            "Caller, GB": f"{run['caller']:.3f}",
            "Worker, GB": f"{run['worker']:.2f}",
            "Spearman MCC": f"{run['mcc']:.4f}",
            "Verdict": run["verdict"],
        }
        add_row(f"{COLUMNS:,} columns on {WORKERS} workers of {WORKER_GB} GB", row)
        return run

    return measure


@pytest.fixture(scope="module")
def large(measure):
    return measure(LARGE)


@pytest.fixture(scope="module")
def small(measure):
    return measure(SMALL)


def test_four_gigabytes_on_small_workers(large):
    assert large["mcc"] >= 0.98
    assert large["caller"] < CALLER_GB
    assert large["worker"] < WORKER_GB
    assert large["lost"] == 0  # One that passed its limit would have been restarted.


def test_ten_times_the_rows(small, large):
    assert large["seconds"] <= 12 * small["seconds"]
    results_gb = (LARGE - SMALL) * RESULT_BYTES_PER_ROW / 1e9
    assert large["caller"] - small["caller"] <= results_gb + PEAK_JITTER_GB


def sheet_rows(block):
    """Each block's rows, from its uniform draws: a sheet bent into 8 columns."""
    return np.hstack([np.sin(block * [3, 2]), np.cos(block * [3, 2]), block, block**2 / 8])


def fit_narrow_rows(n):
    from isofactor._blocks.clusters import local_cluster

    with local_cluster(WORKERS, WORKERS, memory_limit=f"{WORKER_GB}GB") as client:
        client.run(exec, "import isofactor")
        Z = da.random.default_rng(0).random((n, 2), chunks=(100_000, 2))
        start = time.perf_counter()
        model = iso.Disentangler(2).fit(Z.map_blocks(sheet_rows, chunks=(100_000, 8), dtype=float))
        seconds, caller = time.perf_counter() - start, peak_gb()
        return seconds, caller, mcc(model.embedding_[-100_000:], Z[-100_000:].compute(), "spearman")


def test_the_callers_memory_at_twenty_million_rows(add_row):
    """At 500,000 rows the results are too small to show beside the sample."""
    peaks = {}
    for n in (2_000_000, 20_000_000):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as caller:
            seconds, peaks[n], score = caller.submit(fit_narrow_rows, n).result()
        row = {"Seconds": f"{seconds:.1f}", "Caller, GB": f"{peaks[n]:.3f}", "MCC": f"{score:.4f}"}
        add_row("8 columns, made on the workers", {"Rows": f"{n:,}", **row})
        assert score >= 0.98
    results_gb = (max(peaks) - min(peaks)) * RESULT_BYTES_PER_ROW / 1e9
    assert peaks[max(peaks)] - peaks[min(peaks)] <= results_gb + PEAK_JITTER_GB


def test_the_ordinary_fit_agrees(data, small, add_row):
    X = zarr.open(data[0], mode="r")[:SMALL]
    start = time.perf_counter()
    ordinary = iso.Disentangler(2).fit(X).embedding_
    seconds, agreement = time.perf_counter() - start, mcc(small["factors"], ordinary)
    row = {"Rows": f"{SMALL:,}", "Seconds": f"{seconds:.1f}", "Pearson MCC": f"{agreement:.4f}"}
    add_row("The fit in memory, against the cluster's", row)
    assert agreement >= 0.99


def test_a_killed_worker_changes_nothing(measure, large, tmp_path):
    disturbed = measure(LARGE, tmp_path)
    assert disturbed["lost"] == 1
    np.testing.assert_array_equal(disturbed["factors"], large["factors"])
