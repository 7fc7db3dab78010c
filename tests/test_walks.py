"""Traversals and interpolations show nothing that the samples do not hold."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

from isofactor import Disentangler, plot
from isofactor.datasets import make_shapes_xy
from isofactor.plot import _walks as walks
from isofactor.plot._decoding import decode

SQUARE = np.random.default_rng(0).random((3000, 2))
# Thin arms, so that the median of both factors lies in neither.
CORNER = SQUARE[(SQUARE < 0.15).any(axis=1)]
RING = SQUARE[np.abs(np.hypot(*(SQUARE - 0.5).T) - 0.45) < 0.05]


class Recorder:
    """Its samples are its factors."""

    def __init__(self, periodic=(False, False)):
        self.periodic_ = periodic

    def transform(self, X):
        return X

    def inverse_transform(self, codes):
        self.asked = codes
        return codes


def gap(codes, samples):
    return np.linalg.norm(codes.reshape(-1, 1, 2) - samples, axis=2).min(axis=1).max()


@pytest.mark.parametrize("region", [CORNER, RING, np.repeat(RING, 5, axis=0)])
def test_traversals_keep_to_the_region_of_the_samples(region):
    rows = walks.along_each(Recorder(), region, 9)
    assert gap(rows, region) < 0.04
    assert gap(walks.over_pair(Recorder(), region, 9, (0, 1)), region) < 0.04
    for moving, row in enumerate(rows):
        assert np.ptp(row[:, 1 - moving]) == 0
        assert (np.diff(row[:, moving]) > 0).all()


def test_a_full_region_is_crossed_evenly_whatever_its_units():
    units = np.array([1e-3, 1e3])
    rows = walks.along_each(Recorder(), SQUARE * units, 5) / units
    for moving, row in enumerate(rows):
        np.testing.assert_allclose(row[:, moving], np.linspace(0.02, 0.98, 5), atol=0.04)


def test_an_angle_goes_all_the_way_round_only_if_the_samples_do():
    model, factors = Recorder([True, False]), (SQUARE - 0.5) * [2 * np.pi, 1]
    whole = walks.along_each(model, factors, 4)[0, :, 0]
    np.testing.assert_allclose(whole, np.pi * np.array([-1, -0.5, 0, 0.5]), atol=0.15)
    arc = walks.along_each(model, factors / [np.pi, 1], 3)[0, :, 0]
    np.testing.assert_allclose(arc, [-1, 0, 1], atol=0.1)


def test_a_class_is_never_mixed_with_another():
    model, factors = Recorder(), np.column_stack([SQUARE[:, 0], SQUARE[:, 1] > 0.5])
    model.categorical_ = [False, True]
    rows = walks.along_each(model, factors, 4)
    assert np.unique(rows[0, :, 1]).tolist() in ([0], [1])
    assert rows[1, :, 1].tolist() == [0, 0, 1, 1]
    (line,) = walks.between(model, np.array([[0.0, 0]]), np.array([[0.9, 2]]), 4, None)
    np.testing.assert_allclose(line, [[0, 0], [0.3, 0], [0.6, 2], [0.9, 2]])


def test_an_interpolation_goes_round_a_gap_in_the_samples_given():
    plt.switch_backend("agg")
    model, ends = Recorder(), (np.array([[0.1, 0.9]]), np.array([[0.9, 0.1]]))
    plt.close(plot.interpolations(model, *ends, X=CORNER))
    assert gap(model.asked, np.vstack([CORNER, *ends])) < 0.04
    np.testing.assert_allclose(model.asked[[0, -1]], np.vstack(ends))
    plt.close(plot.interpolations(model, *ends))
    np.testing.assert_allclose(model.asked.sum(axis=1), 1)


@pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
@pytest.mark.parametrize("view", ["raw", "sqrt", "cosine"])
def test_a_mix_of_rows_stays_in_each_pixels_range(view):
    X = 1 + make_shapes_xy(300, size=8)[0].reshape(-1, 8, 8)
    model = Disentangler(method="geodesic", n_neighbors=12, view=view).fit(X)
    codes = 1.3 * model.embedding_

    def excess(images):
        return max((images - X.max(axis=0)).max(), (X.min(axis=0) - images).max())

    assert excess(model.inverse_transform(codes)) > 0.3
    assert excess(decode(model, codes)) < 1e-5
    np.testing.assert_allclose(decode(model, model.embedding_), X, atol=1e-4)


def test_within_the_samples_a_linear_map_is_still_met():
    X = SQUARE[:600] @ [[1, 0, 2], [0, 2, 0]]
    model = Disentangler(method="ltsa", n_neighbors=12).fit(X)
    codes = np.random.default_rng(1).uniform(-1.2, 1.2, (100, 2))
    assert np.median(np.abs(decode(model, codes) - model.inverse_transform(codes))) < 1e-3
