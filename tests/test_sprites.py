import numpy as np
import pytest

from isofactor.datasets import make_sprites

CENTRES = (np.arange(64) + 0.5) / 64
PLANE = CENTRES[None] + 1j * CENTRES[:, None]


def sprites(n, **options):
    X, Z = make_sprites(n, **options)
    return X.reshape(n, 64, 64), Z


def moment(images, order):
    """Complex and central. Turning an image by an angle adds `order` times that to its phase."""
    mass = images / images.sum(axis=(1, 2), keepdims=True)
    centroids = (mass * PLANE).sum(axis=(1, 2), keepdims=True)
    return (mass * (PLANE - centroids) ** order).sum(axis=(1, 2))


def test_area_and_centroid_give_scale_and_position_whatever_the_shape_and_rotation():
    images, Z = sprites(150, blur=0)
    assert (images.dtype, set(Z[:, 0])) == (np.float32, {0, 1, 2})
    assert 0 <= images.min() <= images.max() <= 1
    np.testing.assert_allclose(np.sqrt(images.mean(axis=(1, 2))), 0.12 * (1 + Z[:, 1]), rtol=0.015)
    centroids = (images * PLANE).sum(axis=(1, 2)) / images.sum(axis=(1, 2))
    np.testing.assert_allclose(centroids, 0.25 + 0.25j + Z[:, 3:] @ [0.5, 0.5j], atol=1e-3)


@pytest.mark.parametrize(
    ("shape", "order", "symmetry"), [("square", 4, 4), ("ellipse", 2, 2), ("heart", 3, 1)]
)
def test_the_rotation_is_one_period_of_the_shapes_look(shape, order, symmetry):
    images, Z = sprites(40, shapes=shape, scale=1)
    upright, again = (sprites(1, shapes=shape, rotation=end)[0] for end in (0, 2 * np.pi))
    np.testing.assert_allclose(upright, again, atol=1e-6)
    turned = moment(images, order) / moment(upright, order)
    assert np.abs(np.angle(turned * np.exp(-1j * Z[:, 0] * order / symmetry))).max() < 0.03


def test_a_held_factor_leaves_z_and_changes_no_other():
    free = make_sprites(20)[1]
    np.testing.assert_array_equal(make_sprites(20, scale=0.5, y=0)[1], free[:, [0, 2, 3]])


def test_the_shape_is_an_index_into_the_shapes_given():
    images, Z = sprites(20, shapes=["heart", "square"])
    for index, shape in enumerate(["heart", "square"]):
        rows = Z[:, 0] == index
        np.testing.assert_array_equal(images[rows], sprites(20, shapes=shape)[0][rows])


@pytest.mark.parametrize("corner", [0, 1])
def test_the_largest_sprite_stays_inside(corner):
    images = sprites(60, scale=1, x=corner, y=corner)[0]
    assert max(images[:, [0, -1]].max(), images[:, :, [0, -1]].max()) < 1e-3


def test_a_move_of_a_hundredth_of_a_pixel_changes_the_image_a_little():
    here, there = (sprites(9, x=x)[0] for x in (0.5, 0.5 + 0.01 / 32))
    change = np.abs(there - here).max(axis=(1, 2))
    assert 0.002 < change.min() <= change.max() < 0.01


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shapes": "star"}, "shapes"),
        ({"shapes": []}, "shapes"),
        ({"shapes": ["heart", "heart"]}, "twice"),
        ({"scale": 2}, "scale"),
        ({"rotation": False}, "rotation"),
        ({"x": np.nan}, "x must"),
        ({"shapes": "heart", "scale": 0, "rotation": 0, "x": 0, "y": 0}, "Nothing varies"),
    ],
)
def test_a_bad_argument_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        make_sprites(5, **options)
