import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import isofactor as iso
from made_counts import make_counts

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

QUICK = {"method": "geodesic", "n_neighbors": 12}
COUNTS, TRUTH = make_counts(500)


@pytest.fixture
def adata():
    return anndata.AnnData(COUNTS.copy(), var=pd.DataFrame(index=[f"g{j}" for j in range(200)]))


def test_factors_go_to_obsm_and_survive_saving(adata, tmp_path):
    model = iso.fit_anndata(adata, counts=True, **QUICK)
    adata.write_h5ad(tmp_path / "a.h5ad")
    saved = anndata.read_h5ad(tmp_path / "a.h5ad")
    assert iso.metrics.mcc(saved.obsm["X_isofactor"], TRUTH, "spearman") > 0.95
    assert saved.obs["isofactor_outlier"].tolist() == model.outliers_.tolist()
    assert saved.uns["isofactor"]["verdict"] == model.diagnostics_.verdict
    assert (saved.X != COUNTS).nnz == 0


def test_the_model_takes_raw_cells_with_genes_in_any_order(adata, tmp_path):
    iso.save(iso.fit_anndata(adata, counts=True, n_genes=150, **QUICK), tmp_path / "model.npz")
    model, shuffled = iso.load(tmp_path / "model.npz"), adata[:20, ::-1]
    for new in (shuffled, shuffled.to_df(), COUNTS[:20]):
        np.testing.assert_allclose(model.transform(new), adata.obsm["X_isofactor"][:20], atol=1e-3)
    assert model.inverse_transform(model.embedding_[:3]).shape == (3, 200)


def test_a_representation_in_pieces_is_annotated(adata):
    adata.obsm["X_pca"] = TRUTH + 50 * (np.arange(500) >= 300)[:, None]
    iso.fit_anndata(adata, key="X_pca", key_added="programs", pieces="each", **QUICK)
    assert adata.obs["programs_piece"].tolist() == ["0"] * 300 + ["1"] * 200
    assert adata.obsm["X_programs"].shape == (500, 2)


def test_raw_counts_get_a_hint(adata):
    with pytest.warns(UserWarning, match="counts=True"):
        iso.fit_anndata(adata, **QUICK)


def test_a_backed_object_is_read(adata, tmp_path):
    adata.X = sparse.csr_matrix(adata.X)
    adata.write_h5ad(tmp_path / "a.h5ad")
    backed = anndata.read_h5ad(tmp_path / "a.h5ad", backed="r")
    for each in (adata, backed):
        iso.fit_anndata(each, counts=True, **QUICK)
    np.testing.assert_array_equal(backed.obsm["X_isofactor"], adata.obsm["X_isofactor"])
