import gzip

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

import isofactor as iso

COUNTS = np.array([[0, 3, 1], [2, 0, 0], [0, 0, 7], [1, 1, 0]])
BARCODES, GENES = ["AAAC-1", "AAAG-1", "CCTA-1", "GGTT-1"], ["Actb", "Sox2", "Actb"]
WITH_ANTIBODY = np.c_[COUNTS, [900, 800, 700, 600]]
KINDS = ["Gene Expression"] * 3 + ["Antibody Capture"]


def assert_is_counts(samples):
    assert samples.values.format == "csr"
    np.testing.assert_array_equal(samples.values.toarray(), COUNTS)
    assert (samples.ids, samples.feature_names) == (BARCODES, GENES)


def write_folder(folder, counts=COUNTS, prefix="", features="genes.tsv", packed=False):
    mmwrite(folder / f"{prefix}matrix.mtx", sparse.coo_array(counts.T))
    (folder / f"{prefix}barcodes.tsv").write_text("\n".join(BARCODES) + "\n")
    rows = list(zip("ABCD", [*GENES, "CD3"], KINDS, strict=True))[: counts.shape[1]]
    width = 2 if features == "genes.tsv" else 3
    (folder / f"{prefix}{features}").write_text("\n".join("\t".join(row[:width]) for row in rows))
    for path in list(folder.glob(f"{prefix}*")) if packed else []:
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()


def test_an_old_10x_folder_is_read(tmp_path):
    write_folder(tmp_path)
    assert_is_counts(iso.read(tmp_path))


def test_a_packed_10x_folder_is_read_without_its_antibodies(tmp_path):
    write_folder(tmp_path, WITH_ANTIBODY, features="features.tsv", packed=True)
    with pytest.warns(UserWarning, match="not genes: Antibody Capture"):
        assert_is_counts(iso.read(tmp_path))


def test_one_of_several_runs_in_a_folder_is_chosen_by_its_matrix(tmp_path):
    write_folder(tmp_path, 2 * COUNTS, prefix="GSM1_", packed=True)
    write_folder(tmp_path, prefix="GSM2_", packed=True)
    with pytest.raises(ValueError, match=r"GSM1_matrix\.mtx\.gz, GSM2_matrix\.mtx\.gz"):
        iso.read(tmp_path)
    assert_is_counts(iso.read(tmp_path / "GSM2_matrix.mtx.gz"))


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("barcodes.tsv", None, r"barcodes\.tsv is missing"),
        ("barcodes.tsv", lambda text: "barcode\n" + text, "3 x 4, but .* 5 barcodes"),
        ("matrix.mtx", lambda text: text[:-13], "cut off"),
        ("matrix.mtx", lambda text: "", "cut off"),
    ],
)
def test_a_faulty_10x_folder_is_refused(tmp_path, name, spoil, message):
    write_folder(tmp_path)
    path = tmp_path / name
    path.write_text(spoil(path.read_text())) if spoil else path.unlink()
    with pytest.raises(ValueError, match=message):
        iso.read(tmp_path)


def test_the_folder_above_the_counts_points_to_them(tmp_path):
    (tmp_path / "filtered").mkdir()
    write_folder(tmp_path / "filtered")
    with pytest.raises(ValueError, match=r"subfolder\. Give that: .*filtered"):
        iso.read(tmp_path)


def test_a_bare_matrix_has_its_samples_in_rows(tmp_path):
    mmwrite(tmp_path / "m.mtx", sparse.coo_array(COUNTS))
    with pytest.warns(UserWarning, match="--transpose"):
        np.testing.assert_array_equal(iso.read(tmp_path / "m.mtx").values.toarray(), COUNTS)


def write_group(path, name, counts, **lists):
    matrix = sparse.csc_array(counts.T)
    with h5py.File(path, "a") as file:
        group = file.create_group(name)
        group.update(
            {part: getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")}
        )
        group.update({key: np.array(texts, "S") for key, texts in lists.items()})
        group["barcodes"] = np.array(BARCODES, "S")


def test_cell_rangers_h5_is_read(tmp_path):
    features = {"features/name": [*GENES, "CD3"], "features/feature_type": KINDS}
    write_group(tmp_path / "a.h5", "matrix", WITH_ANTIBODY, **features)
    with pytest.warns(UserWarning, match="Antibody Capture"):
        assert_is_counts(iso.read(tmp_path / "a.h5"))


def test_an_old_h5_with_two_genomes_needs_a_key(tmp_path):
    write_group(tmp_path / "a.h5", "hg19", 2 * COUNTS, gene_names=GENES)
    write_group(tmp_path / "a.h5", "mm10", COUNTS, gene_names=GENES)
    with pytest.raises(ValueError, match=r'--key: "hg19" .* "mm10"'):
        iso.read(tmp_path / "a.h5")
    assert_is_counts(iso.read(tmp_path / "a.h5", key="mm10"))


@pytest.fixture
def h5ad(tmp_path):
    obs = pd.DataFrame({"leiden": pd.Categorical([2, 0, None, 2]), "age": [1.5, 2, 3, 4]}, BARCODES)
    adata = anndata.AnnData(np.log1p(COUNTS), obs, pd.DataFrame(index=["a", "b", "c"]))
    adata.layers["counts"] = sparse.csc_matrix(COUNTS)
    adata.obsm["X_pca"] = COUNTS[:, :2] / 2
    adata.raw = anndata.AnnData(WITH_ANTIBODY, obs, pd.DataFrame(index=list("wxyz")))
    adata.write_h5ad(tmp_path / "a.h5ad")
    return tmp_path / "a.h5ad"


def test_anndata_gives_x_with_its_annotations_and_names_the_other_matrices(h5ad):
    with pytest.warns(UserWarning, match='"raw/X", "layers/counts", "obsm/X_pca"'):
        samples = iso.read(h5ad)
    np.testing.assert_array_equal(samples.values, np.log1p(COUNTS))
    assert (samples.ids, samples.feature_names) == (BARCODES, ["a", "b", "c"])
    assert samples.aside["leiden"].tolist() == ["2", "0", "", "2"]
    assert samples.aside["age"].tolist() == [1.5, 2, 3, 4]


@pytest.mark.parametrize(
    ("key", "expected", "names"),
    [
        ("counts", COUNTS, list("abc")),
        ("layers/counts", COUNTS, list("abc")),
        ("X_pca", COUNTS[:, :2] / 2, None),
        ("raw", WITH_ANTIBODY, list("wxyz")),
    ],
)
def test_a_key_chooses_a_layer_or_a_representation(h5ad, key, expected, names):
    samples = iso.read(h5ad, key=key, aside="age")
    assert sparse.issparse(samples.values) == key.endswith("counts")
    np.testing.assert_array_equal(sparse.csr_array(samples.values).toarray(), expected)
    assert (samples.feature_names, list(samples.aside)) == (names, ["age"])


def test_an_unknown_key_lists_the_matrices(h5ad):
    with pytest.raises(ValueError, match=r'"X_umap"\. .* "obsm/X_pca" \(4 x 2\)'):
        iso.read(h5ad, key="X_umap")
