import gzip

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from scipy.io import mmwrite

import isofactor as iso
from isofactor._input.options import ReadOptions
from isofactor._io.formats import holds_images, read_samples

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


def write_named(folder, names, counts=COUNTS.T, barcodes=BARCODES):
    """Lists that are called .csv are written as R does, with a header and the rows' numbers."""
    matrix, *lists = (folder / name for name in names)
    mmwrite(matrix, sparse.coo_array(counts))
    for path, items in zip(lists, (barcodes, GENES), strict=False):
        is_csv = ".csv" in path.name
        pd.Series(items, range(1, len(items) + 1)).to_csv(path, index=is_csv, header=is_csv)


@pytest.mark.parametrize(
    "names",
    [
        ("GSM1_counts.mtx", "GSM1_barcodes.tsv.gz", "GSM1_genes.tsv.gz"),
        ("GSM1_matrix_liver.mtx", "GSM1_barcodes_liver.tsv", "GSM1_features_liver.tsv"),
        ("GSM1_liver.UMI.mtx", "GSM1_liver.cellBarcodes.txt", "GSE9_gene_names.txt"),
        ("GSM1_cell_by_gene.mtx", "GSM1_cell_names.csv", "GSM1_gene_names.csv.gz"),
        ("cells_x_genes.mtx", "cells_x_genes.barcodes.txt", "cells_x_genes.genes.txt"),
        ("E-MTAB-1.counts.mtx", "E-MTAB-1.counts.mtx_cols", "E-MTAB-1.counts.mtx_rows"),
    ],
)
@pytest.mark.parametrize("counts", [COUNTS, COUNTS.T], ids=["cells in rows", "genes in rows"])
def test_the_lists_are_found_under_the_names_that_archives_give_them(tmp_path, names, counts):
    write_named(tmp_path, names, counts)
    if names[0].startswith("GSM1"):
        write_named(tmp_path, [n.replace("M1", "M0") for n in names], counts, list("wxyz"))
    with pytest.warns(UserWarning, match="Named the cells by|for a header"):
        assert_is_counts(iso.read(tmp_path / names[0]))


def test_a_matrix_that_needed_transposing_may_still_be_transposed(tmp_path):
    write_named(tmp_path, ("a_counts.mtx", "a_barcodes.tsv", "a_genes.tsv"))
    assert_is_counts(read_samples(tmp_path, ReadOptions(transpose=True)))
    (tmp_path / "a_genes.tsv").unlink()
    with pytest.raises(ValueError, match=r"features\.tsv .* is missing .* --transpose"):
        iso.read(tmp_path)
    assert iso.read(tmp_path, transpose=True).values.shape == COUNTS.shape


@pytest.mark.parametrize("name", ["GSM2_barcodes.tsv", "cells_of_interest.txt"])
def test_lists_of_something_else_are_not_used(tmp_path, name):
    write_named(tmp_path, ("GSM1_counts.mtx", name), barcodes=BARCODES[: 4 if "GSM" in name else 2])
    with pytest.warns(UserWarning, match="Found no barcodes"):
        assert iso.read(tmp_path).values.shape == COUNTS.T.shape


def draw(folder, count):
    folder.mkdir(exist_ok=True)
    for number in range(count):
        Image.new("L", (4, 4), number).save(folder / f"tissue_{number}.png")


@pytest.mark.parametrize(
    ("name", "pictures"),
    [
        ("filtered_feature_bc_matrix.h5", "spatial"),
        ("GSM1_filtered_feature_bc_matrix.h5", "."),
        ("counts.h5", "spatial"),
    ],
)
def test_the_folder_of_a_run_gives_its_filtered_counts(tmp_path, name, pictures):
    write_group(tmp_path / name, "matrix", COUNTS, gene_names=GENES)
    draw(tmp_path / pictures, 2)
    if "filtered" in name:
        write_group(tmp_path / "raw_feature_bc_matrix.h5", "matrix", 2 * COUNTS, gene_names=GENES)
        (tmp_path / "molecule_info.h5").touch()
        (tmp_path / "raw_feature_bc_matrix").mkdir()
        write_folder(tmp_path / "raw_feature_bc_matrix", 2 * COUNTS)
    assert not holds_images(tmp_path)
    with pytest.warns(UserWarning, match=f"Read {name}"):
        assert_is_counts(iso.read(tmp_path))


def test_the_folder_above_a_spatial_run_points_to_it(tmp_path):
    (tmp_path / "outs").mkdir()
    draw(tmp_path / "outs" / "spatial", 2)
    (tmp_path / "outs" / "filtered_feature_bc_matrix.h5").touch()
    with pytest.raises(ValueError, match=r"subfolder\. Give that: .*outs\.$"):
        iso.read(tmp_path)


@pytest.mark.parametrize(
    ("name", "pictures"),
    [("labels.h5", "."), ("labels.h5", "cats"), ("raw_gene_bc_matrices.h5", ".")],
)
def test_a_folder_of_images_stays_one_beside_an_h5(tmp_path, name, pictures):
    draw(tmp_path / pictures, 20)
    (tmp_path / name).touch()
    assert read_samples(tmp_path).values.shape == (20, 4, 4)


@pytest.fixture
def h5mu(tmp_path):
    rna = anndata.AnnData(np.log1p(COUNTS), pd.DataFrame({"age": [1, 2, 3, 4]}, BARCODES))
    rna.layers["counts"] = sparse.csr_matrix(COUNTS)
    protein = anndata.AnnData(WITH_ANTIBODY[:2, 2:], pd.DataFrame(index=BARCODES[:0:-2]))
    contents = {
        "obs": pd.DataFrame({"donor": pd.Categorical(list("abcd"))}, BARCODES),
        "var": pd.DataFrame(index=list("vwxyz")),
        "obsm": {"X_mofa": COUNTS / 2, "rna": np.ones(4, bool)},
        "mod": {"rna": rna, "prot": protein},
    }
    with h5py.File(tmp_path / "a.h5mu", "w") as file:
        for name, element in contents.items():
            anndata.io.write_elem(file, name, element)
    return tmp_path / "a.h5mu"


@pytest.mark.parametrize(
    ("key", "expected", "donors"),
    [
        ("rna", np.log1p(COUNTS), "abcd"),
        ("rna/counts", COUNTS, "abcd"),
        ("/mod/rna/layers/counts", COUNTS, "abcd"),
        ("prot", WITH_ANTIBODY[:2, 2:], "db"),
        ("X_mofa", COUNTS / 2, "abcd"),
    ],
)
def test_a_key_chooses_within_mudata(h5mu, key, expected, donors):
    samples = iso.read(h5mu, key=key)
    blocks = read_samples(h5mu, ReadOptions(key, in_blocks=True)).values
    for values in (samples.values, blocks.source.reader(range(len(donors)))(None, [])):
        np.testing.assert_array_equal(sparse.csr_array(values).toarray(), expected)
    assert samples.aside["donor"].tolist() == list(donors)


@pytest.mark.parametrize("key", [None, "atac"])
def test_the_modalities_of_mudata_are_listed(h5mu, key):
    with pytest.raises(ValueError, match=r'--key: "prot", "rna", "X_mofa"\.'):
        iso.read(h5mu, key=key)
