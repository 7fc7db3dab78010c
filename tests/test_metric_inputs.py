"""Angles, categories, discrete factors, masks and tensors, for all the metrics."""

import numpy as np
import pytest
import torch
from scipy.special import i0, i1
from scipy.stats import pearsonr
from sklearn.metrics import matthews_corrcoef, mutual_info_score

from isofactor.metrics import circular_correlation, dci, factor_vae, local_isometry, mcc, mig, sap

RNG = np.random.default_rng
TURN = 2 * np.pi
Z = RNG(0).random((400, 2)) * [1, TURN]
NOISY = Z + RNG(1).normal(size=Z.shape) * [0.1, 0.5]
PERIODIC = [False, True]


def spearman(Y, Z, **options):
    return mcc(Y, Z, "spearman", **options)


def least_of_dci(Y, Z, **options):
    return min(dci(Y, Z, **options))


SCORES = [mcc, spearman, sap, mig, least_of_dci]


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize(("sign", "zero"), [(1, np.pi), (-1, 1.0)])
def test_the_zero_and_direction_of_an_angle_cost_nothing(score, sign, zero):
    found = np.column_stack([(sign * Z[:, 1] + zero) % TURN - np.pi, Z[:, 0]])
    assert score(found, Z, periodic=PERIODIC) > 0.98
    assert score(RNG(2).random(Z.shape) * TURN, Z, periodic=PERIODIC) < 0.12


@pytest.mark.parametrize("score", [mcc, spearman, sap, mig])
def test_whole_turns_change_nothing(score):
    turns = TURN * RNG(2).integers(-3, 3, (2, len(Z)))
    found, true = NOISY[:, 1] % TURN, Z[:, 1]
    expected = score(found, true, periodic=True)
    assert score(found + turns[0], true + turns[1], periodic=True) == pytest.approx(expected)


def test_von_mises_noise_scores_its_mean_resultant_length():
    true = RNG(0).uniform(0, TURN, 20_000)
    found, expected = true + RNG(1).vonmises(2, 4, len(true)), i1(4) / i0(4)
    assert mcc(found, true, periodic=[True]) == pytest.approx(expected, abs=0.005)
    assert sap(found, true, periodic=[True]) == pytest.approx(expected**2, abs=0.01)


def test_angles_that_crowd_on_an_arc_score_as_open_factors_do():
    found, true = NOISY[:, 0] / 100, Z[:, 0] / 100
    assert mcc(found, true, periodic=[True]) == pytest.approx(pearsonr(found, true)[0], abs=1e-4)
    assert mcc(np.ones(len(true)), true, periodic=[True]) == 0


def test_ranks_forgive_a_warp_of_the_circle_and_other_units():
    warped = 50 * ((Z[:, 1] + 2) % TURN) ** 3
    assert spearman(warped, Z[:, 1], periodic=[True]) == pytest.approx(1)
    assert mig(warped, Z[:, 1], periodic=[True]) == pytest.approx(1)


@pytest.mark.parametrize("periodic", [[True], [0, 1], "auto", True])
def test_periodic_needs_a_bool_for_each_true_factor(periodic):
    with pytest.raises(ValueError, match="one bool for each of the 2 columns"):
        mcc(Z, Z, periodic=periodic)


@pytest.mark.parametrize(
    "shares", [[0.99, 0.01], [1 / 3] * 3, [0.6, 0.01, 0.37, 0.02], [1 / 32] * 32]
)
def test_mig_is_one_for_a_perfect_code_of_classes_in_any_order(shares):
    rng = RNG(3)
    classes = rng.choice(len(shares), 10_000, p=shares)
    code = rng.permutation(len(shares))[classes] + rng.uniform(0, 0.9, 10_000)
    assert mig(code, classes) == pytest.approx(1)
    assert mig(rng.random(10_000), classes) < 0.03


def test_mig_is_one_for_a_perfect_code_of_a_discrete_angle():
    angle = RNG(3).integers(0, 40, 3000) * TURN / 40
    found = (RNG(4).normal(0, 0.01, 3000) - angle) % TURN
    assert mig(found, angle, periodic=[True]) == pytest.approx(1)


def test_mig_of_noisy_labels_is_scikit_learns_mutual_information():
    true = RNG(0).integers(0, 3, 20_000)
    found = np.where(RNG(1).random(20_000) < 0.3, RNG(2).integers(0, 3, 20_000), true)
    expected = mutual_info_score(true, found) / mutual_info_score(true, true)
    assert mig(found, true) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("score", [*SCORES, circular_correlation, local_isometry])
def test_masked_rows_are_left_out_whatever_they_hold(score):
    found, true = np.ma.array(NOISY, copy=True), np.ma.array(Z, copy=True)
    found[:30, 0], true[30:50] = np.nan, -999
    found[:30, 0] = true[30:50] = np.ma.masked
    assert score(found, true) == pytest.approx(score(NOISY[50:], Z[50:]))
    assert true.data[30, 0] == -999


