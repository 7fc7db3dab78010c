"""What the machine offers: cores and memory."""

import math
import os
from contextlib import suppress
from functools import cache
from numbers import Integral
from pathlib import Path

from joblib import cpu_count

from . import cgroups
from .errors import InputError
from .messages import Setting

# SciPy's OpenBLAS has work space for this many callers at once.
_MOST_THREADS = 64


def thread_count(n_jobs: int | None) -> int:
    """None means every core; negative numbers count back from there, as in joblib."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(Setting("n_jobs"), f" must be a non-zero integer or None, not {n_jobs!r}.")
    if n_jobs is None or n_jobs < 0:
        n_jobs = cpu_count() + 1 + (n_jobs or -1)  # It honours affinity and container quotas.
    return int(min(max(n_jobs, 1), _MOST_THREADS))


def memory_limit() -> float:
    """The bytes that this process could hold at best."""
    limit = _address_space()
    if hasattr(os, "sysconf"):  # Windows has none.
        limit = min(limit, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for file in _cgroup_files():
        with suppress(OSError, ValueError):  # No such cgroup, or it says "max".
            limit = min(limit, int(file.read_text()))
    return float(limit)


@cache
def _cgroup_files() -> list[Path]:
    return cgroups.memory_files(Path("/proc/self"))


def _address_space() -> float:
    """What ``ulimit -v`` allows, as Grid Engine sets it."""
    try:
        import resource
    except ImportError:  # Windows has no such limit.
        return math.inf
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return math.inf if limit == resource.RLIM_INFINITY else limit


def require_memory(
    needed: float, job: str, advice: str = "Use fewer rows or fewer neighbours."
) -> None:
    limit = memory_limit()
    if needed > limit:
        raise InputError(
            f"{job} would need about {gigabytes(needed)} of memory, and this machine has "
            f"{gigabytes(limit)} for this process. {advice}"
        )


def gigabytes(size: float) -> str:
    return f"{size / 1e9:,.0f} GB" if size >= 1e10 else f"{size / 1e9:.2g} GB"
