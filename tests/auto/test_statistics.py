"""The statistics behind the automatic choice and the verdict, on inputs with analytic answers."""

import numpy as np
import pytest
from scipy.stats import rankdata

from isofactor._auto.candidates.straightening import straightened
from isofactor._auto.statistics.arc_length import by_arc_length
from isofactor._auto.statistics.dimension import LocalSpectra
from isofactor._auto.statistics.geometry import Geometry
from isofactor._auto.statistics.independence import dependence, modes, rotation_contrast
from isofactor._auto.statistics.ranks import ranks
from isofactor._auto.statistics.scoring import score, total_correlation
from isofactor._graph.neighbor_graph import NeighborGraph
from isofactor._mapping.kinds import ANGLE, Kinds
from isofactor._numerics.backend import Backend
from isofactor._numerics.matrix import as_matrix

N = 3000
OPEN = Kinds.all_open(2)
SQUARE = np.random.default_rng(0).random((N, 2))


def graph_of(X, k=25):
    return NeighborGraph.of(as_matrix(X, 1), k, Backend(1))


def geometry_of(X, factors):
    return Geometry(graph_of(X), factors, OPEN, np.ones(2), 0)


def test_ranks_are_the_middles_of_equal_bins():
    np.testing.assert_allclose(ranks(np.array([[3.0], [-1], [7], [0]]))[:, 0] * 8, [5, 1, 7, 3])


def test_equal_values_share_a_rank():
    values = np.random.default_rng(0).integers(0, 9, (200, 2)).astype(float)
    np.testing.assert_allclose(ranks(values) * 200 + 0.5, rankdata(values, axis=0))


@pytest.mark.parametrize("levels", [2, 3, 7])
def test_factors_with_few_levels_are_dependent_only_if_they_are(levels):
    R = ranks(np.floor(SQUARE * levels))
    assert dependence(R, OPEN) < 0.06
    assert abs(total_correlation(R, OPEN)) < 0.03
    copies = R[:, [0, 0]]
    assert dependence(copies, OPEN) == pytest.approx(min(levels - 1, 4) ** 0.5, abs=0.01)
    assert total_correlation(copies, OPEN) == pytest.approx(np.log(levels), rel=0.15)


@pytest.mark.parametrize("kind", [OPEN[0], ANGLE])
def test_modes_are_orthonormal_and_have_no_mean(kind):
    basis = modes((np.arange(N) + 0.5) / N, kind)
    np.testing.assert_allclose(basis.T @ basis / N, np.eye(4), atol=1e-4)
    np.testing.assert_allclose(basis.mean(axis=0), 0, atol=1e-4)


def test_dependence_is_zero_for_independent_factors_and_two_for_copies():
    assert dependence(ranks(SQUARE), OPEN) < 0.06
    # Each of the four modes correlates fully with its copy.
    assert dependence(ranks(SQUARE[:, [0, 0]]), OPEN) == pytest.approx(2, abs=0.01)


def test_dependence_sees_a_triple_whose_pairs_are_independent():
    triple = np.c_[SQUARE, SQUARE.sum(axis=1) % 1]
    assert dependence(ranks(triple[:, 1:]), OPEN) < 0.06
    assert dependence(ranks(triple), Kinds.all_open(3)) > 0.5


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_total_correlation_is_a_gaussians_mutual_information(correlation):
    pair = np.random.default_rng(1).multivariate_normal(
        [0, 0], [[1, correlation], [correlation, 1]], N
    )
    expected = -np.log(1 - correlation**2) / 2
    assert total_correlation(ranks(pair), OPEN) == pytest.approx(expected, abs=0.05)


def test_only_gaussian_factors_have_no_rotation_contrast():
    assert rotation_contrast(np.random.default_rng(2).normal(size=(N, 2))) < 0.08
    assert rotation_contrast(SQUARE) > 0.4
    assert rotation_contrast(SQUARE[:, :1]) is None


