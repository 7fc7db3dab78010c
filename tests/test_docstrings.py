"""Every public function and class has an example in its docstring, and the example is true."""

import doctest
import inspect
import pkgutil
import runpy
import shutil
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
import torch

import isofactor as iso
from torch_threads import one_torch_thread  # noqa: F401

GAN_TESTS = Path(__file__).parent / "gan"
SUBMODULES = [
    import_module(f"isofactor.{module.name}")
    for module in pkgutil.iter_modules(iso.__path__)
    if not module.name.startswith("_")
]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (iso, *SUBMODULES)
    for name in module.__all__
    # ConvergenceError is made in C++.
    if callable(getattr(module, name)) and name != "ConvergenceError"
}


def write_checkpoint():
    pytest.importorskip("torch", "2.10")  # Earlier ones are refused such a checkpoint.
    make = runpy.run_path(str(GAN_TESTS / "untrained_stylegan2.py"))["untrained_tensors"]
    torch.save(make(channels=(4, 4), w_dim=8, depth=2), "stylegan2.pt")


def write_manifold():
    shutil.copy(GAN_TESTS / "stored" / "version-1.npz", "manifold.npz")


# These examples read a file that their reader is told to bring.
INPUTS = {
    "isofactor.gan.load_stylegan2": write_checkpoint,
    "isofactor.gan.load_manifold": write_manifold,
}


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("Agg")
    yield
    plt.close("all")


def test_the_submodules_are_found():
    names = {module.__name__.removeprefix("isofactor.") for module in SUBMODULES}
    assert names >= {"datasets", "gan", "metrics", "nn", "plot"}


@pytest.mark.usefixtures("workspace")
@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", PUBLIC)
def test_example(name):
    # Not `inspect.getdoc`, which would let a class pass on its parent's example.
    docstring = inspect.cleandoc(PUBLIC[name].__doc__ or "")
    assert ">>>" in docstring.partition("Examples\n--------\n")[2], f"{name} has no example."
    if name in INPUTS:
        INPUTS[name]()
    runner, report = doctest.DocTestRunner(verbose=False), []
    for test in doctest.DocTestFinder().find(PUBLIC[name], name, globs={}):
        runner.run(test, out=report.append)
    assert runner.tries > 0
    assert not runner.failures, "".join(report)
