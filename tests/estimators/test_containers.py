"""Input that holds its values under names: AnnData, what `read` returns, and DataFrames."""

import anndata
import numpy as np
import pandas as pd
import pytest

import isofactor as iso
from isofactor._cli import main

X = iso.datasets.make_swiss_roll(400)[0]
TABLE = pd.DataFrame(X, [f"s{row}" for row in range(len(X))], list("abc"))
FIXED = {"method": "ltsa", "n_neighbors": 10}

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")


@pytest.fixture(params=["AnnData", "read"])
def wrap(request, tmp_path):
    def wrap(table):
        if request.param == "AnnData":
            return anndata.AnnData(table)
        table.to_parquet(tmp_path / "a.parquet", index=False)
        return iso.read(tmp_path / "a.parquet")

    return wrap


@pytest.mark.parametrize("make", [iso.LTSA, lambda: iso.Disentangler(**FIXED)])
def test_a_container_is_fitted_as_its_values_and_matched_by_name(wrap, make, tmp_path):
    iso.save(make().fit(wrap(TABLE)), tmp_path / "model.npz")
    model = iso.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(model.embedding_, make().fit(X).embedding_)
    for new in (wrap(TABLE[list("cab")]), X):
        np.testing.assert_allclose(model.transform(new), model.embedding_, atol=1e-9)


def test_a_column_of_obs_can_label_the_batches():
    labels = np.arange(len(X)) % 2
    adata = anndata.AnnData(X + labels[:, None], pd.DataFrame({"day": labels}, TABLE.index))
    found, expected = (
        iso.Disentangler(**FIXED).fit_transform(given, batch=batch)
        for given, batch in ((adata, "day"), (adata.X, labels))
    )
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("call", [iso.ICA().fit, iso.knn_graph])
def test_what_takes_only_arrays_says_what_to_give(wrap, call):
    with pytest.raises(ValueError, match=r"must be an array here.* Give (its X|the values)"):
        call(wrap(TABLE), 5)


@pytest.mark.parametrize(
    "convert", [lambda t: t, pd.DataFrame.to_numpy, lambda t: t.values.tolist()]
)
@pytest.mark.parametrize("dtype", ["Float64", object])
def test_pandas_na_is_a_gap(convert, dtype):
    table = TABLE.astype(dtype)
    table.iloc[7, 1] = pd.NA
    with pytest.raises(ValueError, match=r'NaN.*row 7, column 1.*missing="fill"'):
        iso.Disentangler().fit(convert(table))


@pytest.mark.parametrize("make", [iso.LTSA, iso.ICA])
@pytest.mark.parametrize("names", [[400, 500, 600], [0, 1, 2], [0.5, "b", 7], ["4", "5", "6"]])
def test_reordered_columns_are_refused_whatever_their_names(make, names, tmp_path):
    iso.save(make().fit(pd.DataFrame(X, columns=names)), tmp_path / "model.npz")
    numbers = [name if name == "b" else float(name) for name in names]
    with pytest.raises(ValueError, match="same order"):
        iso.load(tmp_path / "model.npz").transform(pd.DataFrame(X, columns=numbers).iloc[:, ::-1])


@pytest.mark.filterwarnings("error")
def test_other_numbers_get_a_warning_and_no_names_get_none():
    model = iso.ICA().fit(pd.DataFrame(X, columns=[400, 500, 600]))
    np.testing.assert_allclose(model.transform(pd.DataFrame(X)), model.transform(X))
    with pytest.warns(UserWarning, match="column 700 where the fit had 600"):
        model.transform(pd.DataFrame(X, columns=[400, 500, 700]))


def test_numbers_are_matched_as_names_between_python_and_files(tmp_path):
    table, turned = pd.DataFrame(X, columns=[400, 500, 600]), [600, 500, 400]
    table[turned].rename_axis("id").to_csv(path := tmp_path / "turned.csv")
    iso.save(model := iso.Disentangler(**FIXED).fit(table), tmp_path / "model.npz")
    assert main(["transform", str(tmp_path), str(path), "-o", str(tmp_path / "out.csv")]) == 0
    found = pd.read_csv(tmp_path / "out.csv").filter(like="factor_")
    np.testing.assert_allclose(found, model.embedding_, atol=1e-6)
    model = iso.LTSA().fit(iso.read(path))
    np.testing.assert_allclose(model.transform(table), model.embedding_, atol=1e-6)
