"""Labels keep their spelling and stay out of the fit, and the options that choose columns."""

import csv

import anndata
import numpy as np
import pandas as pd
import pytest

import isofactor as iso
from isofactor._cli import main
from isofactor._input.options import ReadOptions
from isofactor._io.formats import read_samples

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
rng = np.random.default_rng
N = 48
LEVELS = pd.DataFrame(rng(0).random((N, 4)).round(3), columns=list("pqrs"))
WRITERS = {"csv": "to_csv", "xlsx": "to_excel", "parquet": "to_parquet"}


def saved(frame, folder, kind="csv", **settings):
    getattr(frame, WRITERS[kind])(path := folder / f"t.{kind}", index=False, **settings)
    return path


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("postcode", ["75001", "01210", "99501", "10115"]),
        ("batch", ["2.1", "2.10", "2.2", "2.20"]),
        ("Trial", ["1E3", "1D3", "2E3", "1000"]),
        ("group", ["3.10", "3.20", "3.30", "3.40"]),
        ("sample", ["4.1", "4.10", "4.2", "4.3"]),
        ("cluster", ["1.5e+00", "2.5e+00", "0.125", "7"]),
        ("patient_id", [f"9007199254740993{k}" for k in range(4)]),
    ],
)
def test_a_label_is_not_fitted_and_keeps_its_spelling(tmp_path, kind, name, labels):
    path = saved(LEVELS.assign(id=range(N), **{name: labels * 12}), tmp_path, kind)
    for samples in (iso.read(path), iso.read(path, aside=name)):
        np.testing.assert_array_equal(samples.values, LEVELS)
        assert samples.aside[name].tolist() == labels * 12
    assert iso.read(path, id_column=name).ids == labels * 12


def test_any_column_keeps_its_spelling_as_a_batch_and_plain_numbers_stay_numbers(tmp_path):
    path = saved(LEVELS.assign(lot=["1.50", "2.50"] * 24, batch=[1, 2] * 24), tmp_path)
    assert read_samples(path, ReadOptions(batch="lot")).aside["lot"][:2].tolist() == [
        "1.50",
        "2.50",
    ]
    aside = iso.read(path, aside=["lot", "batch"]).aside
    assert (aside["lot"][:2].tolist(), aside["batch"][:2].tolist()) == ([1.5, 2.5], [1, 2])


@pytest.mark.parametrize("kind", WRITERS)
def test_numbers_that_are_typed_as_text_are_not_fitted(tmp_path, kind):
    codes = rng(1).choice(10**6, N, replace=False).astype(str).tolist()
    quoting = {"quoting": csv.QUOTE_NONNUMERIC} if kind == "csv" else {}
    samples = iso.read(saved(LEVELS.assign(code=codes), tmp_path, kind, **quoting))
    np.testing.assert_array_equal(samples.values, LEVELS)
    assert samples.ids == codes


def test_a_measurement_may_have_the_name_of_a_label(tmp_path):
    table = LEVELS.assign(NO=rng(1).uniform(0, 90, N).round(1), index=LEVELS.p.round(2) + 1)
    np.testing.assert_allclose(iso.read(saved(table, tmp_path)).values, table)


def test_a_clock_in_nanoseconds_keeps_its_steps_when_it_is_set_aside(tmp_path):
    ticks = 1_600_000_000_000_000_001 + 7 * np.arange(N)
    found = iso.read(saved(LEVELS.assign(tick=ticks), tmp_path), aside="tick").aside["tick"]
    assert found.tolist() == ticks.tolist()


def test_a_logger_that_pads_all_its_numbers_is_fitted(tmp_path):
    counts = pd.DataFrame(rng(0).integers(0, 1024, (N, 5))).add_prefix("adc")
    samples = iso.read(saved(counts.map("{:04}".format), tmp_path))
    np.testing.assert_array_equal(samples.values, counts)


@pytest.mark.parametrize("code", [-999, "bdl"])
def test_a_code_for_gaps_holds_in_the_columns_aside(tmp_path, code):
    table = LEVELS.assign(ozone=[code, *LEVELS.p[1:]], sky=[code, *["clear"] * (N - 1)])
    aside = iso.read(saved(table, tmp_path), na_value=code, aside=["ozone", "sky"]).aside
    np.testing.assert_array_equal(aside["ozone"], [np.nan, *LEVELS.p[1:]])
    assert aside["sky"][:2].tolist() == ["", "clear"]


