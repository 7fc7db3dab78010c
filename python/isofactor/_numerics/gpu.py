"""The way to the CUDA module, which only some builds have and which loads on first use."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np

from .._util import _core
from .._util.errors import DeviceError, InputError
from .._util.messages import Setting
from .._util.types import Floats, Ints
from .matrix import SampleMatrix

_MODULE = "isofactor._cuda"
_MOST_SCRATCH_BYTES = 1 << 30
# Multiply-adds for one round of the search, at most, so that Ctrl-C is heard.
_LAUNCH_OPERATIONS = 2e13


def cuda_module() -> Any:
    """None in a build without CUDA."""
    try:
        return import_module(_MODULE)
    except ModuleNotFoundError as error:
        if error.name != _MODULE:
            raise
        return None


def ordinal_of(device: object) -> int | None:
    """The number of the GPU that `device` names, or None for the CPU."""
    match = re.fullmatch(r"cpu|cuda(?::([0-9]{1,9}))?", str(device))
    if match is None:
        raise InputError(Setting("device"), f' must be "cpu", "cuda" or "cuda:N", not {device!r}.')
    return None if match[0] == "cpu" else int(match[1] or 0)


class Gpu:
    """Keeps the samples on the device from one stage to the next."""

    def __init__(self, cuda: Any, ordinal: int, threads: int) -> None:
        self._cuda, self._ordinal, self._threads = cuda, ordinal, threads
        self._samples: SampleMatrix | None = None
        self._resident: Any = None

    def neighbors(self, samples: SampleMatrix, ids: Ints, k: int) -> tuple[Floats, Ints]:
        rows = self._rows(samples, ids)
        return self._cuda.nearest_neighbors(rows, k, _LAUNCH_OPERATIONS, self._threads)

    def frames(self, samples: SampleMatrix, ids: Ints, members: Ints, d: int) -> Any:
        rows = self._rows(samples, ids)
        return self._cuda.Frames(rows, members, d, _MOST_SCRATCH_BYTES, self._threads)

    def upload(self, matrix: _core.Matrix) -> Any:
        return self._cuda.Matrix(matrix, self._ordinal)

    def release(self) -> None:
        self._samples = self._resident = None

    def _rows(self, samples: SampleMatrix, ids: Ints) -> Any:
        if samples is not self._samples:
            self.release()
            self._resident = self._cuda.Rows(
                samples.rows(), _MOST_SCRATCH_BYTES, self._threads, self._ordinal
            )
            self._samples = samples
        return self._resident.select(ids.astype(np.int32, copy=False))


@contextmanager
def open_gpu(ordinal: int, threads: int) -> Iterator[Gpu]:
    cuda = cuda_module()
    if cuda is None:
        raise DeviceError(
            "This build of isofactor has no CUDA support. Install it again with "
            "CMAKE_ARGS=-DISOFACTOR_CUDA=ON, or use ",
            Setting("device", "cpu"),
            ".",
        )
    cuda.wait(ordinal)  # A GPU that cannot be opened fails here, before any work.
    gpu = Gpu(cuda, ordinal, threads)
    try:
        yield gpu
    finally:
        gpu.release()
