"""The statistics behind the automatic choice and the verdict, on inputs with analytic answers."""

import numpy as np
import pytest
from scipy.stats import rankdata

from isofactor._fit.proposers.straightening import without_bends
from isofactor._graph.neighbor_graph import NeighborGraph
from isofactor._mapping.kinds import ANGLE, Kinds
from isofactor._numerics.backend import Backend
from isofactor._numerics.matrix import as_matrix
from isofactor._statistics.arc_length import by_arc_length
from isofactor._statistics.dimension import local_dimension
from isofactor._statistics.independence import modes, strongest_tie, total_correlation
from isofactor._statistics.neighbors import has_a_gap, roughness
from isofactor._statistics.ranks import coded, correlations, ranks
from isofactor._statistics.smooth import slowest_terms, smooth_functions

N = 3000
OPEN = Kinds.all_open(2)
SQUARE = np.random.default_rng(0).random((N, 2))


def graph_of(X, k=25):
    return NeighborGraph.of(as_matrix(X, 1), k, Backend(1))


def test_ranks_are_the_middles_of_equal_bins():
    np.testing.assert_allclose(ranks(np.array([[3.0], [-1], [7], [0]]))[:, 0] * 8, [5, 1, 7, 3])


def test_equal_values_share_a_rank():
    values = np.random.default_rng(0).integers(0, 9, (200, 2)).astype(float)
    np.testing.assert_allclose(ranks(values) * 200 + 0.5, rankdata(values, axis=0))


@pytest.mark.parametrize("levels", [2, 3, 7])
def test_factors_with_few_levels_are_dependent_only_if_they_are(levels):
    R = ranks(np.floor(SQUARE * levels))
    assert total_correlation(R, OPEN) < 0.03
    assert total_correlation(R[:, [0, 0]], OPEN) == pytest.approx(np.log(levels), rel=0.15)
    assert modes(R, OPEN)[0].shape[1] == min(levels - 1, 4)


@pytest.mark.parametrize("periodic", [(False, False), (True, False), (True, True)])
def test_smooth_functions_are_orthonormal_and_have_no_mean(periodic):
    grid = (np.indices((300, 300)).reshape(2, -1).T + 0.5) / 300
    basis = smooth_functions(grid, Kinds.of(periodic), 12)
    np.testing.assert_allclose(basis.T @ basis / len(grid), np.eye(12), atol=1e-3)
    np.testing.assert_allclose(basis.mean(axis=0), 0, atol=1e-3)


def test_the_slowest_terms_come_first():
    orders, variances = slowest_terms(OPEN, 5, 8)
    assert orders.tolist() == [[0, 1], [1, 0], [1, 1], [0, 2], [2, 0]]
    np.testing.assert_allclose(variances, [1, 1, 0.3, 0.25, 0.25])


def test_a_tie_is_zero_for_independent_factors_and_four_for_copies():
    assert strongest_tie(ranks(SQUARE), OPEN) < 0.004
    # Each of the four modes correlates fully with its copy.
    assert strongest_tie(ranks(SQUARE[:, [0, 0]]), OPEN) == pytest.approx(4, abs=0.01)


def test_total_correlation_sees_a_triple_whose_pairs_are_independent():
    triple = np.c_[SQUARE, SQUARE.sum(axis=1) % 1]
    assert strongest_tie(ranks(triple), Kinds.all_open(3)) < 0.004
    assert total_correlation(ranks(triple), Kinds.all_open(3)) > 1


def test_correlations_find_the_sign_of_a_line_and_the_turn_of_an_angle():
    kinds = Kinds.of([False, True])
    own, other = (coded(R, kinds) for R in (SQUARE, np.c_[1 - SQUARE[:, 0], 0.1 - SQUARE[:, 1]]))
    found, is_mirrored = correlations(own, other)
    np.testing.assert_allclose(found.diagonal(), [-1, np.exp(-0.2j * np.pi)], atol=0.02)
    assert is_mirrored.diagonal().tolist() == [False, True]


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_total_correlation_is_a_gaussians_mutual_information(correlation):
    pair = np.random.default_rng(1).multivariate_normal(
        [0, 0], [[1, correlation], [correlation, 1]], N
    )
    expected = -np.log(1 - correlation**2) / 2
    assert total_correlation(ranks(pair), OPEN) == pytest.approx(expected, abs=0.05)


def test_arc_length_undoes_a_warp():
    X = SQUARE * [3, 1]
    lengths = by_arc_length(np.exp(SQUARE), OPEN, graph_of(X))[0]
    np.testing.assert_allclose(lengths - lengths.mean(axis=0), X - X.mean(axis=0), atol=0.05)


def test_arc_length_finds_a_circles_radius():
    angle = 2 * np.pi * SQUARE[:, :1] - np.pi
    circle = 2.5 * np.c_[np.cos(angle), np.sin(angle)]
    extents = by_arc_length(angle, Kinds([ANGLE]), graph_of(circle))[1]
    assert extents[0] == pytest.approx(2.5 * np.pi / 3**0.5, rel=0.01)


@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_the_dimension_of_a_cube_in_a_wider_space(d):
    rng = np.random.default_rng(d)
    X = rng.random((N, d)) @ np.linalg.qr(rng.normal(size=(9, d)))[0].T
    assert local_dimension(graph_of(X)) == d


def test_the_roughness_of_a_random_factor_is_two():
    shuffled = coded(np.random.default_rng(4).permutation(SQUARE), Kinds.of([False, True]))
    np.testing.assert_allclose(roughness(shuffled, graph_of(SQUARE).indices), 2, atol=0.06)


@pytest.mark.parametrize(("turn", "is_open"), [(1, False), (0.8, True)])
def test_an_arc_has_a_gap_and_a_ring_has_none(turn, is_open):
    angle = 2 * np.pi * turn * SQUARE[:, 0]
    assert has_a_gap(angle, graph_of(np.c_[np.cos(angle), np.sin(angle)]).indices) == is_open


def test_straightening_takes_a_bend_out_of_a_thin_sheet_only():
    bent = np.c_[10 * SQUARE[:, 0], SQUARE[:, 1] + 2 * (SQUARE[:, 0] - 0.5) ** 2]
    straight = without_bends(bent, OPEN, bent.std(axis=0))
    assert np.corrcoef(straight[:, 1], SQUARE[:, 1])[0, 1] > 0.995
    assert without_bends(SQUARE, OPEN, SQUARE.std(axis=0)) is None
