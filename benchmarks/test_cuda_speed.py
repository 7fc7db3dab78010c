"""The GPU beside the CPU path and beside torch, on samples of 1,024 columns.

Only a wrong result fails. `make gpu-offline` repeats the lines that begin "Speed:" in its summary.
"""

import time
from functools import cache, partial

import numpy as np
import pytest

import isofactor as iso
from isofactor._numerics.backend import Backend, Frames, check_device
from isofactor._numerics.gpu import Gpu, cuda_module
from isofactor.datasets import make_gene_sets
from references import linear_fit

WIDTH, K = 1024, 20
STAGES = ("upload", "neighbours", "patches", "matrix", "eigensolver", "the rest")
LONG = 5  # Seconds above which one run is enough.
TORCH_BATCH_BYTES = 4 << 30


def genes(rows, d):
    return make_gene_sets(rows, n_factors=d, genes_per_factor=WIDTH // d, noise=0.01)[0]


WORKLOADS = {
    "genes, 2 factors": partial(genes, d=2),
    "genes, 4 factors": partial(genes, d=4),
    # Nothing can be skipped here, so it is the search's worst case.
    "noise": lambda rows: np.random.default_rng(0).standard_normal((rows, WIDTH), np.float32),
}


@pytest.fixture(scope="module")
def samples(pytestconfig):
    return cache(lambda workload: WORKLOADS[workload](pytestconfig.getoption("--gpu-rows")))


@pytest.fixture(scope="module")
def gpu():
    try:
        check_device("cuda")
    except RuntimeError as error:
        pytest.skip(str(error))
    iso.knn_graph(np.eye(3), 1, device="cuda")  # The first call starts CUDA.
    return cuda_module().devices()[0][0]


def best_time(work):
    runs = []
    while len(runs) < 3 and min((seconds for seconds, _ in runs), default=0) < LONG:
        start = time.perf_counter()
        result = work()
        runs.append((time.perf_counter() - start, result))
    return min(runs, key=lambda run: run[0])


def torch_neighbors(torch, X, device="cuda"):
    """From host memory to host memory, like ours, in float32 and with torch's defaults."""
    rows = torch.from_numpy(X).to(device)
    found = [
        torch.cdist(batch, rows).topk(K + 1, largest=False)
        for batch in rows.split(TORCH_BATCH_BYTES // (4 * len(X)))
    ]
    return [torch.cat(parts)[:, 1:].cpu().numpy() for parts in zip(*found, strict=True)]


def timed_fit(X, d, device):
    """The model, and the seconds that each stage of its fit took."""
    seconds, spectra = dict.fromkeys(STAGES, 0.0), []

    def clock(stage, work):
        def timed(*arguments, **options):
            start, inside = time.perf_counter(), sum(seconds.values())
            result = work(*arguments, **options)
            if device == "cuda":
                cuda_module().wait()
            seconds[stage] += time.perf_counter() - start - (sum(seconds.values()) - inside)
            if stage == "eigensolver":
                spectra.append(result)
            return result

        return timed

    with pytest.MonkeyPatch.context() as patch:
        for stage, owner, method in [
            ("upload", Gpu, "_rows"),
            ("neighbours", Backend, "neighbors"),
            ("patches", Backend, "frames"),
            ("matrix", Frames, "penalty"),
            ("matrix", cuda_module().Frames, "penalty"),
            ("eigensolver", Backend, "spectrum"),
        ]:
            patch.setattr(owner, method, clock(stage, getattr(owner, method)))
        model = clock("the rest", iso.LTSA(d, n_neighbors=K, device=device).fit)(X)
    solver = ", ".join(f"{found.solver}, {found.iterations} iterations" for found in spectra)
    return model, seconds | {"whole fit": sum(seconds.values())}, solver


@pytest.mark.parametrize(("workload", "d"), [("genes, 2 factors", 2), ("genes, 4 factors", 4)])
def test_a_fit_by_stage_beside_the_cpu(gpu, samples, workload, d, add_row):
    X, title = samples(workload), f"LTSA on {gpu} and on the CPU, seconds"
    models, seconds = {}, {}
    for device in ("cuda", "cpu"):
        _, (models[device], seconds[device], solver) = best_time(partial(timed_fit, X, d, device))
        times = {stage: f"{value:.3f}" for stage, value in seconds[device].items()}
        add_row(title, {"Workload": workload, "On": device, **times, "Solver": solver})
    ratios = {stage: on_cpu / seconds["cuda"][stage] for stage, on_cpu in seconds["cpu"].items()}
    shown = {stage: f"{ratio:.1f}" for stage, ratio in ratios.items() if ratio > 0}
    add_row(title, {"Workload": workload, "On": "ratio", **shown})

    stages = ", ".join(f"{stage} {ratio}" for stage, ratio in shown.items())
    print(f"Speed: {workload}, times as fast as the CPU: {stages}")

    lists = [iso.knn_graph(X, K, device=device)[1] for device in models]
    np.testing.assert_array_equal(*lists)
    assert linear_fit(models["cuda"].embedding_, models["cpu"].embedding_) > 0.999


@pytest.mark.parametrize("workload", WORKLOADS)
def test_neighbours_beside_torch(gpu, samples, workload, add_row):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this build of torch cannot use the GPU")
    X = samples(workload)
    ours, (_, indices) = best_time(lambda: iso.knn_graph(X, K, device="cuda"))
    theirs, (_, their_indices) = best_time(lambda: torch_neighbors(torch, X))
    torch.cuda.empty_cache()
    # torch rounds its distances, so it may swap close ones.
    shared = (indices[::50, :, None] == their_indices[::50, None]).any(axis=2).mean()
    add_row(
        f"Neighbours on {gpu}, seconds",
        {"Workload": workload, "isofactor": f"{ours:.3f}", "torch": f"{theirs:.3f}"},
    )
    print(f"Speed: {workload}, times as fast as torch: neighbours {theirs / ours:.1f}")
    assert shared > 0.9
