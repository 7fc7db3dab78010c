"""The kernels of circular coordinates, against dense linear algebra."""

import numpy as np
import pytest
from sklearn.neighbors import kneighbors_graph

from isofactor import _core, knn_graph


class Annulus:
    def __init__(self, n=300, k=7):
        random = np.random.default_rng(0)
        self.angles, self.radii = random.uniform(-np.pi, np.pi, n), random.uniform(1, 1.4, n)
        X = self.radii[:, None] * np.c_[np.cos(self.angles), np.sin(self.angles)]
        distances, indices = knn_graph(X, k)
        indices = indices.astype(np.int32)
        self.edges = _core.Edges(_core.symmetric_graph(distances, indices, 1), indices)
        listed = kneighbors_graph(X, k).toarray() > 0
        self.joined = listed | listed.T
        self.tails, self.heads = np.nonzero(np.triu(self.joined))
        self.mutual = (listed & listed.T)[self.tails, self.heads]
        self.gradient = np.eye(n)[self.heads] - np.eye(n)[self.tails]
        self.flow = np.angle(np.exp(1j * self.gradient @ self.angles))


@pytest.fixture(scope="module")
def ring():
    return Annulus()


def test_a_flow_goes_the_short_way_round(ring):
    np.testing.assert_allclose(ring.edges.flow_of(ring.angles), ring.flow, atol=1e-12)


def test_only_the_angle_round_the_hole_winds(ring):
    assert ring.edges.winds(ring.angles)
    # It passes from π to -π too, but comes back the same way.
    assert not ring.edges.winds(np.angle(np.exp(4j * np.cos(ring.angles))))


def test_the_harmonic_part_is_what_least_squares_leaves(ring):
    potential, left = ring.edges.decompose(ring.flow, 1e-12, 2000)
    best = np.linalg.lstsq(ring.gradient, ring.flow, rcond=None)[0]
    np.testing.assert_allclose(left, ring.flow - ring.gradient @ best, atol=1e-9)
    np.testing.assert_allclose(potential - potential.mean(), best, atol=1e-8)


def test_a_gradient_has_no_harmonic_part(ring):
    assert np.abs(ring.edges.decompose(ring.gradient @ ring.radii, 1e-12, 2000)[1]).max() < 1e-9
    assert not ring.edges.decompose(0 * ring.flow, 1e-3, 10)[1].any()


def test_concentration_is_the_share_of_the_top_mutual_edges(ring):
    energies = np.sort(ring.flow[ring.mutual] ** 2)[::-1]
    expected = energies[: len(energies) // 20 + 1].sum() / energies.sum()
    assert ring.edges.concentration(ring.flow, 20) == pytest.approx(expected)


def test_crossings_count_the_mutual_edges_over_each_cut(ring):
    cuts = np.linspace(-np.pi, np.pi, 64, endpoint=False)[:, None]
    tail, head = (
        np.angle(np.exp(1j * (ring.angles[ends[ring.mutual]] - cuts)))
        for ends in (ring.tails, ring.heads)
    )
    expected = ((tail * head < 0) & (np.abs(tail - head) < np.pi)).sum(axis=1)
    np.testing.assert_array_equal(ring.edges.crossings(ring.angles, ring.flow, 64), expected)


@pytest.mark.parametrize("count", [0, 1, 37])
def test_relaxation_averages_at_unit_modulus(ring, count):
    noise = np.random.default_rng(1).normal(0, 0.3, (len(ring.angles), count))
    waves = (2 + noise) * np.exp(1j * (ring.angles[:, None] + noise))
    found = [ring.edges.relaxed(np.stack([waves.real, waves.imag]), 3, n) for n in (1, 3)]
    around = ring.joined + np.eye(len(waves))
    averaging = around / around.sum(axis=1, keepdims=True)
    for _ in range(3):
        waves = averaging @ averaging @ (waves / np.abs(waves))
    np.testing.assert_allclose(found[0][0] + 1j * found[0][1], waves.T, atol=1e-5)
    np.testing.assert_array_equal(*found)
