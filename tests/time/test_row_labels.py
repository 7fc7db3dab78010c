"""Trials, and batches and times that are given by name or as a Series."""

import anndata
import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import isofactor as iso
from isofactor._cli import main
from isofactor._util.beside import Beside
from isofactor._util.labels import Labels
from isofactor._util.timeline import Timeline
from made_recordings import NAMED, noisy_billiard

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
N = 600
RNG = np.random.default_rng(0)
CLEAN, TRUTH = iso.datasets.make_gene_sets(N)
NOISY = noisy_billiard(N)[0]
TRIAL, CLOCK = np.divmod(np.arange(N), 50)
SITE, KIT = RNG.integers(0, 8, N), RNG.integers(0, 9, N)
SHIFTED = CLEAN + RNG.normal(0, 1, (8, CLEAN.shape[1]))[SITE]
TWICE = SHIFTED + RNG.normal(0, 1, (9, CLEAN.shape[1]))[KIT]


def model():
    return iso.Disentangler(**NAMED)


def frame(values, **labels):
    return pd.DataFrame(values, [f"s{k}" for k in range(N)]).add_prefix("g").assign(**labels)


def test_trials_are_fitted_as_recordings_with_long_gaps_between_them():
    apart = model().fit(NOISY, time=CLOCK + 10_000 * TRIAL)
    trials = model().fit(NOISY, time=CLOCK, trial=TRIAL)
    assert trials._views.time_filter is not None
    assert not trials._views.levels
    np.testing.assert_allclose(trials.embedding_, apart.embedding_, atol=1e-6)
    later = trials.transform(NOISY, time=CLOCK, trial=TRIAL)
    np.testing.assert_allclose(later, trials.embedding_, atol=1e-6)
    np.testing.assert_array_equal(model().fit_transform(NOISY, trial=TRIAL), trials.embedding_)


