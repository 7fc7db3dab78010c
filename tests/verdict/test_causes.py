"""What the verdict names, and what it advises."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import isofactor as iso
from isofactor._mapping.kinds import Kinds
from isofactor._util.beside import Batches
from isofactor._verdict.culprits import of_batches
from isofactor._verdict.reasons import Cause, Reason
from isofactor.datasets import make_gene_sets, make_swiss_roll
from made_recordings import billiard, turned

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

RNG = np.random.default_rng
NAMED = {"method": "geodesic", "n_neighbors": 15}
GENES, PROGRAMS = make_gene_sets(800, genes_per_factor=15, noise=0.03)


def verdict_on(X, d=2, *, batch=None, time=None, **settings):
    return iso.Disentangler(d, **settings).fit(X, batch=batch, time=time).diagnostics_


@pytest.mark.parametrize("make", [make_gene_sets, make_swiss_roll])
def test_one_factor_too_many_leaves_the_true_ones_trusted(make):
    X, Z = make(1000, noise=0.05)
    model = iso.Disentangler(3).fit(X)
    found = model.diagnostics_
    assert (found.verdict, found.factors) == ("doubtful", ("trusted", "trusted", "failed"))
    assert found.reasons[0] == f"Factor 3: {Reason.SPARE.value}"
    assert found.advice == {"n_components": 2}
    assert iso.metrics.mcc(model.embedding_[:, :2], Z, "spearman") > 0.98


def test_a_poor_factor_casts_no_doubt_on_a_good_one():
    found = verdict_on(turned(RNG(0).random((1000, 2)) * [1, 0.25], 8, 0.025), **NAMED)
    assert found.factors == ("trusted", "doubtful")
    assert found.reasons[0] == f"Factor 2: {Reason.BLURRED.value}"


@pytest.mark.parametrize(
    ("X", "start"),
    [
        (GENES, {"n_components": 1}),
        (GENES, {"n_components": 3}),
        (make_swiss_roll(1000)[0], {"method": "lem", "n_neighbors": 12}),
        (make_swiss_roll(1000)[0], {"periodic": 1}),
    ],
    ids=["too few", "too many", "a poor method", "a loop that is not there"],
)
def test_advice_leads_to_a_trusted_fit(X, start):
    model = iso.Disentangler(**start).fit(X)
    assert len(model.diagnostics_.reasons) <= 3
    assert "try " in model.diagnostics_.reasons[-1]
    found = model.set_params(**model.diagnostics_.advice).fit(X).diagnostics_
    assert (found.verdict, found.advice) == ("trusted", None)


def test_the_count_is_advised_though_too_few_factors_chose_another_view():
    model = iso.Disentangler(2).fit(make_gene_sets(2000, n_factors=3, random_state=4)[0])
    assert model.view_ != "raw"
    assert model.diagnostics_.advice == {"n_components": 3}


@pytest.mark.parametrize("d", [1, 2, 3])
def test_nothing_is_advised_where_nothing_helps(d):
    found = verdict_on(RNG(0).normal(size=(400, 20)), d)
    assert (found.factors, found.reasons, found.advice) == (
        ("failed",) * d,
        [Reason.NOISE.value],
        None,
    )


def test_a_dominant_column_is_named():
    table = pd.DataFrame(GENES).add_prefix("g").assign(weight=RNG(0).uniform(0, 300, len(GENES)))
    found = verdict_on(table, 1, **NAMED)
    assert found.factors != ("trusted",)
    assert 'It is the column "weight" alone, which holds 100% of the variance' in found.reasons[0]


def test_a_column_that_stands_among_noise_hides_nothing():
    X = np.c_[RNG(0).random(600), RNG(1).normal(0, 0.01, (600, 9))]
    assert verdict_on(X, 1, **NAMED).verdict == "trusted"


def test_a_factor_in_a_few_columns_names_them():
    table = pd.DataFrame(make_gene_sets(800, n_factors=1, genes_per_factor=90, noise=0.03)[0])
    table.iloc[:, 40:43] += 4 * RNG(5).random((800, 1))
    found = verdict_on(table.add_prefix("nm"))
    assert sorted(found.factors) == ["doubtful", "trusted"]
    assert 'only in 3 columns, "nm40", "nm41", "nm42"' in found.reasons[0]


def test_a_column_that_counts_the_rows_is_named():
    table = pd.DataFrame(GENES).add_prefix("g").assign(tick=np.arange(len(GENES)) / 50)
    found = verdict_on(table, 3)
    assert sorted(found.factors) == ["doubtful", "trusted", "trusted"]
    assert Reason.COUNTER.value.format('the column "tick"') in found.reasons[0]


def test_brightness_is_named():
    scene, gain = RNG(0).random((2, 1000, 1))
    found = verdict_on((turned(scene, 20, 0.01) + 3) * (1 + 0.15 * gain), **NAMED)
    assert found.factors == ("doubtful", "trusted")
    assert found.reasons[0] == f"Factor 1: {Reason.GAIN.value}"


def test_a_batch_that_explains_a_factor_is_named():
    factors = RNG(0).random((600, 2))
    labels = np.where(factors[:, 1] > 0.7, "late", np.where(np.arange(600) % 2, "odd", "even"))
    found = of_batches(Batches.of(labels, 600), factors, Kinds.all_open(2))
    assert list(found) == [(1, Cause(Reason.BATCH, ("late",)))]


def test_slow_drift_is_named_and_a_repeating_factor_is_not():
    Z = np.c_[np.linspace(0, 1.5, 1200), billiard(1200)[:, 0]]
    found = verdict_on(turned(Z, noise=0.01), time=np.arange(1200), **NAMED)
    assert found.factors == ("doubtful", "trusted")
    assert found.reasons == [f"Factor 1: {Reason.CLOCK.value}"]


def test_neighbours_in_time_are_no_independent_evidence():
    """A Gaussian walk that is seen for a few turns looks anything but Gaussian."""
    steps = RNG(0).normal(size=(1500, 2))
    X = turned(lfilter([1], [1, -0.98], steps, axis=0), noise=0.05)
    blind, told = (verdict_on(X, time=time, **NAMED) for time in (None, np.arange(1500)))
    assert blind.measurements["association"] > 2 * told.measurements["association"]
    assert told.verdict != "trusted"


def test_a_curve_that_doubles_back_is_not_trusted():
    along = RNG(0).uniform(-1, 1, 1000)
    X = turned(np.c_[np.abs(along), 0.04 * np.tanh(8 * along)], noise=0.01)
    model = iso.Disentangler(1, **NAMED | {"n_neighbors": 150}).fit(X)
    assert iso.metrics.mcc(model.embedding_, along[:, None], "spearman") < 0.5
    assert model.diagnostics_.verdict != "trusted"


def test_an_angle_round_a_filled_patch_is_doubted_and_a_noisy_ring_is_not():
    angle = RNG(0).uniform(0, 2 * np.pi, 1000)
    ring = np.c_[np.cos(angle), np.sin(angle)] + RNG(1).normal(0, 0.22, (1000, 2))
    assert verdict_on(ring, 1).verdict == "trusted"
    patch = verdict_on(RNG(7).random((1000, 2)), 1)
    assert (patch.verdict, patch.advice) == ("doubtful", {"n_components": 2})


def test_a_ball_of_noise_is_not_called_a_lineage():
    assert verdict_on(RNG(0).standard_normal((500, 3)), 1).reasons == [Reason.NOISE.value]


@pytest.mark.parametrize(("turn", "is_torn"), [(1, True), (0.9, False)])
def test_a_loop_that_was_cut_open_is_not_trusted(turn, is_torn):
    angle = 2 * np.pi * turn * (RNG(0).permutation(1000) + RNG(1).random(1000)) / 1000
    found = verdict_on(np.c_[np.cos(angle), np.sin(angle), 2 * RNG(2).random(1000)], 2, periodic=0)
    assert any(reason.endswith(Reason.TORN.value) for reason in found.reasons) == is_torn


def test_an_arc_whose_gap_only_sparse_neighbours_bridge_is_trusted():
    angle = 2 * np.pi * 0.92 * RNG(0).random(1000)
    X = np.c_[np.cos(angle), np.sin(angle), 2 * RNG(1).random((1000, 3))]
    assert verdict_on(X, 4, periodic=0).verdict == "trusted"
