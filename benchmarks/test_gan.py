"""The StyleGAN2 generator against the reference implementation, and GANSpace at full width."""

import runpy
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

import isofactor as iso
from gan.untrained_stylegan2 import untrained_tensors
from real_data import located


@pytest.mark.parametrize("kind", ["PyTorch", "safetensors"])
def test_the_generator_matches_the_reference_implementation(pytestconfig, tmp_path, add_row, kind):
    folder = pytestconfig.getoption("--real-data")
    expected = np.load(located(folder, "stylegan2_expected.npz"))
    checkpoint = runpy.run_path(str(located(folder, "../stylegan2.py")))["checkpoint"]()
    if kind == "PyTorch":
        torch.save(checkpoint, tmp_path / "weights")
    else:
        save_file(checkpoint["g_ema"], tmp_path / "weights")
    generator = iso.gan.load_stylegan2(tmp_path / "weights")
    w = generator.mapping(torch.from_numpy(expected["z"]))
    found = {"w": w, "images": generator.synthesis(w)}
    errors = {name: np.abs(value.numpy() - expected[name]).max() for name, value in found.items()}
    shown = {name: f"{error:.1e}" for name, error in errors.items()}
    add_row("Largest difference from the reference StyleGAN2", {"File": kind, **shown})
    assert all(error < 1e-3 for error in errors.values())


def test_the_pca_of_a_full_width_w_needs_less_memory_than_its_samples(tmp_path, add_row):
    torch.save(untrained_tensors(channels=(4,), w_dim=512), tmp_path / "wide.pt")
    script = f"""
import resource, time
from isofactor import gan

def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

generator = gan.load_stylegan2({str(tmp_path / "wide.pt")!r})
before, start = peak(), time.perf_counter()
gan.GANSpace(generator)
print(peak() - before, time.perf_counter() - start)
"""
    # A process inherits its parent's peak, so the measured one is a small process's child.
    launcher = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"
    command = [sys.executable, "-c", launcher, sys.executable, "-c", script]
    added, seconds = map(float, subprocess.check_output(command).split())
    row = {"Seconds": f"{seconds:.1f}", "Added MB": f"{added / 1e6:.0f}"}
    add_row("GANSpace of 300,000 w of 512", row)
    assert 0 < added < 300_000 * 512 * 4 / 4
