"""What the machine offers: cores and memory."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from .errors import InputError
from .messages import Setting

# SciPy's OpenBLAS has work space for this many callers at once.
_MOST_THREADS = 64
_CGROUP_MEMORY_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def thread_count(n_jobs: int | None) -> int:
    """None means every core; negative numbers count back from there, as in joblib."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(Setting("n_jobs"), f" must be a non-zero integer or None, not {n_jobs!r}.")
    if n_jobs is None or n_jobs < 0:
        n_jobs = cpu_count() + 1 + (n_jobs or -1)  # It honours affinity and container quotas.
    return int(min(max(n_jobs, 1), _MOST_THREADS))


def memory_limit() -> float:
    """The bytes that this process could hold at best."""
    limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for file in _CGROUP_MEMORY_FILES:
        with suppress(OSError, ValueError):  # No such cgroup, or it says "max".
            limit = min(limit, int(Path(file).read_text()))
    return float(limit)


def require_memory(
    needed: float, job: str, advice: str = "Use fewer rows or fewer neighbours."
) -> None:
    limit = memory_limit()
    if needed > limit:
        raise InputError(
            f"{job} would need about {needed / 1e9:,.0f} GB of memory, and this machine has "
            f"{limit / 1e9:,.0f} GB. {advice}"
        )


@cache
def _blas_libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """Holds BLAS to one thread while any Python thread is inside the package.

    The core's own threads each call BLAS, and BLAS's threads would change its rounding.
    """

    def __init__(self) -> None:
        self._limiter: Any = None
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._users == 0:
                self._limiter = _blas_libraries().limit(limits=1)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    self._limiter.restore_original_limits()


serial_blas = _SerialBlas()