def test_a_run_ends_with_its_trial_although_the_clock_goes_on():
    labels = Labels.of(NOISY, time=np.arange(N), trial=TRIAL % 6, batch=TRIAL // 6)
    line = Timeline.of(Beside(**labels.of_rows(N)).take(range(100, N)))
    np.testing.assert_array_equal(line.runs, TRIAL[100:] - 2)


def test_a_list_of_recordings_is_not_taken_for_a_few_samples():
    for runs in (np.split(NOISY[:, :5], 3), np.split(NOISY, [20, 50])):
        with pytest.raises(ValueError, match=r"concatenate.*trial"):
            model().fit(runs)


def test_a_model_remembers_the_columns_of_a_data_frame(tmp_path):
    table = frame(NOISY, t=CLOCK, run=TRIAL)
    named = model().fit(table, time="t", trial="run")
    right = model().fit_transform(NOISY, time=CLOCK, trial=TRIAL)
    np.testing.assert_allclose(named.embedding_, right, atol=1e-6)
    assert "t" not in named.feature_names_in_
    iso.save(named, tmp_path / "m.npz")
    later = iso.load(tmp_path / "m.npz").transform(table.iloc[:, ::-1])
    np.testing.assert_allclose(later, right, atol=1e-6)
    indexed = model().fit_transform(table.set_index(["run", "t"]), time="t", trial="run")
    np.testing.assert_allclose(indexed, right, atol=1e-6)
    with pytest.raises(ValueError, match=r'no column "Run"\. There are "run"'):
        model().fit(table, trial="Run")


def test_a_pipeline_needs_no_routing_for_a_named_batch():
    table = frame(SHIFTED, site=SITE.astype(str))
    steps = make_pipeline(FunctionTransformer(feature_names_out="one-to-one"), model())
    steps.fit(table[:400], disentangler__batch="site")
    assert iso.metrics.mcc(steps.transform(table[400:]), TRUTH[400:], "spearman") > 0.95
    assert len(steps.get_feature_names_out()) == 2


def test_several_batch_columns_are_each_levelled(tmp_path):
    """Most combinations have under ten rows, and some are not seen in the fit."""
    table, is_new = frame(TWICE, site=SITE, kit=KIT), SITE == KIT
    fitted = model().fit(table[~is_new], batch=["site", "kit"])
    assert iso.metrics.mcc(fitted.embedding_, TRUTH[~is_new], "spearman") > 0.95
    iso.save(fitted, tmp_path / "m.npz")
    loaded = iso.load(tmp_path / "m.npz")
    assert iso.metrics.mcc(loaded.transform(table[is_new]), TRUTH[is_new], "spearman") > 0.95
    elsewhere = loaded.transform(table, batch=[SITE + 100, KIT])
    assert iso.metrics.mcc(elsewhere, TRUTH, "spearman") > 0.95
    with pytest.raises(ValueError, match="1 columns, but the model was fitted with 2"):
        loaded.transform(table, batch="site")


WHEN = pd.date_range("2022-12-20", periods=N, freq="h")
JOINED = {
    "text": {"date": WHEN.strftime("%d/%m/%Y"), "clock": WHEN.strftime("%H:%M")},
    "typed": {"date": WHEN.normalize(), "clock": WHEN.time},
    "a duration": {"date": WHEN.normalize(), "clock": WHEN - WHEN.normalize()},
    "hours that end": {"date": WHEN.strftime("%Y-%m-%d"), "hour": WHEN.hour + 1.0},
    "numbers": {"year": WHEN.year, "month": WHEN.month, "day": WHEN.day, "hour": WHEN.hour},
}


@pytest.mark.parametrize("form", JOINED)
def test_several_time_columns_are_joined(form):
    labels = Labels.of(pd.DataFrame(JOINED[form]), time=list(JOINED[form]))
    np.testing.assert_array_equal(labels.of_rows(N)["times"].offsets, 3600 * np.arange(N))


@pytest.mark.parametrize("role", ["batch", "time", "trial"])
def test_a_series_is_matched_by_its_index(role):
    table = frame(CLEAN)
    column = pd.Series(np.arange(N), table.index)
    for X in (table, anndata.AnnData(table), iso.Samples(CLEAN, list(table.index))):
        (found,) = getattr(Labels.of(X, **{role: column.sort_index()}), role)
        assert found.tolist() == list(range(N))
    (found,) = getattr(Labels.of(table[::2], **{role: column}), role)
    assert found.tolist() == list(range(0, N, 2))
    (found,) = getattr(Labels.of(table, **{role: column.reset_index(drop=True)}), role)
    assert found.tolist() == list(range(N))
    with pytest.raises(ValueError, match=f"{role} is a Series whose index lacks the row 's0'"):
        Labels.of(table, **{role: column.rename({"s0": "other"})})


def test_the_flags_may_be_repeated(tmp_path):
    days = pd.Timestamp("2024-02-01") + pd.to_timedelta(CLOCK, "h")
    stamps = {"day": days.strftime("%y-%m-%d"), "hour": days.strftime("%H:%M")}
    path, out = tmp_path / "t.csv", tmp_path / "out"
    frame(TWICE, site=SITE, kit=KIT, a=TRIAL // 4, b=TRIAL % 4, **stamps).to_csv(path)
    flags = "--batch site --batch kit --trial a --trial b --time day --time hour -d 2 -k 15"
    flags = [*flags.split(), "--method", "geodesic", "--time-format", "%y-%m-%d %H:%M"]
    assert main(["fit", str(path), "-o", str(out), "--quiet", *flags]) == 0
    assert main(["transform", str(out), str(path), "-o", str(out / "again.csv")]) == 0
    first, again = (pd.read_csv(out / name).iloc[:, 1:3] for name in ("factors.csv", "again.csv"))
    assert iso.metrics.mcc(first, TRUTH, "spearman") > 0.95
    np.testing.assert_allclose(again, first, atol=1e-6)
