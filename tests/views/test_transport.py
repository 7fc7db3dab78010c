"""The transport view: on known answers, and in the automatic choice."""

from unittest import mock

import dask
import dask.array as da
import numpy as np
import pytest
from drawn_sprites import discs, wandering_discs

import isofactor as iso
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


@pytest.fixture(scope="module")
def hearts():
    flat, _ = iso.datasets.make_sprites(400, size=32, shapes="heart", rotation=0)
    images = flat.reshape(-1, 32, 32)
    # The search stops at the two positions, so that the size is peeled off.
    with mock.patch("isofactor._verdict.confidence.SETTLED_FROM", 0.95):
        return images, iso.Disentangler("auto", view="transport").fit(images)


def test_a_split_in_this_view_gives_sharp_images_back(hearts, tmp_path):
    images, model = hearts
    assert model.method_ in ("peeling", "subspaces")
    decoded = model.inverse_transform(model.embedding_)
    assert np.square(decoded - images).mean() < 0.05 * images.var(axis=0).mean()
    iso.save(model, tmp_path / "model.npz")
    loaded = iso.load(tmp_path / "model.npz")
    np.testing.assert_allclose(loaded.inverse_transform(model.embedding_), decoded, atol=1e-5)


def test_images_in_another_unit_get_a_warning(hearts):
    images, model = hearts
    with pytest.warns(UserWarning, match="5 of the images lie far outside"):
        model.transform(255 * images[:5])
