"""BLAS stays at one thread inside the package, and is left as it was found."""

import ctypes
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

import isofactor as iso
from isofactor._util import blas
from isofactor._util.blas import serial_blas

LIBRARIES = ThreadpoolController().select(user_api="blas")


def real_counts():
    return {library["num_threads"] for library in LIBRARIES.info()}


class FakeMkl:
    """It keeps a count for each thread, and 0 there means the process's count of 2."""

    def __init__(self):
        self.local, self.limited = {}, set()
        setter = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(self.set)
        self.internal_api, self.dynlib = "mkl", SimpleNamespace(MKL_Set_Num_Threads_Local=setter)

    def set(self, count):
        thread = threading.get_native_id()
        previous, self.local[thread] = self.local.get(thread, 0), count
        self.limited |= {thread} if count == 1 else set()
        return previous

    def counts(self):
        return {self.local.get(threading.get_native_id()) or 2}


@pytest.fixture
def mkl(monkeypatch):
    library = FakeMkl()
    found = SimpleNamespace(select=lambda user_api: SimpleNamespace(lib_controllers=[library]))
    with monkeypatch.context() as patch:
        patch.setattr(blas, "ThreadpoolController", lambda: found)
        blas._counts.cache_clear()
        yield library
    blas._counts.cache_clear()
    blas._counts()


@pytest.fixture(params=["installed", "one for each thread"])
def counts(request):
    if request.param == "installed":
        with threadpool_limits(2, "blas"):
            yield real_counts
    else:
        yield request.getfixturevalue("mkl").counts


def test_overlapping_calls_each_get_one_thread_and_leave_the_counts_as_they_were(counts):
    first, second = serial_blas(), serial_blas()
    with ThreadPoolExecutor(1) as pool:

        def elsewhere(call, *arguments):
            return pool.submit(call, *arguments).result()

        before = counts(), elsewhere(counts)
        first.__enter__()
        elsewhere(second.__enter__)
        together = counts(), elsewhere(counts)
        first.__exit__(None, None, None)
        left_alone = elsewhere(counts)
        elsewhere(second.__exit__, None, None, None)
        assert (together, left_alone) == (({1}, {1}), {1})
        assert (counts(), elsewhere(counts)) == before


def test_nested_calls_and_errors_restore_the_counts(counts):
    before = counts()
    with serial_blas():
        with pytest.raises(ZeroDivisionError), serial_blas():
            divmod(1, 0)
        assert counts() == {1}
    assert counts() == before


def test_the_cores_threads_limit_themselves(mkl):
    iso.knn_graph(np.random.default_rng(0).random((2000, 40)), 5, n_jobs=3)
    assert len(mkl.limited - {threading.get_native_id()}) >= 2
    assert mkl.counts() == {2}