def test_the_score_ignores_warps_and_charges_log_two_for_a_fold():
    lists = graph_of(SQUARE).indices
    true = score(ranks(SQUARE), OPEN, lists)
    assert score(ranks(np.exp(5 * SQUARE)), OPEN, lists) == true
    # Folding one factor doubles its steps, and leaves the two independent.
    folded = np.c_[np.abs(SQUARE[:, 0] - 0.5), SQUARE[:, 1]]
    assert score(ranks(folded), OPEN, lists) - true == pytest.approx(np.log(2), abs=0.06)


def test_arc_length_undoes_a_warp():
    X = SQUARE * [3, 1]
    lengths = by_arc_length(np.exp(SQUARE), OPEN, graph_of(X))[0]
    np.testing.assert_allclose(lengths - lengths.mean(axis=0), X - X.mean(axis=0), atol=0.05)


def test_arc_length_finds_a_circles_radius():
    angle = 2 * np.pi * SQUARE[:, :1] - np.pi
    circle = 2.5 * np.c_[np.cos(angle), np.sin(angle)]
    radii = by_arc_length(angle, Kinds([ANGLE]), graph_of(circle))[1]
    assert radii[0] == pytest.approx(2.5, rel=0.01)


@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_the_dimension_of_a_cube_in_a_wider_space(d):
    rng = np.random.default_rng(d)
    X = rng.random((N, d)) @ np.linalg.qr(rng.normal(size=(9, d)))[0].T
    assert LocalSpectra.of(graph_of(X), 0).dimension() == d


def test_the_thickness_of_a_sheet_is_its_noise():
    X = np.c_[SQUARE, 0.002 * np.random.default_rng(3).normal(size=N)]
    assert LocalSpectra.of(graph_of(X), 0).thickness(2) == pytest.approx(0.002, rel=0.15)


def test_an_isometry_has_no_distortion():
    geometry = geometry_of(SQUARE, SQUARE)
    assert geometry.overlap == geometry.tearing() == 0
    assert max(geometry.shear(), geometry.stretch(), geometry.misfit()) < 1e-6


def test_shear_is_the_cosine_between_the_factors_directions():
    directions = np.array([[1, 0], [0.6, 0.8]])
    assert geometry_of(SQUARE @ directions, SQUARE).shear() == pytest.approx(0.6, abs=1e-3)


def test_stretch_is_the_spread_of_the_log_scale():
    # In polar coordinates the angle's scale is the radius.
    radius, angle = (SQUARE + np.array([1, 0])).T
    sector = radius[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    assert geometry_of(sector, SQUARE).stretch() == pytest.approx(np.log(radius).std(), rel=0.2)


def test_a_fold_overlaps_and_a_cut_tears():
    folded = np.c_[np.abs(SQUARE[:, 0] - 0.5), SQUARE[:, 1]]
    assert geometry_of(SQUARE, folded).overlap > 0.9
    # A cut is felt by the points in a band about one spacing wide.
    cut = np.c_[(SQUARE[:, 0] + 0.5) % 1, SQUARE[:, 1]]
    assert geometry_of(SQUARE, cut).tearing() == pytest.approx(N**-0.5, rel=0.6)


def test_the_roughness_of_a_random_factor_is_root_two():
    shuffled = np.random.default_rng(4).permutation(SQUARE)
    assert geometry_of(SQUARE, shuffled).roughness() == pytest.approx(2**0.5, abs=0.03)


def test_straightening_takes_a_bend_out_of_a_thin_sheet_only():
    bent = np.c_[10 * SQUARE[:, 0], SQUARE[:, 1] + 2 * (SQUARE[:, 0] - 0.5) ** 2]
    straight = straightened(bent, OPEN, bent.std(axis=0))
    assert np.corrcoef(straight[:, 1], SQUARE[:, 1])[0, 1] > 0.995
    assert straightened(SQUARE, OPEN, SQUARE.std(axis=0)) is None