def test_a_code_for_gaps_holds_beside_an_array(tmp_path):
    np.savez(tmp_path / "a.npz", X=LEVELS, age=np.r_[-1, 1:N])
    age = iso.read(tmp_path / "a.npz", aside="age", na_value=-1).aside["age"]
    np.testing.assert_array_equal(age, np.r_[np.nan, 1:N])


@pytest.mark.parametrize("form", ["%y-%m-%d", "%d%m%Y", "%Y%m%d"])
def test_a_stated_form_makes_dates_of_a_column(tmp_path, form):
    days = pd.Timestamp("2011-02-01") + pd.to_timedelta(rng(0).permutation(N) % 12, "D")
    samples = iso.read(saved(LEVELS.assign(day=days.strftime(form)), tmp_path), time_format=form)
    np.testing.assert_array_equal(samples.values, LEVELS)
    np.testing.assert_array_equal(samples.aside["day"], days)


def test_dates_that_name_the_rows_can_still_be_the_time(tmp_path):
    days = pd.date_range("2011-02-01", periods=N).strftime("%Y-%m-%d").tolist()
    samples = iso.read(saved(LEVELS.assign(day=days), tmp_path))
    assert samples.ids == samples.aside["day"].tolist() == days


SPECTRA = pd.DataFrame(rng(0).random((N, 9)).round(3), columns=np.arange(400.0, 850, 50))


@pytest.mark.parametrize("columns", ["500:700", (500, 700), "700.0:500.0"])
def test_a_range_of_columns_is_chosen_by_name(tmp_path, columns):
    table, band = SPECTRA.assign(fat=LEVELS.p), SPECTRA.loc[:, 500:700]
    table.loc[3, 400.0] = np.nan
    samples = iso.read(saved(table, tmp_path), columns=columns)
    np.testing.assert_array_equal(samples.values, band)
    assert list(samples.aside) == ["fat"]
    SPECTRA.add_prefix("s", axis=0).T.to_csv(tmp_path / "turned.csv", index_label="wavelength")
    anndata.AnnData(SPECTRA.rename(index=str, columns=str)).write_h5ad(tmp_path / "a.h5ad")
    for name in ("turned.csv", "a.h5ad"):
        samples = iso.read(tmp_path / name, columns=columns, transpose=name == "turned.csv")
        np.testing.assert_array_equal(samples.values, band)


def test_a_range_needs_names_that_exist(tmp_path, capsys):
    path = saved(LEVELS, tmp_path)
    assert iso.read(path, columns="q:").feature_names == list("qrs")
    assert main(["fit", str(path), "-o", str(tmp_path / "out"), "--columns", "p:z"]) == 1
    assert 'no column "z"' in capsys.readouterr().err
    np.save(tmp_path / "a.npy", LEVELS)
    with pytest.raises(ValueError, match="columns needs columns that have names"):
        iso.read(tmp_path / "a.npy", columns="0:2")


def test_a_column_of_vectors_is_the_data(tmp_path):
    vectors = rng(0).normal(size=(N, 10)).astype("f4")
    table = LEVELS.assign(vector=list(vectors), words=[["a", "b"]] * N)
    samples = iso.read(saved(table, tmp_path, "parquet"))
    np.testing.assert_array_equal(samples.values, vectors)
    assert (samples.feature_names[9], list(samples.aside)) == ("vector_9", [*"pqrs", "words"])
    path = saved(LEVELS.assign(xy=list(vectors[:, :2])), tmp_path, "parquet")
    np.testing.assert_array_equal(iso.read(path).values, np.c_[LEVELS, vectors[:, :2]])
    path = saved(LEVELS.assign(tokens=[[1] * (1 + k % 3) for k in range(N)]), tmp_path, "parquet")
    with pytest.raises(ValueError, match='"tokens" holds lists of 1 to 3 numbers'):
        iso.read(path)
    np.testing.assert_array_equal(iso.read(path, aside="tokens").values, LEVELS)


def test_text_that_a_model_needs_is_not_read_by_a_guess(tmp_path):
    path = saved(LEVELS.assign(s=["1,250"] * N), tmp_path, "parquet")
    with pytest.raises(ValueError, match=r"could mean 1\.25 or 1250"):
        read_samples(path, ReadOptions(features=list("pqrs")))


def test_long_unsigned_ids_in_parquet_keep_every_digit(tmp_path):
    ids = [2**63 + 3 * k for k in range(4)]
    frame = pd.DataFrame({"a": [0.5, 2.5, 1.5, 0.1], "sample_id": pd.array(ids, "UInt64")})
    frame.to_parquet(tmp_path / "t.parquet")
    assert read_samples(tmp_path / "t.parquet").ids == list(map(str, ids))
