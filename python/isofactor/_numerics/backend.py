"""The three heavy stages of a fit, on the CPU or on a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

from .._util import _core
from .._util.runtime import thread_count
from .._util.types import Floats, Ints
from .gpu import Gpu, open_gpu, ordinal_of
from .matrix import SampleMatrix
from .spectrum import Manifold, Spectrum, bottom_of_spectrum

_STAGES = ("neighbors", "patches", "eigensolver")


class Frames:
    """Patches with their tangent coordinates. The CUDA module has a class with the same methods."""

    def __init__(self, rows: _core.Rows, members: Ints, d: int, threads: int) -> None:
        self._patches = _core.Patches(members, len(rows), threads)
        self._coordinates = _core.tangent_coordinates(rows, self._patches, d, threads)

    def coordinates(self) -> Floats:
        return self._coordinates

    def penalty(self, hessian: bool, threads: int) -> Any:
        return _core.penalty_matrix(self._patches, self._coordinates, hessian, threads)


class Backend:
    """Serves one fit, and remembers where each stage ran."""

    def __init__(self, threads: int, gpu: Gpu | None = None) -> None:
        self.threads, self._gpu = threads, gpu
        self._places: dict[str, set[str]] = {}

    @property
    def is_on_host(self) -> bool:
        return self._gpu is None

    def on_one_thread(self) -> "Backend":
        """For one of several tasks that run at once. Its stages count as this one's."""
        single = copy(self)
        single.threads = 1
        return single

    def devices(self) -> dict[str, str]:
        places = self._places
        return {stage: "+".join(sorted(places[stage])) for stage in _STAGES if stage in places}

    def neighbors(self, samples: SampleMatrix, ids: Ints, k: int) -> tuple[Floats, Ints]:
        self._note("neighbors")
        if self._gpu:
            return self._gpu.neighbors(samples, ids, k)
        return _core.nearest_neighbors(samples.rows(ids), None, k, self.threads)

    def frames(self, samples: SampleMatrix, ids: Ints, members: Ints, d: int) -> Frames:
        self._note("patches")
        if self._gpu:
            return self._gpu.frames(samples, ids, members, d)
        return Frames(samples.rows(ids), members, d, self.threads)

    def spectrum(
        self, matrix: Any, count: int, tolerance: float, seed: int, manifold: Manifold | None = None
    ) -> Spectrum:
        """The smoothest functions after the constant."""
        found = bottom_of_spectrum(
            self.placed(matrix),
            None,
            count,
            tolerance=tolerance,
            threads=self.threads,
            seed=seed,
            manifold=manifold,
        )
        self._note("eigensolver", factorised=found.solver in ("direct", "dense"))
        return found

    def placed(self, matrix: _core.Matrix | _core.Operator) -> _core.Matrix | _core.Operator:
        if self._gpu and isinstance(matrix, _core.Matrix):
            return self._gpu.upload(matrix)
        return matrix

    def _note(self, stage: str, factorised: bool = False) -> None:
        self._places.setdefault(stage, set()).add("cuda" if self._gpu and not factorised else "cpu")


@contextmanager
def open_backend(device: object, n_jobs: int | None) -> Iterator[Backend]:
    ordinal, threads = ordinal_of(device), thread_count(n_jobs)
    if ordinal is None:
        yield Backend(threads)
    else:
        with open_gpu(ordinal, threads) as gpu:
            yield Backend(threads, gpu)


def check_device(device: object) -> None:
    with open_backend(device, 1):
        pass
