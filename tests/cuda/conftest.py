"""These tests run on a real GPU, or on the host shim that --cuda-shim names."""

import ctypes
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import pytest

from isofactor._numerics import gpu
from isofactor._numerics.backend import check_device


@pytest.fixture(scope="session")
def shim(pytestconfig):
    """The shim's module, put where the package looks for its kernels. None without the option."""
    path = pytestconfig.getoption("--cuda-shim")
    if path is None:
        return None
    spec = spec_from_file_location("isofactor._cuda", path)
    sys.modules[spec.name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def sanitizer(shim):
    """The one that the shim was built with, which names its folder, or None."""
    folder = shim and Path(shim.__file__).parent.name
    return folder if folder in ("asan", "tsan") else None


@pytest.fixture
def full_speed(sanitizer):
    if sanitizer:
        pytest.skip("so many rows take too long under a sanitizer")


@pytest.fixture
def only_shim(shim):
    """The functions that the shim has for the tests."""
    if shim is None:
        pytest.skip("only the shim's device can be changed and watched")
    return ctypes.CDLL(shim.__file__)


@pytest.fixture
def cuda(pytestconfig, shim):
    try:
        check_device("cuda")
    except RuntimeError as error:
        if shim or pytestconfig.getoption("--require-gpu"):
            raise
        pytest.skip(str(error))
    return gpu.cuda_module()


@pytest.fixture
def small_launches(monkeypatch):
    """Budgets that split even these inputs into several batches."""
    monkeypatch.setattr(gpu, "_MOST_SCRATCH_BYTES", 50_000)
    monkeypatch.setattr(gpu, "_LAUNCH_OPERATIONS", 2e6)
