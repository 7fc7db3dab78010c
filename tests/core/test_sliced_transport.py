"""Quantiles of the mass in images, against NumPy."""

import numpy as np
import pytest

from isofactor import _core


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
    images = np.random.default_rng(0).random((5, *shape), np.float32)
    found = _core.sliced_transport(images, 5, 7, 0.2, 0.1, 2)
    for at, image in enumerate(images.astype(float)):
        for own, wanted in zip(found, reference(image, 5, 7, 0.2, 0.1), strict=True):
            np.testing.assert_allclose(own[at], wanted, atol=1e-9)


def test_the_core_checks_its_arguments():
    good = np.zeros((1, 4, 4, 1), np.float32)
    for images, levels in [(good[0], 4), (good[:, :0], 4), (good + np.nan, 4), (good, 0)]:
        with pytest.raises(ValueError, match=r"expected|finite"):
            _core.sliced_transport(images, 4, levels, 0, 0, 1)
