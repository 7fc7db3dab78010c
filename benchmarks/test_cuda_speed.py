"""The GPU beside the CPU path and beside torch, on 200,000 x 1,024 samples."""

import time

import numpy as np
import pytest

import isofactor as iso
from isofactor._numerics.backend import check_device
from isofactor._numerics.gpu import cuda_module
from isofactor.datasets import make_gene_sets
from references import linear_fit

ROWS, WIDTH, K = 200_000, 1024, 20
LONG = 5  # Seconds above which one run is enough.
TORCH_BATCH_BYTES = 4 << 30


def genes(d):
    return make_gene_sets(ROWS, n_factors=d, genes_per_factor=WIDTH // d, noise=0.01)


WORKLOADS = {
    "genes, 2 factors": lambda: genes(2),
    "genes, 4 factors": lambda: genes(4),
    # Nothing can be skipped here, so it is the search's worst case.
    "noise": lambda: (np.random.default_rng(0).standard_normal((ROWS, WIDTH), np.float32), None),
}


@pytest.fixture(scope="module")
def gpu():
    try:
        check_device("cuda")
    except RuntimeError as error:
        pytest.skip(str(error))
    iso.knn_graph(np.eye(3), 1, device="cuda")  # The first call starts CUDA.
    return cuda_module().devices()[0][0]


def best_time(work):
    times = []
    while len(times) < 3 and min(times, default=0) < LONG:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def torch_neighbors(torch, X, device="cuda"):
    """From host memory to host memory, like ours, in float32 and with torch's defaults."""
    rows = torch.from_numpy(X).to(device)
    found = [
        torch.cdist(batch, rows).topk(K + 1, largest=False)
        for batch in rows.split(TORCH_BATCH_BYTES // (4 * len(X)))
    ]
    return [torch.cat(parts)[:, 1:].cpu().numpy() for parts in zip(*found, strict=True)]


@pytest.mark.parametrize("workload", WORKLOADS)
def test_neighbours_beside_torch(gpu, workload, add_row):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this build of torch cannot use the GPU")
    X, _ = WORKLOADS[workload]()
    ours, (_, indices) = best_time(lambda: iso.knn_graph(X, K, device="cuda"))
    theirs, (_, their_indices) = best_time(lambda: torch_neighbors(torch, X))
    torch.cuda.empty_cache()
    # torch rounds its distances, so it may swap close ones.
    shared = (indices[::50, :, None] == their_indices[::50, None]).any(axis=2).mean()
    add_row(
        f"Neighbours on {gpu}, seconds",
        {"Workload": workload, "isofactor": f"{ours:.2f}", "torch": f"{theirs:.2f}"},
    )
    assert shared > 0.9
    assert ours <= theirs


@pytest.mark.parametrize("workload", ["genes, 2 factors", "genes, 4 factors"])
def test_beside_the_cpu(gpu, workload, add_row):
    X, Z = WORKLOADS[workload]()
    jobs = {
        "knn_graph": lambda device: iso.knn_graph(X, K, device=device),
        "LTSA": lambda device: iso.LTSA(Z.shape[1], n_neighbors=K, device=device).fit(X),
    }
    results, ratios = {}, {}
    for name, job in jobs.items():
        on_gpu, results[name, "cuda"] = best_time(lambda job=job: job("cuda"))
        on_cpu, results[name, "cpu"] = best_time(lambda job=job: job("cpu"))
        ratios[name] = on_cpu / on_gpu
        add_row(
            f"{gpu} and the CPU, seconds",
            {
                "Workload": workload,
                "Job": name,
                "GPU": f"{on_gpu:.2f}",
                "CPU": f"{on_cpu:.2f}",
                "Ratio": f"{ratios[name]:.1f}",
                "Solver": getattr(results[name, "cuda"], "solver_", ""),
            },
        )
    np.testing.assert_array_equal(results["knn_graph", "cuda"][1], results["knn_graph", "cpu"][1])
    assert linear_fit(results["LTSA", "cuda"].embedding_, results["LTSA", "cpu"].embedding_) > 0.999
    assert ratios["LTSA"] >= 20
