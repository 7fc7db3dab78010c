"""Rows that filled gaps, or the rank of a wild value, would pass off as ordinary."""

from functools import cache
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import isofactor as iso
from isofactor._cli import main
from isofactor._fit import streaming
from isofactor.datasets import make_gene_sets, make_recording
from isofactor.plot import _over_time as over_time

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RNG = np.random.default_rng
QUICK = {"method": "geodesic", "n_neighbors": 12, "n_jobs": 1}
GENES = make_gene_sets(800, genes_per_factor=20, noise=0.03)[0].astype(float)
TRAIN, NEW = GENES[:600], GENES[600:]


@cache
def fitted(view):
    return iso.Disentangler(view=view, missing="fill", **QUICK).fit(TRAIN)


def blanked(X, *cells):
    X = X.copy()
    X[cells] = np.nan
    return X


@pytest.mark.parametrize("view", ["raw", "rank", "standardize"])
@pytest.mark.parametrize("columns", [np.s_[:20], np.s_[20:], np.s_[:]])
def test_rows_without_a_factors_columns_are_odd_and_the_others_are_untouched(view, columns):
    scores = fitted(view).score_samples(blanked(NEW, np.s_[:50], columns))
    assert scores[:50].max() < -3
    np.testing.assert_allclose(scores[50:], fitted(view).score_samples(NEW[50:]))


def test_gaps_that_other_columns_make_up_for_are_seldom_odd():
    gappy = blanked(NEW, RNG(0).random(NEW.shape) < 0.2)
    assert np.mean(fitted("raw").score_samples(gappy) < -2) <= 0.01


def test_a_gap_in_a_column_that_carries_no_factor_is_not_odd():
    X = np.c_[GENES, 0.05 * RNG(0).normal(size=800)]
    model = iso.Disentangler(missing="fill", **QUICK).fit(blanked(X, np.s_[::2], -1))
    assert not model.outliers_.any()


@pytest.mark.parametrize("wild", [1e5, -999])
def test_a_wild_value_is_odd_under_the_rank_view_in_new_and_in_fitted_rows(wild):
    X = GENES.copy()
    X[[7, 607], 3] = wild
    assert np.flatnonzero(fitted("rank").score_samples(X) < -3).tolist() == [7, 607]
    model = iso.Disentangler(view="rank", **QUICK).fit(X[:600])
    assert np.flatnonzero(model.outliers_).tolist() == [7]


def test_a_heavy_tail_is_not_wild():
    X = np.exp(8 * GENES + RNG(0).normal(size=GENES.shape))
    assert iso.Disentangler(view="rank", **QUICK).fit(X[:600]).score_samples(X).min() > -3


def test_sparse_rows_and_dask_arrays_give_the_same_scores():
    X = blanked(NEW, np.s_[::9], np.s_[:20])
    X[1, 30] = 1e5
    model = fitted("rank")
    expected = model.score_samples(X)
    np.testing.assert_allclose(model.score_samples(sparse.csr_array(X)), expected, rtol=1e-4)
    lazy = model.score_samples(da.from_array(X, (70, -1)))
    np.testing.assert_allclose(lazy.compute(scheduler="sync"), expected, rtol=1e-4)


@pytest.mark.parametrize("is_lazy", [False, True])
def test_a_fit_of_a_sample_marks_all_such_rows_and_still_covers_the_data(is_lazy, monkeypatch):
    monkeypatch.setattr(streaming, "_SAMPLE", 500)
    X = blanked(GENES, np.s_[::20])
    model = iso.Disentangler(view="raw", missing="fill", sample_size=500, n_jobs=1)
    model.fit(da.from_array(X, (300, -1)) if is_lazy else X)
    assert model.outliers_[::20].all()
    assert model.outliers_.mean() < 0.06
    assert "does not cover" not in str(model.diagnostics_)


def test_both_commands_mark_the_rows_and_no_plateau_is_drawn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X = blanked(make_recording(900)[0], np.s_[300:380])
    pd.DataFrame(X).add_prefix("s").rename_axis("t").to_csv("log.csv")
    drawn = []
    monkeypatch.setattr(over_time, "_marks", lambda traces, _: drawn.extend(traces) or [])
    flags = ["-d", "2", "--method", "geodesic", "-k", "12", "--missing", "fill", "--time", "t"]
    assert main(["fit", "log.csv", "-o", "out", *flags]) == 0
    assert main(["transform", "out", "log.csv", "-o", "again.csv"]) == 0
    for table in map(pd.read_csv, ["out/factors.csv", "again.csv"]):
        assert table["outlier"][300:380].all()
        assert table["outlier"].sum() < 90
        assert table["score"][300:380].max() < -3
    assert len(drawn) == 4  # Two factors, in the picture and in the report.
    for trace in drawn:
        assert not ((trace.times >= 300) & (trace.times < 380)).any()
        assert trace.starts[np.searchsorted(trace.times, 380)]
    assert "<dt>Outliers</dt><dd>8" in Path("out/report.html").read_text()
