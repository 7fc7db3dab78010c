import numpy as np
import pytest
from matplotlib.colors import rgb_to_hsv

from isofactor import datasets


class GivenFactors(np.random.Generator):
    """Makes a generator draw the samples of chosen factors."""

    def __init__(self, Z):
        super().__init__(np.random.PCG64(0))
        self.Z = Z

    def random(self, shape):
        return self.Z.reshape(shape)


def metric_tensors(make, Z, step=1e-3, **options):
    """JᵀJ at each row of Z, by central differences."""

    def draw(factors):
        return make(len(factors), random_state=GivenFactors(factors), **options)[0].astype(float)

    moves = step * np.eye(Z.shape[1])
    J = np.stack([draw(Z + move) - draw(Z - move) for move in moves], axis=1) / (2 * step)
    return J @ J.transpose(0, 2, 1)


KINDS = {
    "pivoting": (datasets.make_pivoting, 1, 2),
    "morphing": (datasets.make_morphing, 1, 2),
    "fingers": (datasets.make_fingers, 1, 2),
    "cartoon face": (datasets.make_cartoon_face, 3, 3),
    "face colours": (datasets.make_face_colours, 3, 3),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [9, 32, 100])
def test_images_have_their_size_and_range(kind, size):
    make, channels, d = KINDS[kind]
    X, Z = make(30, size=size)
    assert (X.shape, X.dtype, Z.shape) == ((30, size * size * channels), np.float32, (30, d))
    assert X.min() >= 0
    assert X.max() <= 1
    assert len(np.unique(X, axis=0)) == 30


@pytest.mark.parametrize("kind", ["pivoting", "morphing", "fingers", "cartoon face"])
def test_moving_parts_are_locally_isometric(kind):
    make, _, d = KINDS[kind]
    G = metric_tensors(make, np.random.default_rng(0).random((40, d)))
    speeds = np.sqrt(G.diagonal(axis1=1, axis2=2))
    np.testing.assert_allclose(speeds / speeds.mean(), 1, atol=0.12)
    assert np.abs(G * (1 - np.eye(d))).max() < 0.02 * speeds.mean() ** 2


def test_all_five_fingers_move_alike_and_apart():
    G = metric_tensors(datasets.make_fingers, np.random.default_rng(0).random((20, 5)), n_factors=5)
    assert np.abs(G / G[0, 0, 0] - np.eye(5)).max() < 0.05


def test_each_face_colour_has_an_uneven_speed_that_depends_on_it_alone():
    Z = np.random.default_rng(0).random((30, 3))
    G = metric_tensors(datasets.make_face_colours, Z)
    assert np.abs(G * (1 - np.eye(3))).max() < 1e-3 * G.max()
    for j in range(3):
        others_reversed = np.where(np.arange(3) == j, Z, 1 - Z)
        same = metric_tensors(datasets.make_face_colours, others_reversed)[:, j, j]
        np.testing.assert_allclose(same, G[:, j, j], rtol=1e-2)
        assert same.max() > 1.3 * same.min()


def test_parts_beyond_n_factors_rest_half_way():
    X, Z = datasets.make_cartoon_face(4, n_factors=2)
    full = GivenFactors(np.column_stack([Z, np.full(4, 0.5)]))
    np.testing.assert_array_equal(X, datasets.make_cartoon_face(4, random_state=full)[0])


def test_scenes_show_their_hues_where_they_belong_and_grow_with_the_scale():
    X, Z = datasets.make_scenes(400)
    assert [len(set(column)) for column in Z.T] == [10, 10, 10, 8, 4, 15]
    assert len(np.unique(X, axis=0)) == 400
    hues = rgb_to_hsv(X.reshape(400, 32, 32, 3))[..., 0]
    turns = np.exp(2j * np.pi * hues)
    np.testing.assert_allclose(turns[:, [31, 10, 21], [0, 2, 16]], np.exp(1j * Z[:, :3]), atol=1e-3)
    apart = (Z[:, 2] != Z[:, 0]) & (Z[:, 2] != Z[:, 1])
    areas = (abs(turns - np.exp(1j * Z[:, 2, None, None])) < 0.1)[:, 8:].sum(axis=(1, 2))
    for shape in range(4):
        rows = apart & (Z[:, 4] == shape)
        assert np.corrcoef(areas[rows], Z[rows, 3])[0, 1] > 0.9
