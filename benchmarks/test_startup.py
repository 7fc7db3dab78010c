"""The time of a whole process, over that of one that only imports `sklearn.manifold`."""

import subprocess
import sys
import time

import pandas as pd
import pytest

import isofactor as iso
from isofactor._cli import main

PEER = ["-c", "import sklearn.manifold"]
KNN = "import isofactor, numpy; isofactor.knn_graph(numpy.random.rand(100, 5), 5)"
TRANSFORM = ["transform", "out", "row.csv", "-o", "row-factors.csv", "--force"]
CASES = {
    "isofactor --help": (["-m", "isofactor", "--help"], 0.15),
    "isofactor fit --help": (["-m", "isofactor", "fit", "--help"], 0.15),
    "import and call knn_graph": (["-c", KNN], 0.3),
    "isofactor transform, one row": (["-m", "isofactor", *TRANSFORM], 0.6),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("startup")
    table = pd.DataFrame(iso.datasets.make_gene_sets(2000)[0]).add_prefix("gene")
    table.to_csv(folder / "table.csv", index=False)
    table[:1].to_csv(folder / "row.csv", index=False)
    assert main(["fit", str(folder / "table.csv"), "-o", str(folder / "out"), "--quiet"]) == 0
    return folder


def seconds(arguments, folder):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


@pytest.mark.parametrize("name", CASES)
def test_start_up(name, folder, add_row):
    arguments, target = CASES[name]
    runs = [(seconds(arguments, folder), seconds(PEER, folder)) for _ in range(5)]
    own, peer = map(min, zip(*runs, strict=True))
    row = {"seconds": f"{own:.2f}", "ratio": f"{own / peer:.2f}", "target": target}
    add_row("Start-up, best of five", {"": name, **row})
    assert own / peer <= target
