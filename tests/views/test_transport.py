"""The transport view: against a reference, on known answers, and in the automatic choice."""

import dask
import dask.array as da
import numpy as np
import pytest
from drawn_sprites import discs, wandering_discs

import isofactor as iso
from isofactor import _core
from isofactor._numerics.matrix import as_matrix
from isofactor._util.beside import Beside
from isofactor._views.images import Transport

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

RNG = np.random.default_rng
QUICK = {"method": "geodesic", "n_neighbors": 12}


def viewed(images, threads=1):
    X = as_matrix(images, 1)
    return Transport.fit(X, Beside()).apply(X, Beside(threads)).values


def score(found, truth):
    return iso.metrics.mcc(found, truth, "spearman")


def reference(image, directions, levels, noise, sharing):
    height, width, channels = image.shape
    border = np.vstack([image[0], image[-1], image[1:-1, 0], image[1:-1, -1]])
    ground = np.sort(border, axis=0)[len(border) // 2]
    own = np.maximum(np.abs(image - ground) - noise, 0).reshape(-1, channels)
    whole = own.max(axis=1, keepdims=True)
    y, x = np.mgrid[:height, :width].reshape(2, -1) - np.array([[height - 1], [width - 1]]) / 2
    bins, quantiles = np.arange(-height - width, height + width), []
    for angle in np.arange(directions) * np.pi / directions:
        along = x * np.cos(angle) + y * np.sin(angle)
        sums = np.cumsum(np.maximum(1 - abs(bins[:, None] - along), 0) @ (own + sharing * whole), 0)
        shares = (np.arange(levels) + 0.5) / levels
        quantiles.append([np.interp(shares, each / each[-1], bins + 0.5) for each in sums.T])
    colour = np.average(image.reshape(-1, channels), axis=0, weights=whole[:, 0] ** 8)
    return np.swapaxes(quantiles, 0, 1), ground, colour, whole.sum()


@pytest.mark.parametrize("shape", [(9, 14, 1), (13, 6, 3), (2, 5, 4)])
def test_the_core_matches_a_reference(shape):
    images = RNG(0).random((5, *shape), np.float32)
    found = _core.sliced_transport(images, 5, 7, 0.2, 0.1, 2)
    for at, image in enumerate(images.astype(float)):
        for own, wanted in zip(found, reference(image, 5, 7, 0.2, 0.1), strict=True):
            np.testing.assert_allclose(own[at], wanted, atol=1e-9)


def test_the_core_checks_its_arguments():
    good = np.zeros((1, 4, 4, 1), np.float32)
    for images, levels in [(good[0], 4), (good[:, :0], 4), (good + np.nan, 4), (good, 0)]:
        with pytest.raises(ValueError, match=r"expected|finite"):
            _core.sliced_transport(images, 4, levels, 0, 0, 1)


def test_shifts_and_growth_are_straight_lines_at_right_angles():
    rows = viewed(discs([0, 3, 0, 0, 0], [0, 0, 4, 0, 0], [5, 5, 5, 7, 9]))
    right, down, larger, largest = rows[1:] - rows[0]
    np.testing.assert_allclose(np.linalg.norm([right, down], axis=1), [3, 4], rtol=1e-3)
    steps = np.array([right, down, larger])
    steps /= np.linalg.norm(steps, axis=1, keepdims=True)
    np.testing.assert_allclose(steps @ steps.T, np.eye(3), atol=0.01)
    assert np.linalg.norm(largest - 2 * larger) < 0.08 * np.linalg.norm(largest)


def test_it_ignores_polarity_units_layout_and_threads():
    images = wandering_discs(300)[0]
    plain = viewed(images)
    np.testing.assert_array_equal(viewed(images, threads=3), plain)
    np.testing.assert_allclose(viewed(1e30 * (5 - images))[:, :-2], plain[:, :-2], atol=1e-5)
    np.testing.assert_allclose(viewed((65535 * images).astype("u2")), plain, atol=1e-3)
    coloured = images[..., None] * [1, 0.5, 0]
    np.testing.assert_array_equal(viewed(np.moveaxis(coloured, 3, 1)), viewed(coloured))


def test_colour_is_a_factor_beside_position_on_a_noisy_ground():
    Z = RNG(0).random((600, 2))
    colours = np.c_[Z[:, 1], 1 - Z[:, 1], 0 * Z[:, 1]][:, None, None]
    images = 0.7 + discs(18 * Z[:, 0] - 9, 0, 4)[..., None] * (colours - 0.7)
    images += RNG(1).normal(0, 0.01, images.shape)
    assert score(iso.Disentangler(view="transport", **QUICK).fit_transform(images), Z) > 0.98


def test_refusals():
    images, model = wandering_discs(80)[0], iso.Disentangler(view="transport", **QUICK)
    with pytest.raises(ValueError, match="needs images"):
        model.fit(images.reshape(80, -1))
    with pytest.raises(ValueError, match="stands out from their borders"):
        model.fit(RNG(0).random(images.shape))
    images[7] = 0
    with pytest.raises(ValueError, match="an image with none, first at row 7"):
        model.fit(images)


def test_it_is_saved_and_runs_on_blocks(tmp_path):
    images, Z = wandering_discs(400)
    with dask.config.set(scheduler="synchronous"):
        model = iso.Disentangler(view="transport", sample_size=300, **QUICK)
        assert score(model.fit_transform(da.from_array(images, (150, -1, -1))), Z) > 0.98
    iso.save(model, tmp_path / "m.npz")
    loaded = iso.load(tmp_path / "m.npz")
    np.testing.assert_allclose(loaded.transform(images), model.embedding_, atol=1e-6)
    assert np.abs(loaded.inverse_transform(model.embedding_[:9]) - images[:9]).mean() < 0.02


def test_auto_chooses_it_for_small_objects_far_apart():
    Z = RNG(0).random((600, 3))
    images = discs(22 * Z[:, 0] - 11, 18 * Z[:, 1] - 9, 1.5 + 2.5 * Z[:, 2])
    model = iso.Disentangler(3).fit(images)
    assert model.view_ == "transport"
    assert score(model.embedding_, Z) > 0.98
    with pytest.warns(UserWarning, match="1 of the images show no object"):
        model.transform(np.zeros((1, 32, 32)))


def test_a_trusted_fit_of_pixels_stands():
    images = wandering_discs(500)[0]
    model = iso.Disentangler(2).fit(images)
    assert (model.view_, model.diagnostics_.verdict) == ("raw", "trusted")
    flat = iso.Disentangler(2).fit_transform(images.reshape(500, -1))
    np.testing.assert_array_equal(model.embedding_, flat)
