import numpy as np
import pytest

import isofactor as iso
from isofactor.metrics import circular_correlation, mcc

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")


def circle(angles, radius=1.0):
    return radius * np.c_[np.cos(angles), np.sin(angles)]


def draw(n, seed=0):
    rng = np.random.default_rng(seed)
    return rng, rng.uniform(-np.pi, np.pi, n)


def cylinder(n, height=3.0, seed=0):
    rng, angles = draw(n, seed)
    levels = rng.random(n)
    return np.c_[circle(angles), height * levels] + rng.normal(0, 0.04, (n, 3)), angles, levels


@pytest.fixture(scope="module")
def fitted_cylinder():
    return iso.Disentangler().fit(cylinder(1500)[0])


@pytest.mark.parametrize("n", [70, 900])
def test_ring(n):
    rng, angles = draw(n)
    X = np.c_[circle(angles), circle(2 * angles, 0.3)] + rng.normal(0, 0.02, (n, 4))
    model = iso.Disentangler("auto").fit(X)
    assert model.periodic_.tolist() == [True]
    assert circular_correlation(model.embedding_, angles) > 0.98
    assert (np.abs(model.embedding_) <= np.pi).all()


def test_a_crowded_side_does_not_warp_the_angle():
    rng = np.random.default_rng(0)
    angles = rng.vonmises(0, 1, 1000)
    found = iso.Disentangler(1).fit_transform(circle(angles) + rng.normal(0, 0.03, (1000, 2)))
    assert circular_correlation(found, angles) > 0.99


def test_a_tour_keeps_its_equal_steps_where_the_picture_changes_unevenly():
    turn = np.arange(80) * 2 * np.pi / 80
    gaps = np.exp(np.cos(turn) + np.random.default_rng(1).normal(0, 0.33, 80))
    seen = 2 * np.pi * np.cumsum(gaps) / gaps.sum()
    X = np.c_[np.cos(seen), np.sin(seen), np.cos(2 * seen) / 2, np.sin(2 * seen) / 2]
    assert circular_correlation(iso.Disentangler(1).fit_transform(X)[:, 0], turn) > 0.99


def test_a_turntable_that_looks_alike_from_behind():
    angles = np.random.default_rng(0).permutation(72) * np.pi / 36
    X = np.c_[circle(2 * angles), circle(4 * angles, 0.5), circle(angles, 0.2)]
    assert circular_correlation(iso.Disentangler(1).fit_transform(X), angles) > 0.99


@pytest.mark.parametrize("n", [60, 900])
@pytest.mark.parametrize("spacing", ["even", "random"])
def test_an_arc_is_not_a_loop(n, spacing):
    along = np.linspace(0, 1, n) if spacing == "even" else np.random.default_rng(0).random(n)
    model = iso.Disentangler(1).fit(circle(4.8 * along))
    assert model.periodic_.tolist() == [False]
    assert mcc(model.embedding_, along, "spearman") > 0.99


@pytest.mark.parametrize(("height", "periodic"), [(3, [True, False]), (14, [False, True])])
def test_cylinder(height, periodic):
    X, angles, levels = cylinder(1500, height)
    model = iso.Disentangler().fit(X)
    assert model.periodic_.tolist() == periodic
    assert circular_correlation(model.embedding_[:, model.periodic_], angles) > 0.98
    assert mcc(model.embedding_[:, ~model.periodic_], levels, "spearman") > 0.98
    assert model.diagnostics_.verdict == "trusted"


@pytest.mark.parametrize("shape", ["flat", "doughnut"])
def test_torus(shape):
    rng, big = draw(2000)
    small = rng.uniform(-np.pi, np.pi, 2000)
    flat = np.c_[circle(big), circle(small)]
    doughnut = np.c_[circle(big) * (2.5 + np.cos(small))[:, None], np.sin(small)]
    X = flat if shape == "flat" else doughnut
    model = iso.Disentangler().fit(X + rng.normal(0, 0.05, X.shape))
    assert model.periodic_.tolist() == [True, True]
    assert circular_correlation(model.embedding_, np.c_[big, small]) > 0.985


def test_new_rows_at_the_seam_stay_on_the_circle(fitted_cylinder):
    X, angles, _ = cylinder(3000, seed=1)
    found = fitted_cylinder.transform(X)[:, 0]
    assert (np.abs(found) <= np.pi).all()
    errors = max(
        (np.exp(1j * (found + sign * angles)) for sign in (1, -1)), key=lambda e: abs(e.mean())
    )
    assert np.abs(np.angle(errors / errors.mean())).max() < 0.4


def test_samples_are_made_across_the_seam(fitted_cylinder):
    factors = np.c_[np.linspace(-np.pi, np.pi, 60), np.zeros(60)]
    made = fitted_cylinder.inverse_transform(factors)
    np.testing.assert_allclose(np.hypot(made[:, 0], made[:, 1]), 1, atol=0.08)
    np.testing.assert_allclose(
        fitted_cylinder.inverse_transform(factors + np.array([4 * np.pi, 0])), made, atol=1e-6
    )


@pytest.mark.parametrize("n", [100, 200, 500])
def test_the_gaps_of_chance_do_not_open_a_clean_ring(n):
    rings = (circle(draw(n, seed)[1]) for seed in range(6))
    assert all(iso.Disentangler(1).fit(X).periodic_[0] for X in rings)


@pytest.mark.parametrize("levels", [(36, 24), (8, 100)])
@pytest.mark.parametrize(("turn", "is_loop"), [(1, True), (0.7, False)])
def test_levels_of_an_angle_on_a_grid_are_not_cut_open(levels, turn, is_loop):
    Z = 2 * np.pi * np.indices(levels).reshape(2, -1).T / levels * [turn, 1]
    model = iso.Disentangler(2).fit(np.c_[np.cos(Z), np.sin(Z)])
    assert model.periodic_.sum() == 1 + is_loop
    assert iso.metrics.mcc(model.embedding_, Z, "spearman", periodic=[is_loop, True]) > 0.97
