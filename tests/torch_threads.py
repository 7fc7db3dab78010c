import pytest
import torch


@pytest.fixture(autouse=True, scope="module")
def one_torch_thread():
    """Threads only slow networks this small, most of all on a busy machine."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)
