from io import BytesIO

import numpy as np
import pytest
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from report_inputs import described

from isofactor.plot._factors import draw_factors


def draw(factors, **given):
    rows = described(factors, **given)
    figure = draw_factors(Figure(layout="constrained"), rows, rows, "")
    figure.savefig(BytesIO())
    return figure


def by_colour(figure):
    """For each entry of the legend, where its dots lie across."""
    dots, legend = figure.axes[0].collections[0], figure.subfigs[0].legends[0]
    across, colours = np.round(dots.get_offsets()[:, 0]), dots.get_facecolors()
    return {
        text.get_text(): sorted(across[(colours == to_rgba(key.get_color())).all(axis=1)])
        for text, key in zip(legend.get_texts(), legend.legend_handles, strict=True)
    }


@pytest.mark.parametrize(("d", "panels"), [(1, 1), (3, 3), (7, 10)])
def test_there_is_a_panel_for_each_pair_of_the_first_five_factors(d, panels):
    figure = draw(np.random.default_rng(0).random((20, d)))
    assert len(figure.axes) == panels
    assert ("first 5" in figure.get_suptitle()) == (d > 5)


def test_pieces_outliers_and_angles_are_marked():
    factors = np.arange(10.0).reshape(5, 2)
    figure = draw(
        factors,
        outliers_=np.arange(5) == 4,
        piece_=np.array([0, 1, 0, 1, 1]),
        periodic_=np.array([False, True]),
    )
    (axes,) = figure.axes
    assert by_colour(figure) == {"piece: 0": [0, 4], "piece: 1": [2, 6]}
    assert axes.lines[0].get_xdata().tolist() == [8]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("factor_1", "factor_2 (radians)")


def test_thumbnails_stand_at_their_factors_and_keep_their_brightness():
    factors = np.array([[0, 0], [0.2, 1], [1, 0]])
    images = np.broadcast_to(factors[:, 0, None, None], (3, 8, 8))
    boxes = draw(factors, samples=images).axes[0].artists
    assert {box.xy[0]: box.offsetbox.get_data().mean() for box in boxes} == {0: 0, 0.2: 51, 1: 255}


def test_a_category_has_a_stripe_and_a_colour_for_each_class():
    factors = np.column_stack([np.arange(6.0), [0, 1, 2, 0, 1, 0]])
    figure = draw(factors, categorical=[False, True])
    assert by_colour(figure) == {
        "factor_2: 0": [0, 3, 5],
        "factor_2: 1": [1, 4],
        "factor_2: 2": [2],
    }
    assert [text.get_text() for text in figure.axes[0].get_yticklabels()] == ["0", "1", "2"]
