"""`explain` and `report` from Python, and the command's features.csv."""

import re
from functools import cache

import anndata
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer

import isofactor as iso
from isofactor._cli import main
from isofactor._explain import shares

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

QUICK = {"method": "ltsa", "n_neighbors": 14, "n_jobs": 1}
# Variances: u 1/3, v 1/12. So "both" is 4/5 u and 1/5 v, and "bump" is no monotone function of u.
EXPECTED = {"u": [1, 0], "=v": [0, 1], "both": [0.8, 0.2], "bump": [1, 0], "noise": [0, 0]}


def table(n=1200, seed=0):
    random = np.random.default_rng(seed)
    u, v = 2 * random.random(n), random.random(n)
    columns = [u, v, 0.01 * (u + v), 0.05 * (u - 1) ** 2, 1e-4 * random.normal(size=n)]
    return pd.DataFrame(dict(zip(EXPECTED, columns, strict=True))).add_prefix("row ", axis=0)


@cache
def model():
    return iso.Disentangler(**QUICK).fit(table())


def assert_expected(found):
    np.testing.assert_allclose(found, list(EXPECTED.values()), atol=0.05)


def in_two_batches(seed=0):
    batch = np.arange(1200) % 2
    return table(seed=seed) + np.outer(batch, [0, 0, 0, 0, 3]), batch


@pytest.mark.parametrize("seed", [0, 1], ids=["training rows", "as many new rows"])
def test_shares_are_those_of_the_known_causes(seed):
    found = iso.explain(model(), table(seed=seed))
    assert (list(found.index), list(found)) == (list(EXPECTED), ["factor_1", "factor_2"])
    assert_expected(found)


@pytest.mark.parametrize(
    "form",
    [np.asarray, sparse.coo_array, lambda X: da.from_array(X, 500), lambda X: X[:, :, None]],
    ids=["dense", "sparse", "dask", "three axes"],
)
def test_every_form_of_the_rows_gives_the_same_shares(form, monkeypatch):
    X = table().to_numpy()
    bare = iso.Disentangler(**QUICK).fit(X)
    expected = iso.explain(bare, X)
    monkeypatch.setattr(shares, "_MEANS_AT_ONCE", 130)
    for rows in (X, X[::-1]):
        pd.testing.assert_frame_equal(iso.explain(bare, form(rows)), expected, atol=1e-4)


def test_a_large_dask_array_is_explained_and_reported_on_a_sample(tmp_path):
    X = da.from_array(table(3000).to_numpy(), 1000)
    fitted = iso.Disentangler(sample_size=1000, **QUICK).fit(X)
    assert_expected(iso.explain(fitted, X))
    iso.report(fitted, X, tmp_path / "r.html", aside={"u": table(3000)["u"]})
    assert "shows 1,000 of the 3,000 samples" in (tmp_path / "r.html").read_text()


def test_outliers_and_constant_columns_do_not_count():
    X = table().assign(flat=7.0)
    X.iloc[3, :5] = 50
    found = iso.explain(iso.Disentangler(**QUICK).fit(X), X)
    assert_expected(found[:5])
    assert found.loc["flat"].tolist() == [0, 0]


@pytest.mark.parametrize("filling", [{"missing": "fill"}, {"view": SimpleImputer()}])
def test_gaps_are_filled_first(filling):
    X = table()
    X.iloc[::50, 4] = np.nan
    assert_expected(iso.explain(iso.Disentangler(**QUICK, **filling).fit(X), X))


@pytest.mark.parametrize("pieces", ["each", "align"])
def test_the_gap_between_pieces_is_no_factors_doing(pieces):
    X, group = in_two_batches()
    X["u"] += 5 * group
    assert_expected(iso.explain(iso.Disentangler(pieces=pieces, **QUICK).fit(X), X))


def test_the_position_of_aligned_pieces_explains_what_parts_them():
    X = in_two_batches()[0]
    found = iso.explain(iso.Disentangler(3, pieces="align", **QUICK).fit(X), X)
    np.testing.assert_allclose(found["factor_3"], [0, 0, 0, 0, 1], atol=0.01)


def test_only_the_training_rows_can_do_without_their_batches(tmp_path):
    X, batch = in_two_batches()
    iso.save(iso.Disentangler(**QUICK).fit(X, batch=batch), tmp_path / "m.npz")
    levelled = iso.load(tmp_path / "m.npz")
    X.to_csv(tmp_path / "X.csv")
    assert_expected(iso.explain(levelled, pd.read_csv(tmp_path / "X.csv", index_col=0)))
    with pytest.raises(ValueError, match="needs batch"):
        iso.explain(levelled, X[::-1])
    assert_expected(iso.explain(levelled, X[::-1], batch=batch[::-1]))


def test_an_angle_explains_its_sine_and_its_cosine():
    angle = np.random.default_rng(0).uniform(0, 2 * np.pi, 500)
    X = np.c_[np.cos(angle), np.sin(angle)]
    assert iso.explain(iso.Disentangler(1, n_jobs=1).fit(X), X, signed=True).min().item() > 0.99


