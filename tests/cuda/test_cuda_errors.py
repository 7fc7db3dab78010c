"""Where the GPU cannot be used, the error names CUDA and the cause, and nothing runs elsewhere."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

import isofactor as iso
from isofactor import _core
from isofactor._cli import main
from isofactor._numerics.gpu import cuda_module
from references import curved_sheet

X = curved_sheet(90, 2, 5)
CALLS = {
    "knn_graph": lambda device: iso.knn_graph(X, 5, device=device),
    "embedder": lambda device: iso.LTSA(device=device).fit(X),
    "given neighbours": lambda device: iso.GeodesicEmbedding(device=device).fit(
        X, neighbors=iso.knn_graph(X, 12)
    ),
    "Disentangler": lambda device: iso.Disentangler(device=device).fit(X),
}


@pytest.fixture
def no_cuda_build(monkeypatch):
    monkeypatch.setitem(sys.modules, "isofactor._cuda", None)


@pytest.mark.usefixtures("no_cuda_build")
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_build_without_cuda(call):
    with pytest.raises(RuntimeError, match=r"no CUDA support.*-DISOFACTOR_CUDA=ON"):
        call("cuda")


@pytest.mark.usefixtures("no_cuda_build")
def test_the_command_in_a_build_without_cuda(tmp_path, capsys):
    assert main(["info"]) == 0
    printed = capsys.readouterr().out
    assert all(
        word in printed for word in (iso.__version__, "BLAS", "threads", "not in this build")
    )
    # The device is checked before the input is looked for.
    assert main(["fit", "absent.npy", "--device", "cuda", "-o", str(tmp_path / "out")]) == 1
    assert "no CUDA support" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("device", ["gpu", "cuda:", "cuda:-1", "cudart", "CUDA", 0, None])
def test_an_unknown_device(device):
    with pytest.raises(ValueError, match="device must be"):
        iso.knn_graph(X, 5, device=device)


def test_a_cuda_build_with_no_gpu(pytestconfig, shim, monkeypatch):
    if shim or not (pytestconfig.getoption("--cuda-build") or cuda_module()):
        pytest.skip("isofactor was not built with nvcc")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    program = """
import sys, isofactor as iso
from isofactor._cli import main
X = iso.datasets.make_swiss_roll(300)[0]
print(iso.LTSA().fit(X).embedding_.shape, "isofactor._cuda" in sys.modules)
main(["info"])
iso.LTSA(device="cuda").fit(X)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "(300, 2) False" in result.stdout
    assert "for architectures" in result.stdout
    assert "none. CUDA could not find a GPU" in result.stdout
    error = result.stderr.splitlines()[-1]
    assert error.startswith("RuntimeError: CUDA could not find a GPU")
    assert "no NVIDIA driver" in error or "shows no GPU" in error


def test_a_gpu_that_is_not_there(cuda):
    with pytest.raises(RuntimeError, match="CUDA has no GPU 99"):
        iso.knn_graph(X, 5, device="cuda:99")


@pytest.mark.usefixtures("only_shim")
@pytest.mark.parametrize(
    ("setting", "value", "need"),
    [("CAPABILITY", "7", r"compute capability 8\.0"), ("POOLS", "0", "memory pools")],
)
def test_a_gpu_that_is_not_enough(monkeypatch, setting, value, need):
    monkeypatch.setenv(f"ISOFACTOR_SHIM_{setting}", value)
    with pytest.raises(RuntimeError, match=f"CUDA kernels need {need}"):
        iso.knn_graph(X, 5, device="cuda")


def test_out_of_device_memory(cuda):
    terabytes = sparse.eye_array(1_000_000, format="csr", dtype=np.float32)
    with pytest.raises(RuntimeError, match="CUDA is out of device memory: another 4000000 MB"):
        iso.knn_graph(terabytes, 5, n_jobs=1, device="cuda")
    found = iso.knn_graph(X, 5, n_jobs=1, device="cuda")[1]
    np.testing.assert_array_equal(found, iso.knn_graph(X, 5, n_jobs=1)[1])


@pytest.mark.usefixtures("only_shim")
def test_memory_can_run_out_at_any_stage_and_all_of_it_comes_back(cuda, monkeypatch):
    model, fitted = iso.LTSA(n_neighbors=6, n_jobs=1, device="cuda"), []
    for size in (1_000, 10_000, 25_000, 33_000, 42_000, 60_000, 90_000, 300_000):
        monkeypatch.setenv("ISOFACTOR_SHIM_BYTES", str(size))
        try:
            model.fit(X)
        except RuntimeError as error:
            assert "CUDA is out of device memory" in str(error)  # noqa: PT017
        fitted.append(hasattr(model, "embedding_"))
        assert cuda.usage()["free_bytes"] == size
        assert cuda.usage()["pool_bytes"] == 0
    assert not any(fitted[:5])
    assert fitted[-1]


def test_indices_are_checked_before_a_kernel_reads_by_them(cuda):
    rows = cuda.Rows(_core.Rows.dense(X), 1000, 1)
    with pytest.raises(ValueError, match="out of range"):
        rows.select(np.array([90], np.int32))
    with pytest.raises(ValueError, match="out of range"):
        cuda.Frames(rows, np.full((90, 4), 90, np.int32), 2, 1000, 1)
    with pytest.raises(ValueError, match="made of these rows"):
        cuda.Frames(rows, np.zeros((91, 4), np.int32), 2, 1000, 1)
    with pytest.raises(ValueError, match="too few rows"):
        cuda.nearest_neighbors(rows, 90, 1e9, 1)
