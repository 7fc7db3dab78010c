import anndata
import dask.array as da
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


def saved_and_read(adata, folder):
    adata.write_h5ad(folder / "a.h5ad")
    return anndata.read_h5ad(folder / "a.h5ad")


def test_every_gene_gets_its_shares_and_every_factor_its_verdict(adata, tmp_path):
    model = iso.fit_anndata(adata, counts=True, n_genes=150, **QUICK)
    saved = saved_and_read(adata, tmp_path)
    pd.testing.assert_frame_equal(
        saved.varm["isofactor"], iso.explain(model, adata), check_index_type=False
    )
    assert list(saved.uns["isofactor"]["factors"]) == list(model.diagnostics_.factors)
    assert saved.uns["isofactor"]["advice"] == (model.diagnostics_.advice or {})


@pytest.mark.parametrize("form", ["in memory", "backed", "dask", "a layer"])
def test_a_corrected_representation_is_explained_by_genes_and_not_by_depth(form, tmp_path):
    random = np.random.default_rng(0)
    means = np.ones((500, 60))
    means[:, 7], means[:, 30] = 1 + 8 * TRUTH[:, 0], 1 + 8 * TRUTH[:, 1]
    depth = np.exp(2 * TRUTH[:, :1])
    counts = sparse.csr_matrix(random.poisson(2 * means * depth).astype(np.float32))
    adata = anndata.AnnData(counts, var=pd.DataFrame(index=[f"g{j}" for j in range(60)]))
    adata.obsm["X_harmony"] = TRUTH * [2, 1]
    if form == "backed":
        adata.write_h5ad(tmp_path / "a.h5ad")
        adata = anndata.read_h5ad(tmp_path / "a.h5ad", backed="r")
    elif form == "dask":
        adata.X = da.from_array(counts.toarray(), 200)
    elif form == "a layer":
        adata.layers["counts"], adata.X = counts, None
    model = iso.fit_anndata(adata, key="X_harmony", sample_size=400, **QUICK)
    shares = adata.varm["isofactor"]
    assert shares.idxmax().tolist() == ["g7", "g30"]
    assert shares.drop(index=["g7", "g30"]).max().max() < 0.1
    pd.testing.assert_frame_equal(iso.explain(model, adata), shares)
    iso.report(model, adata, tmp_path / "r.html")
    assert '<b title="g30">' in (tmp_path / "r.html").read_text()


def test_each_factor_is_in_obs_and_each_gene_has_its_direction(adata):
    iso.fit_anndata(adata, 3, counts=True, **QUICK)
    iso.fit_anndata(adata, 2, counts=True, **QUICK)
    assert list(adata.obs) == ["isofactor_1", "isofactor_2", "isofactor_outlier"]
    np.testing.assert_array_equal(adata.obs.iloc[:, :2], adata.obsm["X_isofactor"])
    shares = adata.to_df().pipe(lambda counts: counts.div(counts.sum(axis=1), axis=0))
    trends = shares.corrwith(adata.obs["isofactor_1"], method="spearman")
    clear = trends.abs() > 0.4
    assert trends[clear].min() < 0 < trends[clear].max()
    assert (adata.varm["isofactor_loadings"]["factor_1"] * trends)[clear].min() > 0


def test_known_groups_are_fitted_alone_and_a_tiny_one_is_left_out(tmp_path):
    random = np.random.default_rng(0)
    kind = random.permutation(["T"] * 200 + ["B/NK"] * 150 + ["rare"] * 2 + [None])
    cause, day = random.random(353), random.integers(0, 2, 353)
    X = np.c_[cause * (kind == "T"), cause * (kind != "T"), day] + random.normal(0, 1e-3, (353, 3))
    adata = anndata.AnnData(X, pd.DataFrame({"kind": kind}).rename(index=str))
    with pytest.warns(UserWarning, match="rare: This group was left out"):
        models = iso.fit_anndata(adata, 1, groupby="kind", batch=day, **QUICK)
    saved = saved_and_read(adata, tmp_path)
    assert (list(models), set(saved.uns["isofactor"])) == (["T", "B/NK"], {"T", "B_NK"})
    for group in models:
        own = kind == group
        assert iso.metrics.mcc(saved.obs["isofactor_1"][own], cause[own]) > 0.95
    assert saved.obs["isofactor_1"].isna().sum() == 3
    assert saved.varm["isofactor"].idxmax().to_dict() == {"T factor_1": "0", "B_NK factor_1": "1"}
    with pytest.raises(ValueError, match='no column "kin"'):
        iso.fit_anndata(adata, groupby="kin")
