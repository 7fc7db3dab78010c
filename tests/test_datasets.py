import numpy as np
import pytest
from scipy.ndimage import center_of_mass, gaussian_filter
from scipy.spatial import KDTree

from isofactor import datasets
from isofactor.datasets import (
    make_gene_sets,
    make_many_curves,
    make_recording,
    make_shapes_xc,
    make_shapes_xy,
    make_swiss_roll,
)


@pytest.mark.parametrize(
    ("make", "n_features", "dtype"),
    [
        (make_shapes_xy, 32 * 32, np.float32),
        (make_shapes_xc, 32 * 32 * 3, np.float32),
        (make_gene_sets, 120, np.float32),
        (make_swiss_roll, 3, np.float64),
    ],
)
def test_default_shapes(make, n_features, dtype):
    X, Z = make(7)
    assert (X.shape, X.dtype, Z.shape) == ((7, n_features), dtype, (7, 2))
    assert X.flags.c_contiguous
    assert ((Z >= 0) & (Z <= 1)).all()


@pytest.mark.parametrize("name", datasets.__all__)
def test_the_seed_decides_the_samples(name):
    make = getattr(datasets, name)
    np.testing.assert_array_equal(make(5)[0], make(5, random_state=np.random.default_rng(0))[0])
    assert not np.array_equal(make(5)[0], make(5, random_state=1)[0])


def test_white_square_keeps_its_area_and_sits_at_its_factors():
    X, Z = make_shapes_xy(50, size=20, side=0.25)
    np.testing.assert_allclose(X.sum(axis=1), 25, rtol=1e-5)
    centres = [center_of_mass(image) for image in X.reshape(50, 20, 20)]
    np.testing.assert_allclose(centres, 2 + 15 * Z, atol=1e-4)


def test_coloured_square_has_its_position_and_hue():
    X, Z = make_shapes_xc(50)
    images = X.reshape(50, 32, 32, 3)
    centres = [center_of_mass(image.sum(axis=2)) for image in images]
    np.testing.assert_allclose(centres, 11.5 + 8 * Z[:, [0, 0]], atol=1e-4)
    red, green, blue = images.sum(axis=(1, 2), dtype=float).T
    np.testing.assert_allclose(np.arctan2(green, red), Z[:, 1] * np.pi / 2, atol=1e-5)
    np.testing.assert_allclose(np.hypot(red, green), 16 * 16, rtol=1e-5)
    assert not blue.any()


def test_blur_is_a_gaussian_filter_of_the_sharp_image():
    sharp = make_shapes_xc(5)[0].reshape(5, 32, 32, 3)
    blurred = make_shapes_xc(5, blur=1.5)[0].reshape(sharp.shape)
    np.testing.assert_allclose(blurred, gaussian_filter(sharp, 1.5, axes=(1, 2)), atol=1e-6)


def test_each_gene_set_follows_only_its_own_factor():
    X, Z = make_gene_sets(2000, n_factors=7, genes_per_factor=10)
    sets = X.reshape(2000, 7, 10)
    for factor in range(7):
        steps = np.abs(np.diff(sets[np.argsort(Z[:, factor])], axis=0)).mean(axis=(0, 2))
        assert np.flatnonzero(steps < 0.02).tolist() == [factor]


def test_skewed_factors_have_the_moments_of_their_beta_distribution():
    Z = make_gene_sets(20_000, genes_per_factor=1, skewed=True)[1]
    np.testing.assert_allclose(Z.mean(axis=0), 1 / 3, atol=0.01)
    np.testing.assert_allclose(Z.var(axis=0), 2 / 63, rtol=0.05)


@pytest.mark.parametrize("make", [make_gene_sets, make_swiss_roll])
def test_noise_has_the_given_deviation(make):
    assert np.std(make(2000, noise=0.3)[0] - make(2000)[0]) == pytest.approx(0.3, rel=0.05)


def test_swiss_roll_unrolls_without_stretching():
    X, Z = make_swiss_roll(3000, height=4)
    angle = 1.5 * np.pi + 3 * np.pi * Z[:, 0]
    arc_length = (angle * np.hypot(1, angle) + np.arcsinh(angle)) / 2
    flat = np.column_stack([arc_length, 4 * Z[:, 1]])
    distances, nearest = KDTree(X).query(X, k=[2])
    unrolled = np.linalg.norm(flat - flat[nearest[:, 0]], axis=1)
    np.testing.assert_allclose(distances[:, 0], unrolled, rtol=1e-3)


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        (make_shapes_xy, "n", 0),
        (make_shapes_xy, "size", 2),
        (make_shapes_xy, "side", 1),
        (make_shapes_xc, "travel", 1.5),
        (make_shapes_xc, "blur", -1),
        (make_gene_sets, "n", 10.0),
        (make_gene_sets, "n_factors", True),
        (make_gene_sets, "genes_per_factor", "60"),
        (make_gene_sets, "noise", np.nan),
        (make_swiss_roll, "height", 0),
        (make_swiss_roll, "noise", np.inf),
        (datasets.make_pivoting, "n", 0),
        (datasets.make_morphing, "size", 7),
        (datasets.make_morphing, "blur", -1),
        (datasets.make_fingers, "n_factors", 6),
        (datasets.make_scenes, "size", 7),
        (datasets.make_face_colours, "n_factors", 0),
    ],
)
def test_a_bad_argument_is_named(make, name, value):
    with pytest.raises(ValueError, match=rf"\b{name}\b"):
        make(**{"n": 10, name: value})


def test_a_recording_walks_at_its_speed_and_continues():
    X, Z = make_recording(4000, n_factors=3, speed=0.01)
    np.testing.assert_allclose(np.diff(Z, axis=0).std(axis=0), 0.01, rtol=0.05)
    assert 0 <= Z.min() < Z.max() <= 1
    np.testing.assert_allclose(make_recording(50, n_factors=3, speed=0.01)[0], X[:50])
    with pytest.raises(ValueError, match="speed"):
        make_recording(10, speed=-1)


def test_many_curves_are_an_exact_isometry_that_no_direction_follows():
    X, Z = make_many_curves(3000, n_factors=2, noise=0)
    near = np.argsort(np.linalg.norm(Z - Z[0], axis=1))[1:20]
    squared = ((X[near] - X[0]) ** 2).sum(axis=1)
    speeds, residual = np.linalg.lstsq((Z[near] - Z[0]) ** 2, squared, rcond=None)[:2]
    assert residual[0] < 1e-4 * squared @ squared
    assert speeds.min() > 50
    first = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[0][:, 0]
    assert np.abs(np.corrcoef(first, Z.T)[0, 1:]).max() < 0.98
