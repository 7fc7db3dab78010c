import pytest

from isofactor._blocks.clusters import local_cluster


@pytest.fixture(scope="package")
def client():
    """Two worker processes, to which Dask sends every task while this folder's tests run."""
    with local_cluster(2, threads=2) as client:
        yield client


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
