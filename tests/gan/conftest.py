import pytest
import torch
from untrained_stylegan2 import untrained_tensors

from torch_threads import one_torch_thread  # noqa: F401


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
