import numpy as np
import pytest

from isofactor.metrics import dci, mig, sap

RNG = np.random.default_rng(0)
HALF, NOISE = RNG.random((300, 2)), RNG.random((600, 2))
# Mirrored, so that the sample's factors are exactly uncorrelated.
Z = np.vstack([HALF, HALF * [1, -1] + [0, 1]])


def rotated(degrees):
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return Z @ [[c, -s], [s, c]]


def test_the_true_factors_score_one_in_any_order_sign_and_unit():
    found = Z[:, ::-1] * [-1e-9, 1e9] + [1e-3, 0]
    assert min(*dci(found, Z), mig(found, Z), sap(found, Z)) > 0.98


def test_noise_scores_zero():
    assert max(*dci(NOISE, Z), mig(NOISE, Z), sap(NOISE, Z)) < 0.02


def test_an_even_mixture_is_informative_but_not_disentangled():
    scores = dci(rotated(45), Z)
    assert scores.informativeness > 0.97
    assert max(*scores[:2], mig(rotated(45), Z), sap(rotated(45), Z)) < 0.06


@pytest.mark.parametrize("degrees", [10, 30])
def test_sap_of_a_rotation_is_the_cosine_of_twice_its_angle(degrees):
    assert sap(rotated(degrees), Z) == pytest.approx(np.cos(np.radians(2 * degrees)), abs=0.02)


def test_one_factor_of_two_scores_a_half():
    found = np.column_stack([Z[:, 0], np.ones(len(Z))])
    halves = [mig(found, Z), sap(found, Z), dci(found, Z).informativeness]
    np.testing.assert_allclose(halves, 0.5, atol=0.01)


def test_a_copied_factor_costs_completeness_and_the_gaps_but_not_disentanglement():
    found = Z[:, [0, 0, 1]]
    assert dci(found, Z).disentanglement > 0.99
    assert dci(found, Z).completeness == pytest.approx(1 - np.log(2) / np.log(3) / 2, abs=0.02)
    np.testing.assert_allclose([mig(found, Z), sap(found, Z)], 0.5, atol=0.01)


def test_only_sap_minds_a_monotonic_warp():
    warped = np.exp(12 * Z)
    assert (mig(warped, Z), dci(warped, Z)) == (mig(Z, Z), dci(Z, Z))
    assert sap(warped, Z) < 0.5


def test_mig_of_one_bit_out_of_two_is_a_half():
    levels = np.tile(np.arange(4), 500)
    assert mig(levels // 2, levels) == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("metric", [dci, mig, sap])
def test_bad_input_is_refused(metric):
    with pytest.raises(ValueError, match="rows"):
        metric(Z[1:], Z)
    with pytest.raises(ValueError, match="NaN"):
        metric(Z * [1, np.nan], Z)
    with pytest.raises(ValueError, match="constant"):
        metric(Z, Z * [1, 0])


def test_too_few_rows_or_bins_are_refused():
    with pytest.raises(ValueError, match="at least 20 rows"):
        dci(Z[:5], Z[:5])
    with pytest.raises(ValueError, match="bins"):
        mig(Z, Z, bins=1)
