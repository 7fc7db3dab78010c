from io import BytesIO

import numpy as np
import pytest

from isofactor.plot._factors import plot_factors


def draw(factors, **given):
    n, d = factors.shape
    plain = {
        "outliers": np.zeros(n, bool),
        "periodic": np.zeros(d, bool),
        "pieces": np.zeros(n, int),
        "samples": factors,
    }
    figure = plot_factors(factors, title="", **(plain | given))
    figure.savefig(BytesIO())
    return figure


@pytest.mark.parametrize(("d", "panels"), [(1, 1), (3, 3), (7, 10)])
def test_there_is_a_panel_for_each_pair_of_the_first_five_factors(d, panels):
    figure = draw(np.random.default_rng(0).random((20, d)))
    assert len(figure.axes) == panels
    assert ("first 5" in figure.get_suptitle()) == (d > 5)


def test_pieces_outliers_and_angles_are_marked():
    factors = np.arange(10.0).reshape(5, 2)
    figure = draw(
        factors,
        outliers=np.arange(5) == 4,
        pieces=np.array([0, 1, 0, 1, 1]),
        periodic=np.array([False, True]),
    )
    (axes,) = figure.axes
    drawn = {dots.get_label(): dots.get_offsets()[:, 0].tolist() for dots in axes.collections}
    assert drawn == {"piece 0": [0, 4], "piece 1": [2, 6], "outlier": [8]}
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("factor_1", "factor_2 (radians)")


def test_thumbnails_stand_at_their_factors_and_keep_their_brightness():
    factors = np.array([[0, 0], [0.2, 1], [1, 0]])
    images = np.broadcast_to(factors[:, 0, None, None], (3, 8, 8))
    boxes = draw(factors, samples=images).axes[0].artists
    assert {box.xy[0]: box.offsetbox.get_data().mean() for box in boxes} == {0: 0, 0.2: 51, 1: 255}
