"""``isofactor fit --counts`` on an .h5ad of 20,000 cells and 20,000 genes: accuracy and memory."""

import subprocess
import sys
import time

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

from isofactor.metrics import mcc

N_CELLS, N_GENES, GENES_PER_PROGRAM = 20_000, 20_000, 400
DISPERSION = 0.2
# The fit reports its own peak: getrusage would count the memory that it inherits at the fork.
FIT_AND_REPORT_PEAK = """
import pathlib, sys
from isofactor._cli import main
status = main(sys.argv[1:])
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
sys.exit(status)
"""


def two_programs(rng):
    """Gamma-Poisson counts. Each program's genes peak somewhere along it; depth varies fivefold."""
    Z = rng.random((N_CELLS, 2))
    baseline = np.exp(rng.normal(-3, 1.2, N_GENES))
    driven = rng.choice(N_GENES, (2, GENES_PER_PROGRAM), replace=False)
    peaks = rng.random(driven.shape)
    batches = []
    for cells in np.split(Z, 40):
        means = np.outer(np.exp(rng.uniform(-0.8, 0.8, len(cells))), baseline)
        for position, genes, peak in zip(cells.T, driven, peaks, strict=True):
            means[:, genes] *= 0.8 + 24 * np.exp(-12.5 * np.subtract.outer(position, peak) ** 2)
        counts = rng.poisson(rng.gamma(1 / DISPERSION, DISPERSION * means))
        batches.append(sparse.csr_matrix(counts, dtype=np.float32))
    return sparse.vstack(batches, format="csr"), Z


def test_counts_give_both_programs_in_under_two_gigabytes(tmp_path, capsys):
    counts, Z = two_programs(np.random.default_rng(1))
    anndata.AnnData(counts).write_h5ad(tmp_path / "cells.h5ad")
    flags = ["fit", "cells.h5ad", "--counts", "-d", "2", "-o", "out", "--quiet"]
    start = time.perf_counter()
    printed = subprocess.check_output(
        [sys.executable, "-c", FIT_AND_REPORT_PEAK, *flags], cwd=tmp_path
    )
    seconds, gigabytes = time.perf_counter() - start, int(printed) * 1024 / 1e9

    factors = pd.read_csv(tmp_path / "out/factors.csv")[["factor_1", "factor_2"]]
    score = mcc(factors, Z, "spearman")
    with capsys.disabled():
        print(f"\n{counts.nnz:,} counts: MCC {score:.3f}, {gigabytes:.2f} GB, {seconds:.0f} s")
    assert score >= 0.97
    assert gigabytes < 2
