"""``isofactor info``: the build, the BLAS and the devices; or what a model found."""

import argparse
import platform
from collections.abc import Iterator

import scipy
from threadpoolctl import threadpool_info

from .. import __version__, _core
from .._numerics.gpu import cuda_module
from .._util.runtime import memory_limit, thread_count
from . import console
from .summary import summary_lines
from .transform import open_model


def run_info(arguments: argparse.Namespace) -> None:
    if arguments.model is not None:
        console.result("\n".join(summary_lines(*open_model(arguments.model))))
        return
    build = _core.build()
    lines = [
        ("isofactor", f"{__version__}, on Python {platform.python_version()}"),
        ("build", f"{build['compiler']}, for {platform.system()} {platform.machine()}"),
        ("BLAS", _blas()),
        ("cpu", f"{thread_count(None)} threads, {memory_limit() / 1e9:.0f} GB, {build['vectors']}"),
        *_cuda_lines(),
    ]
    console.result("\n".join(f"{label:<11}{text}" for label, text in lines))


def _blas() -> str:
    """The core calls SciPy's, and NumPy may have loaded another beside it."""
    blas = scipy.show_config(mode="dicts")["Build Dependencies"]["blas"]
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    tuned = f", {' or '.join(sorted(kernels))} kernels" if kernels else ""
    return f"{blas['name']} {blas['version']}, from SciPy {scipy.__version__}{tuned}"


def _cuda_lines() -> Iterator[tuple[str, str]]:
    cuda = cuda_module()
    if cuda is None:
        yield "CUDA", "not in this build; install with CMAKE_ARGS=-DISOFACTOR_CUDA=ON to add it"
        return
    yield "CUDA", cuda.build()
    try:
        for ordinal, (name, major, minor, size) in enumerate(cuda.devices()):
            yield f"cuda:{ordinal}", f"{name}, capability {major}.{minor}, {size / 1e9:.0f} GB"
    except RuntimeError as error:
        yield "GPUs", f"none. {error}"