def test_signed_shares_tell_the_two_ends_of_a_factor_apart():
    X = table().eval("down = -0.01 * u")
    fitted = iso.Disentangler(**QUICK).fit(X)
    found = iso.explain(fitted, X, signed=True)
    pd.testing.assert_frame_equal(found.abs(), iso.explain(fitted, X))
    way = np.sign(np.corrcoef(fitted.embedding_[:, 0], X["u"])[0, 1])
    np.testing.assert_allclose(
        way * found["factor_1"][["u", "both", "down"]], [1, 0.8, -1], atol=0.05
    )


def test_other_estimators_are_explained_too():
    X = table()[["u", "=v"]]
    found = iso.explain(iso.ICA().fit(X), X)
    np.testing.assert_allclose(found, np.eye(2), atol=0.02)


def test_rows_far_from_the_fit_get_a_warning():
    with pytest.warns(UserWarning, match="far from those of the fit"):
        iso.explain(model(), table() + 100)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: iso.explain(iso.Disentangler(), table()), NotFittedError, "not fitted"),
        (lambda: iso.explain(np.ones((3, 3)), model()), ValueError, "The model comes first"),
        (lambda: iso.explain(model(), table().iloc[:, ::-1]), ValueError, "order"),
        (lambda: iso.explain(model(), table()[:2]), ValueError, "at least 4 rows"),
        (lambda: iso.report(iso.ICA(), table(), "r.html"), ValueError, "Disentangler"),
        (lambda: iso.report(model(), table(), "."), ValueError, "is a folder"),
        (lambda: iso.report(model(), table(), "r.html", aside=[1]), ValueError, "no column"),
        (lambda: iso.report(model(), table(), "r.html", aside={"a": [1]}), ValueError, "'a'"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(call, error, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=message):
        call()
    assert not list(tmp_path.iterdir())


def test_the_commands_table_is_that_of_explain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table().to_csv("t.csv")
    assert main(["fit", "t.csv", "-o", "out", "-d2", "--method=ltsa", "-k14", "--jobs=1"]) == 0
    written, loaded = (
        pd.read_csv("out/features.csv", index_col="feature"),
        iso.load("out/model.npz"),
    )
    assert list(written.index) == ["u", "'=v", "both", "bump", "noise"]
    with pytest.warns(UserWarning, match="IDs"):
        read = iso.read("t.csv")
    for X in (table().iloc[:, ::-1], read, anndata.AnnData(table())):
        np.testing.assert_allclose(iso.explain(loaded, X), written, atol=1e-6)


@pytest.mark.parametrize("seed", [0, 1], ids=["training rows", "new rows"])
def test_a_report_names_features_and_columns_kept_aside(seed, tmp_path):
    X, path = table(seed=seed), tmp_path / "new folder" / "page.html"
    aside = pd.DataFrame({"side": np.where(X["u"] > 1, "right", "left")})
    iso.report(model(), X, str(path), aside=aside)
    page = path.read_text()
    assert re.search(r"<td>side</td><td><span.*?>(\d+)%", page)[1] in ("74", "75", "76")
    assert '<b title="bump">' in page
    assert ("not those of the fit" in page) == (seed == 1)


def recording(n, seed):
    """Two noisy channels of an oscillator, a minute apart."""
    phase = 0.3 * np.arange(n) + seed
    noise = 0.05 * np.random.default_rng(seed).normal(size=(n, 2))
    when = pd.date_range(f"2024-05-0{seed + 1}", periods=n, freq="min", tz="Asia/Tokyo", name="at")
    return np.c_[np.cos(phase), np.cos(phase)] + noise, when


def test_a_saved_model_knows_the_times_of_its_own_rows_and_of_no_others(tmp_path):
    (X, when), (later, then) = recording(400, 0), recording(400, 1)
    fitted = iso.Disentangler(1, lags=3, periodic=1, n_jobs=1).fit(X, time=when)
    iso.save(fitted, tmp_path / "m.npz")
    loaded, path = iso.load(tmp_path / "m.npz"), tmp_path / "r.html"
    for rows, given, day in [(X, {}, 1), (later, {"time": then}, 2)]:
        assert iso.explain(loaded, rows, **given).min().item() > 0.9
        iso.report(loaded, rows, path, **given)
        assert re.search(
            rf"at \(UTC\+09:00\), .*?>May 0{day}<|>May 0{day}<.*?at \(UTC", path.read_text()
        )
        assert np.median(loaded.score_samples(rows, time=then)) > -1.5
    with pytest.raises(ValueError, match="time"):
        iso.explain(loaded, later)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e10), (1e-60, 0)])
def test_other_rows_are_told_from_the_training_rows_at_any_scale(scale, offset):
    X, other = (table(seed=seed)[["u", "=v"]] * scale + offset for seed in (0, 1))
    found = iso.explain(iso.Disentangler(**QUICK).fit(X), other)
    np.testing.assert_allclose(found, np.eye(2), atol=0.05)


def test_every_row_counts_in_knowing_the_training_rows():
    X, batch = in_two_batches()
    in_memory = iso.Disentangler(**QUICK).fit(X.to_numpy(), batch=batch)
    lazy = iso.Disentangler(**QUICK).fit(da.from_array(X.to_numpy(), 400), batch=batch)
    swapped = X.to_numpy()[[0, 2, 1, *range(3, len(X))]]
    for fitted in (in_memory, lazy):
        with pytest.raises(ValueError, match="needs batch"):
            iso.explain(fitted, swapped)
