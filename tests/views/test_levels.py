"""Batches are levelled by the gains and offsets that were put on them."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from isofactor._numerics.matrix import SampleMatrix
from isofactor._util.beside import Batches, Beside
from isofactor._util.errors import InputError
from isofactor._views.batches import Levels
from isofactor.datasets import make_gene_sets, make_swiss_roll

N = 1200
THIRDS = np.repeat([0, 1, 2], [500, 400, 300])


def given(X, labels, **more):
    beside = Beside(batches=Batches.of(labels, len(X)), **more)
    return SampleMatrix.flat(np.ascontiguousarray(X)), beside


def levelled(X, labels, levels=None, **more):
    rows, beside = given(X, labels, **more)
    levels = levels or Levels.fit(rows, beside)
    return levels.apply(rows, beside).values, beside.notices


def shifted(X, labels, size=3.0):
    offsets = np.random.default_rng(1).normal(size=(labels.max() + 1, X.shape[1]))
    return X + size * X.std() * offsets[labels]


def error(found, true):
    """In units of the spread, and apart from the offset and gain that all rows share."""
    found, true = found - found.mean(axis=0), true - true.mean(axis=0)
    return np.linalg.norm(found * true.std() / found.std() - true) / np.linalg.norm(true)


@pytest.fixture(scope="module")
def genes():
    X, Z = make_gene_sets(N, genes_per_factor=20, random_state=5)
    return X.astype(float), Z


@pytest.fixture(scope="module")
def trained(genes):
    return Levels.fit(*given(genes[0], np.zeros(N)))


def halves(Z):
    return (Z[:, 0] + np.random.default_rng(2).uniform(-0.15, 0.15, len(Z)) > 0.5).astype(int)


@pytest.mark.parametrize("size", [0.05, 3, 1e6])
@pytest.mark.parametrize("labels", [THIRDS, (np.arange(N) < 40).astype(int)])
def test_offsets_are_recovered_better_than_by_means(genes, size, labels):
    found, notices = levelled(shifted(genes[0], labels, size), labels)
    assert error(found, genes[0]) < 0.01
    assert not notices


@pytest.mark.parametrize("n_gains", [1, 40])
def test_gains_are_recovered(genes, n_gains):
    gains = np.exp(0.4 * np.random.default_rng(3).normal(size=(3, n_gains)))
    levels = Levels.fit(*given(shifted(genes[0] * gains[THIRDS], THIRDS), THIRDS))
    left = np.log(levels.gains * gains)
    assert np.median(abs(left - left[0])[1:]) < 0.02


def test_a_roll_is_not_left_in_parallel_sheets():
    X, _ = make_swiss_roll(N, random_state=5)
    found, _ = levelled(shifted(X, THIRDS), THIRDS)
    assert error(found[:, ::2], X[:, ::2]) < 0.01


@pytest.mark.parametrize("cover", ["halves", "corner"])
def test_batches_that_cover_a_part_keep_their_signal(genes, cover):
    X, Z = genes
    in_corner = (Z < 0.4).all(axis=1) & (np.arange(N) % 2 == 0)
    labels = halves(Z) if cover == "halves" else in_corner.astype(int)
    found, notices = levelled(shifted(X, labels), labels)
    assert error(found, X) < 0.02
    assert not notices
    assert_allclose(levelled(X, labels)[0], X, atol=1e-12)


def test_a_batch_that_matches_nothing_is_named(genes):
    other = np.random.default_rng(4).normal(size=(200, 40))
    _, notices = levelled(np.vstack([genes[0], other]), ["a"] * N + ["odd"] * 200)
    assert len(notices) == 1
    assert "match no part of the others: 'odd'." in notices[0]


def test_an_unseen_batch_in_a_corner_finds_its_place(trained):
    X, Z = make_gene_sets(N + 600, genes_per_factor=20, random_state=5)
    levels = Levels.fit(*given(X[:N], np.zeros(N)))
    new = X[N:][(Z[N:] < 0.5).all(axis=1)]
    found, notices = levelled(1.0 * new + 2, ["new"] * len(new), levels)
    assert found.dtype == np.float32
    assert abs(found - new).mean() < 0.005
    assert not notices
    assert trained.adapted(*given(new, np.zeros(len(new)))) is trained


def test_a_single_row_is_not_dragged_to_the_centre(genes, trained):
    found, notices = levelled(genes[0][:1], ["one"], trained)
    assert np.linalg.norm(found - genes[0][0]) < 0.1 * np.linalg.norm(trained.centre - genes[0][0])
    assert "too few to level well: 'one'." in notices[0]


def test_subsets_names_and_threads_change_nothing(genes):
    X = shifted(genes[0], THIRDS).astype(np.float32)
    before, levels = X.copy(), Levels.fit(*given(X, THIRDS))
    found, some = levelled(X, THIRDS, levels)[0], slice(450, None, 97)
    assert_array_equal(levelled(X[some], THIRDS[some], levels)[0], found[some])
    assert_array_equal(levelled(X, 9 - THIRDS, threads=2)[0], found)
    assert_array_equal(X, before)


def test_one_batch_is_left_alone(genes, trained):
    assert_array_equal(levelled(genes[0], np.zeros(N), trained)[0], genes[0])


def test_wild_cells_do_no_harm(genes):
    X = shifted(genes[0], THIRDS)
    X[::100, 3] = 1e6
    tame = np.arange(N) % 100 > 0
    assert error(levelled(X, THIRDS)[0][tame], genes[0][tame]) < 0.01


@pytest.mark.parametrize("width", [1, 2, 30, 3000])
def test_noise_of_any_width_is_centred(width):
    labels = np.repeat([0, 1, 2], 60)
    X = np.random.default_rng(6).normal(size=(180, width))
    found, notices = levelled(shifted(X, labels, 1), labels)
    assert found.reshape(3, 60, -1).mean(axis=1).std(axis=0).mean() < 0.15
    assert not notices


@pytest.mark.parametrize("n_values", [1, 2])
def test_repeated_rows_stay_finite(n_values):
    X = np.tile(np.arange(N)[:, None] % n_values, 3) + 0.1 * THIRDS[:, None]
    assert_allclose(levelled(X, THIRDS)[0], X - 0.1 * THIRDS[:, None], atol=1e-6)


def test_batches_that_are_all_tiny_are_refused(genes):
    with pytest.raises(InputError, match="at least one batch of more than 5 rows"):
        Levels.fit(*given(genes[0], np.arange(N) // 2))


def test_the_state_is_checked(trained):
    assert trained.state().keys() == trained.layout.keys()
    assert trained.is_sound((40,))
    assert not replace(trained, gains=-trained.gains).is_sound((40,))
