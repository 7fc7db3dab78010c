"""Views, batches and gaps through the estimator, the command, AnnData and Dask."""

import json
import zipfile

import anndata
import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from sklearn.preprocessing import FunctionTransformer

import isofactor as iso
from isofactor._blocks import sampling
from isofactor._cli import main

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

RNG = np.random.default_rng
N = 900
GENES, TRUTH = iso.datasets.make_gene_sets(N, genes_per_factor=12, noise=0.01)
GENES = GENES.astype(float) + 0.1
GAINED = GENES * RNG(0).lognormal(0, 1, (N, 1))
CODES = RNG(1).choice(3, N, p=[0.6, 0.3, 0.1])
LABELS = np.array(["Mon", "Tue", "=Wed"])[CODES]
SHIFTED = GENES + RNG(2).random((3, 24))[CODES]
KNOWN = CODES < 2
QUICK = {"method": "geodesic", "n_neighbors": 12}
QUICK_FLAGS = ["-d", "2", "--method", "geodesic", "-k", "12"]


@pytest.fixture(autouse=True)
def in_own_folder_and_thread(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with dask.config.set(scheduler="synchronous"):
        yield


def score(found, truth=TRUTH):
    return iso.metrics.mcc(found, truth, "spearman")


def in_blocks(X):
    return da.from_array(X, (200, -1))


def factors_in(path):
    return pd.read_csv(path).filter(like="factor_")


@pytest.mark.parametrize("given", [np.asarray, sparse.csr_array, in_blocks])
def test_batches_are_levelled_and_a_new_one_on_its_own_rows(given):
    model = iso.Disentangler(sample_size=600, **QUICK)
    found = model.fit_transform(given(SHIFTED[KNOWN]), batch=LABELS[KNOWN])
    assert score(found, TRUTH[KNOWN]) > 0.97
    iso.save(model, "m.npz")
    placed = np.asarray(iso.load("m.npz").transform(given(SHIFTED), batch=list(LABELS)))
    np.testing.assert_allclose(placed[KNOWN], found, atol=1e-4)
    assert score(placed) > 0.97


def test_labels_are_the_same_as_numbers_and_as_text():
    model = iso.Disentangler(**QUICK).fit(SHIFTED, batch=pd.Series(CODES, dtype="category"))
    for labels in (CODES[:9].astype(float), CODES[:9].astype(str)):
        found = model.transform(SHIFTED[:9], batch=labels)
        np.testing.assert_allclose(found, model.embedding_[:9], atol=1e-6)


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        (LABELS[1:], "each of the 900 rows, not 899 labels"),
        ("day", "each of the 900 rows, not 'day'"),
        (np.c_[CODES, CODES], r"shape \(900, 2\)"),
        ([*LABELS[:5], None, *LABELS[6:]], "no label, first at row 5"),
        (np.where(np.arange(N) == 7, np.nan, CODES), "no label, first at row 7"),
    ],
)
def test_bad_labels(batch, message):
    with pytest.raises(ValueError, match=message):
        iso.Disentangler().fit(SHIFTED, batch=batch)


def test_batch_goes_to_both_fit_and_transform_or_to_neither():
    with pytest.raises(ValueError, match="needs batch for new rows"):
        iso.Disentangler(**QUICK).fit(SHIFTED, batch=LABELS).transform(SHIFTED)
    with pytest.raises(ValueError, match="fitted without batch"):
        iso.Disentangler(**QUICK).fit(GENES).transform(GENES, batch=LABELS)


@pytest.mark.parametrize("whole_bytes", [1 << 28, 1], ids=["narrow", "wide"])
def test_dask_chooses_a_view_and_fills_gaps(whole_bytes, monkeypatch):
    monkeypatch.setattr(sampling, "_WHOLE_BYTES", whole_bytes)
    X = np.where(RNG(3).random(GAINED.shape) < 0.002, np.nan, GAINED)
    model = iso.Disentangler(missing="fill", sample_size=600).fit(in_blocks(X))
    assert model.view_ in ("cosine", "correlation", "hellinger")
    assert score(model.embedding_) > 0.95
    iso.save(model, "m.npz")
    loaded = iso.load("m.npz")
    np.testing.assert_allclose(loaded.transform(in_blocks(X)), model.embedding_, atol=1e-6)
    rebuilt = loaded.inverse_transform(model.embedding_)
    assert np.median(np.abs(rebuilt - GAINED)) < 0.05


def test_dask_takes_a_transformer_and_refuses_distances():
    model = iso.Disentangler(view=FunctionTransformer(lambda X: np.log(X)), **QUICK)
    assert score(model.fit_transform(in_blocks(np.exp(9 * GENES)))) > 0.97
    with pytest.raises(ValueError, match="block by block"):
        iso.Disentangler(view="precomputed").fit(in_blocks(np.zeros((N, N))))
    negative = np.where(np.arange(N)[:, None] == 777, -1, GENES)
    with pytest.raises(ValueError, match="-1 at row 777, column 0"):
        iso.Disentangler(view="sqrt", sample_size=200, **QUICK).fit(in_blocks(negative))


