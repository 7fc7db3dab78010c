import pytest
import torch
from untrained_stylegan2 import untrained_tensors


@pytest.fixture(autouse=True, scope="module")
def single_thread():
    """More threads only slow generators this small."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def tensors():
    """A generator of 16 x 16 images."""
    return untrained_tensors(channels=(8, 6, 4), w_dim=8, depth=2)


@pytest.fixture
def saved(tmp_path):
    pytest.importorskip("torch", "2.10")  # Earlier ones are refused any checkpoint but safetensors.

    def save(contents, name="generator.pt", **options):
        torch.save(contents, tmp_path / name, **options)
        return tmp_path / name

    return save


@pytest.fixture
def checkpoint(saved, tensors):
    return saved({"g_ema": tensors})