def test_each_true_factor_keeps_its_own_rows():
    true = np.ma.array(Z, mask=np.arange(400)[:, None] % 2 == [0, 1])
    each = pearsonr(NOISY[1::2, 0], Z[1::2, 0])[0], pearsonr(NOISY[::2, 1], Z[::2, 1])[0]
    assert mcc(NOISY, true) == pytest.approx(np.mean(each))


def test_a_mask_that_leaves_too_little_is_refused():
    true = np.ma.array(Z, mask=np.arange(400)[:, None] >= [400, 10])
    with pytest.raises(ValueError, match="leave 10 rows for column 1 of Z"):
        mig(Z, true)
    with pytest.raises(ValueError, match="leave 0 rows"):
        mcc(np.ma.masked_all(Z.shape), Z)


@pytest.mark.parametrize("score", [*SCORES, circular_correlation, local_isometry])
def test_tensors_may_have_gradients_and_half_precision(score):
    found = torch.tensor(NOISY[:100], requires_grad=True).bfloat16()
    true = torch.tensor(Z[:100], requires_grad=True)
    assert score(found, true) == score(found.detach().double().numpy(), Z[:100])


CLASSES = RNG(5).choice(4, len(Z), p=[0.5, 0.3, 0.15, 0.05])
WITH_CLASSES = np.column_stack([CLASSES, Z[:, 0]])
CATEGORICAL = [True, False]


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("spread", [0, 0.9])
def test_a_category_is_found_under_any_labels_and_not_in_noise(score, spread):
    code = np.array([2, 0, 30, 1])[CLASSES] + spread * RNG(6).random(len(Z))
    assert score(np.column_stack([Z[:, 0], code]), WITH_CLASSES, categorical=CATEGORICAL) > 0.95
    assert score(RNG(7).random(Z.shape), WITH_CLASSES, categorical=CATEGORICAL) < 0.1


@pytest.mark.parametrize("score", SCORES)
def test_the_true_labels_of_a_category_change_nothing(score):
    found = WITH_CLASSES + RNG(6).normal(0, 0.4, Z.shape)
    relabelled = np.column_stack([np.array([7, -1, 0.5, 3])[CLASSES], Z[:, 0]])
    scores = [score(found, true, categorical=CATEGORICAL) for true in (WITH_CLASSES, relabelled)]
    assert 0.1 < scores[0] == scores[1] < 0.9


def test_wrong_labels_score_scikit_learns_matthews_correlation():
    found = np.where(RNG(1).random(len(Z)) < 0.2, RNG(2).integers(0, 4, len(Z)), CLASSES)
    for labels in (found, CLASSES.clip(0, 1)):
        expected = matthews_corrcoef(CLASSES, labels)
        assert mcc((labels + 2) % 4, CLASSES, categorical=True) == pytest.approx(expected)


def test_mig_keeps_more_classes_apart_than_it_has_bins():
    classes = RNG(0).integers(0, 40, 1000)
    assert mig(RNG(1).permutation(40)[classes], classes, categorical=True) == pytest.approx(1)


def test_a_category_must_have_classes_and_cannot_be_an_angle():
    with pytest.raises(ValueError, match="Column 0 of Z is marked as categorical"):
        mcc(Z, Z, categorical=CATEGORICAL)
    with pytest.raises(ValueError, match="both periodic and categorical"):
        mcc(Z, WITH_CLASSES, periodic=CATEGORICAL, categorical=CATEGORICAL)


LEVELS = RNG(8).integers(0, [3, 8, 10, 10], (2000, 4))


def test_factor_vae_counts_the_factors_that_have_a_found_one_of_their_own():
    found = (LEVELS + RNG(9).normal(0, 0.1, LEVELS.shape)) * [1e-6, -1, 1, 1e6]
    assert factor_vae(np.c_[found[:, ::-1], np.ones(2000)], LEVELS) == 1
    assert factor_vae(found[:, 0], LEVELS) == 0.25
    assert factor_vae(RNG(9).random((2000, 20)), LEVELS) == pytest.approx(0.25, abs=0.1)
    assert factor_vae(np.ones(2000), LEVELS) == 0
    mixed = found[:, 2:] / [1, 1e6] @ [[1, 1], [1, -1]]
    assert factor_vae(mixed, LEVELS[:, 2:]) == pytest.approx(0.5, abs=0.1)


def test_factor_vae_forgives_the_cut_of_an_angle_and_leaves_out_masked_levels():
    true = LEVELS[:, :2] * [TURN / 3, 1]
    found = (true + RNG(9).normal(0, 0.1, true.shape)) % TURN
    found[:, 1] = true[:, 1]
    assert factor_vae(found, true) < 0.9
    hidden = np.ma.masked_where(RNG(1).random(true.shape) < 0.3, true)
    hidden.data[hidden.mask] = 0
    assert factor_vae(found, hidden, periodic=[True, False]) == 1


def test_factor_vae_needs_several_factors_with_levels():
    with pytest.raises(ValueError, match="column 1 of Z has 400 values"):
        factor_vae(Z, WITH_CLASSES)
    with pytest.raises(ValueError, match="at least two columns"):
        factor_vae(Z, CLASSES)