def test_anndata_takes_its_batches_from_obs():
    adata = anndata.AnnData(SHIFTED**2, obs=pd.DataFrame({"day": LABELS}, map(str, range(N))))
    model = iso.fit_anndata(adata, batch="day", view="sqrt", **QUICK)
    assert score(adata.obsm["X_isofactor"]) > 0.97
    assert adata.uns["isofactor"]["view"] == "sqrt"
    np.testing.assert_allclose(model.transform(adata[:20]), model.embedding_[:20], atol=1e-6)


def test_the_command_says_which_view_won_and_why(capsys):
    np.save("x.npy", GAINED[:450])
    assert main(["fit", "x.npy", "-d", "2", "-o", "out"]) == 0
    model = iso.load("out/model.npz")
    said = f"{model.view_}. {model.view_reason_}"
    assert model.view_ != "raw"
    assert said in capsys.readouterr().out
    with open("out/report.html", encoding="utf-8") as page:
        assert said in page.read()


@pytest.mark.parametrize(
    ("flags", "view"),
    [
        (["--log"], "log1p"),
        (["--log", "--view", "auto"], ["log1p", "auto"]),
        (["--standardize"], "standardize"),
        (["--counts"], "counts"),
        (["--pcs", "5", "--counts", "--genes", "9"], ["log-counts", "genes:9", "pcs:5"]),
        (["--view", "sqrt,cosine"], ["sqrt", "cosine"]),
    ],
)
def test_the_preprocessing_flags_are_spellings_of_views(flags, view):
    np.save("x.npy", GENES[:300])
    assert main(["fit", "x.npy", "-o", "out", *QUICK_FLAGS, *flags]) == 0
    assert iso.load("out/model.npz").view == view


def test_the_command_reads_batches_and_gaps_and_remembers_them(capsys):
    coded = np.where(RNG(3).random(GENES.shape) < 0.05, -200, SHIFTED)
    table = pd.DataFrame(coded).add_prefix("s").assign(run=CODES + 11)
    table.iloc[::9, 3] = np.nan
    table[KNOWN].to_csv("old.csv", index=False)
    assert main(["fit", "old.csv", "-o", "out", *QUICK_FLAGS]) == 1
    assert "--missing fill" in capsys.readouterr().err
    flags = ["--batch", "run", "--na-value", "-200", "--json"]
    assert main(["fit", "old.csv", "-o", "out", *QUICK_FLAGS, *flags]) == 0
    assert json.loads(capsys.readouterr().out)["n_features"] == 24

    table.to_csv("all.csv", index=False)
    table[~KNOWN].drop(columns="run").to_csv("new.csv", index=False)
    assert main(["transform", "out", "all.csv", "-o", "a.csv"]) == 0
    assert main(["transform", "out", "new.csv", "-o", "n.csv"]) == 0
    assert "one new batch" in capsys.readouterr().err
    assert score(factors_in("a.csv")) > 0.97
    np.testing.assert_allclose(factors_in("a.csv")[KNOWN], factors_in("out/factors.csv"), atol=1e-3)
    np.testing.assert_allclose(factors_in("a.csv")[~KNOWN], factors_in("n.csv"), atol=1e-3)
    assert main(["fit", "old.csv", "-o", "other", "--batch", "rnu"]) == 1
    assert 'no column "rnu"' in capsys.readouterr().err


def test_subfolders_of_images_are_batches(tmp_path):
    images, truth = iso.datasets.make_shapes_xy(400, size=12, blur=1)
    for row, image in enumerate(images.reshape(-1, 12, 12)):
        (folder := tmp_path / "images" / f"lamp{row // 200}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(150 * image + 100 * (row // 200))).save(folder / f"{row}.png")
    assert main(["fit", "images", "-o", "out", *QUICK_FLAGS, "--batch", "folder"]) == 0
    assert score(factors_in("out/factors.csv"), truth) > 0.97


def test_no_flipped_bit_in_the_directory_or_an_arrays_header_goes_unnoticed():
    X = GENES[:60, ::6]
    good = iso.Disentangler(view=["log", "standardize"], **QUICK).fit(X)
    iso.save(good, "m.npz")
    with zipfile.ZipFile("m.npz") as archive, open("m.npz", "rb") as file:
        whole, last = file.read(), archive.getinfo("view1/scale.npy").header_offset
    places = [*range(last, last + 150), *range(archive.start_dir, len(whole))]
    for at in places:
        with open("flipped.npz", "wb") as file:
            file.write(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        try:
            model = iso.load("flipped.npz")
        except ValueError:
            continue
        np.testing.assert_array_equal(model.transform(X[:3]), good.transform(X[:3]))
