"""Holds BLAS to one thread: our threads each call it, and its own would change its rounding.

threadpoolctl finds the libraries, but its limits will not do for calls that overlap. With MKL and
OpenMP they hold for one thread, and with other OpenBLAS builds only one thread may lift them.
It does not find Apple's Accelerate, which keeps its threads.
"""

import ctypes
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController

from . import _core

# NumPy's and SciPy's wheels each rename OpenBLAS's functions.
_OPENBLAS_SETTERS = [
    f"{prefix}openblas_set_num_threads{suffix}"
    for prefix in ("", "scipy_")
    for suffix in ("", "64_", "_64")
]


class _Count(NamedTuple):
    """A library's number of threads."""

    set: Any
    get: Callable[[], int] | None  # Without it, `set` returns what it replaced.
    is_per_thread: bool

    @classmethod
    def of(cls, library: Any) -> "_Count":
        symbols = library.dynlib
        if library.internal_api == "mkl":
            return cls(symbols.MKL_Set_Num_Threads_Local, None, True)
        if library.internal_api != "openblas":
            return cls(library.set_num_threads, library.get_num_threads, False)
        if library.threading_layer == "openmp" and hasattr(symbols, "omp_set_num_threads"):
            return cls(symbols.omp_set_num_threads, symbols.omp_get_max_threads, True)
        name = next(name for name in _OPENBLAS_SETTERS if hasattr(symbols, name))
        return cls(symbols[name], symbols[name.replace("_set_", "_get_")], False)

    def hold_to_one(self, until: ExitStack) -> None:
        until.callback(self.set, self.set(1) if self.get is None else self.get())
        self.set(1)


@cache
def _counts() -> list[_Count]:
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    counts = [_Count.of(library) for library in libraries]
    setters = [ctypes.cast(count.set, ctypes.c_void_p) for count in counts if count.is_per_thread]
    _core.install_thread_setters([setter.value or 0 for setter in setters])
    return counts


class _SerialBlas:
    """Each thread restores its own counts, and the last to leave restores those of the process."""

    def __init__(self) -> None:
        self._reset()
        if hasattr(os, "register_at_fork"):  # Windows has no fork.
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._shared = ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with ExitStack() as own:
            with self._lock:
                self._users += 1
                own.callback(self._leave)
                for count in _counts():
                    if count.is_per_thread or self._users == 1:
                        count.hold_to_one(until=own if count.is_per_thread else self._shared)
            yield

    def _leave(self) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._shared.close()


serial_blas = _SerialBlas()
