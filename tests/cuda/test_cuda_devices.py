"""Contexts, the pool and copies: what a call leaves behind, and on which GPU."""

import ctypes
import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import isofactor as iso
from isofactor import _core
from references import curved_sheet

X = curved_sheet(90, 2, 5)


@pytest.fixture
def driver(cuda, shim):
    return ctypes.CDLL(shim.__file__ if shim else "libcuda.so.1")


def in_a_new_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def current_context(driver):
    context = ctypes.c_void_p()
    assert driver.cuCtxGetCurrent(ctypes.byref(context)) == 0
    return context.value


def test_a_thread_with_no_context_is_left_with_none(driver):
    def search():
        iso.knn_graph(X, 3, n_jobs=1, device="cuda")
        return current_context(driver)

    assert in_a_new_thread(search) is None


def test_the_context_of_another_library_is_put_back(only_shim):
    def search():
        only_shim.cuCtxSetCurrent(ctypes.c_void_p(1234))
        iso.knn_graph(X, 3, n_jobs=1, device="cuda")
        return current_context(only_shim)

    assert in_a_new_thread(search) == 1234


def test_the_second_gpu_never_touches_the_first(only_shim):
    before = [only_shim.shim_uses_of_device(ordinal) for ordinal in (0, 1)]
    found = iso.LTSA(n_neighbors=6, n_jobs=1, device="cuda:1").fit(X).embedding_
    gc.collect()
    assert only_shim.shim_uses_of_device(0) == before[0]
    assert only_shim.shim_uses_of_device(1) > before[1]
    np.testing.assert_allclose(
        found, iso.LTSA(n_neighbors=6, n_jobs=1).fit(X).embedding_, atol=1e-4
    )


def test_the_driver_has_no_context_on_the_first_gpu(cuda, shim):
    if shim or len(cuda.devices()) < 2:
        pytest.skip("it needs two real GPUs")
    program = """
import ctypes, isofactor as iso
iso.LTSA(device="cuda:1").fit(iso.datasets.make_swiss_roll(300)[0])
driver, flags, active = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint(), ctypes.c_int()
for device in (0, 1):
    driver.cuDevicePrimaryCtxGetState(device, ctypes.byref(flags), ctypes.byref(active))
    print(active.value)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["0", "1"]


def test_the_pool_keeps_memory_until_the_last_of_it_is_released(cuda):
    gc.collect()
    rows = [cuda.Rows(_core.Rows.dense(np.ones((count, 8))), 1 << 20, 1) for count in (1, 4000)]
    rows.pop()
    cuda.wait()
    assert cuda.usage()["pool_bytes"] >= 4000 * 8 * 8
    in_a_new_thread(rows.clear)
    assert cuda.usage()["pool_bytes"] == 0


def test_copies_larger_than_the_pinned_memory(cuda, shim):
    size = 100_003 if shim else 5_000_003
    values, numbers = np.random.default_rng(0).random(size), np.arange(size + 1, dtype=np.int32)
    found = cuda.Matrix(_core.Matrix(values, numbers[:-1], numbers)).download()
    np.testing.assert_array_equal(found.values, values)
    np.testing.assert_array_equal(found.starts, numbers)


@pytest.mark.usefixtures("cuda")
def test_two_threads_share_a_gpu():
    inputs = [X, X[::-1] * 2]
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda rows: iso.knn_graph(rows, 4, n_jobs=1, device="cuda"), inputs))
    for rows, (_, indices) in zip(inputs, found, strict=True):
        np.testing.assert_array_equal(indices, iso.knn_graph(rows, 4, n_jobs=1)[1])
