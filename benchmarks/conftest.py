import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

_TABLES = pytest.StashKey[dict]()


def pytest_addoption(parser):
    parser.addoption(
        "--real-data",
        type=Path,
        default=Path(__file__).parents[2] / "shared" / "data",
        help="the folder of third-party data sets that docs/accuracy.md lists",
    )
    parser.addoption("--gpu-rows", type=int, default=200_000, help="for test_cuda_speed.py")


@pytest.fixture(scope="session")
def add_row(pytestconfig):
    """add_row(title, row) puts a row in a Markdown table that is printed when the run ends."""
    tables = pytestconfig.stash.setdefault(_TABLES, {})

    def add(title, row):
        tables.setdefault(title, []).append(row)
        print(f"\n{title}: {row}")  # With -s, a run that is killed leaves its figures.

    return add


@pytest.fixture
def worker():
    """A fresh process, without the variables that hold OpenBLAS to slow kernels."""
    with mock.patch.dict(os.environ):
        for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
            os.environ.pop(name, None)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            yield lambda *call: pool.submit(*call).result()


def pytest_terminal_summary(terminalreporter, config):
    for title, rows in config.stash.get(_TABLES, {}).items():
        columns = list(dict.fromkeys(column for row in rows for column in row))
        terminalreporter.section(title)
        lines = [
            columns,
            ["---"] * len(columns),
            *([row.get(c, "") for c in columns] for row in rows),
        ]
        for cells in lines:
            terminalreporter.line("| " + " | ".join(map(str, cells)) + " |")
