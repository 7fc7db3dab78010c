"""Links in HDF5 files, and what pandas and early AnnData store in them."""

import os

import h5py
import numpy as np
import pandas as pd
import pytest

from isofactor._input.options import ReadOptions
from isofactor._io.formats import files_of, read_samples

X = np.random.default_rng(0).random((20, 4))


def test_links_are_followed_and_count_once(tmp_path):
    with h5py.File(tmp_path / "detector.h5", "w") as file:
        file["frames"] = X
    with h5py.File(path := tmp_path / "run.h5", "w") as file:
        file["scan/data"] = h5py.ExternalLink("detector.h5", "/frames")
        file["latest"], file["scan/up"] = h5py.SoftLink("/scan"), h5py.SoftLink("/")
        file["lost"] = h5py.SoftLink("/nowhere")
    for key in (None, "scan/data", "/latest/data"):
        np.testing.assert_array_equal(read_samples(path, ReadOptions(key)).values, X)
    assert {file.name for file in files_of(path)} == {"run.h5", "detector.h5"}


@pytest.mark.parametrize("layout", ["fixed", "table"])
def test_a_data_frame_reads_as_any_table(tmp_path, layout):
    columns = pd.MultiIndex.from_product([["net"], ["paw", "ear"], ["x", "y"]])
    pd.DataFrame(X, columns=columns).to_hdf(path := tmp_path / "a.h5", key="poses", format=layout)
    samples = read_samples(path)
    np.testing.assert_array_equal(samples.values, X)
    assert samples.feature_names == ["paw x", "paw y", "ear x", "ear y"]

    log = pd.DataFrame(X, pd.date_range("2024-05-01", periods=20), list("abcd"))
    log.assign(room=["hall", "attic"] * 10).to_hdf(path, key="site/log", format=layout)
    with pytest.raises(ValueError, match=r'--key: .*"site/log"'):
        read_samples(path)
    samples = read_samples(path, ReadOptions("site/log"))
    np.testing.assert_array_equal(samples.values, X)
    assert samples.aside["room"][:2].tolist() == ["hall", "attic"]


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.filterwarnings("ignore::pandas.errors.PerformanceWarning")
def test_a_pickle_in_a_data_frame_runs_no_code(tmp_path):
    frame = pd.DataFrame(X, columns=list("abcd")).assign(note=MakesAFolder(tmp_path / "ran"))
    frame.to_hdf(tmp_path / "a.h5", key="table")
    with pytest.raises(ValueError, match=r"pickled \w+\.mkdir, which is never loaded"):
        read_samples(tmp_path / "a.h5")
    with pd.HDFStore(tmp_path / "b.h5") as store:
        store["table"] = frame[list("abcd")]
        store.get_storer("table").attrs.note = MakesAFolder(tmp_path / "ran")
    np.testing.assert_array_equal(read_samples(tmp_path / "b.h5").values, X)
    assert not (tmp_path / "ran").exists()


def test_an_early_anndata_gives_its_representations_and_categories(tmp_path):
    with h5py.File(path := tmp_path / "a.h5ad", "w") as file:
        file["X"] = X
        file["obsm"] = np.array([(row[:2],) for row in X], [("X_umap", "f8", 2)])
        file["obs"] = np.array(
            [(f"c{k}", k % 2) for k in range(20)], [("index", "S3"), ("type", "i1")]
        )
        file["var"] = np.array([(name, 0) for name in "abcd"], [("index", "S1"), ("n", "i4")])
        file["uns/type_categories"] = np.array([b"B", b"T"])
    samples = read_samples(path, ReadOptions("X_umap"))
    np.testing.assert_array_equal(samples.values, X[:, :2])
    assert (samples.ids[1], samples.aside["type"][:2].tolist()) == ("c1", ["B", "T"])


@pytest.mark.filterwarnings("ignore::pandas.errors.PerformanceWarning")
def test_a_column_of_lists_is_data(tmp_path):
    pd.DataFrame({"e": X.tolist()}).to_hdf(tmp_path / "a.h5", key="table")
    np.testing.assert_array_equal(read_samples(tmp_path / "a.h5").values, X)
