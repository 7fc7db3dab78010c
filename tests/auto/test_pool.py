"""The score, the consensus and the coupling, on factors whose faults are known."""

import numpy as np
import pytest

import isofactor as iso
from isofactor._fit.answer import answer_of
from isofactor._fit.candidate import Candidate, Origin, Task
from isofactor._fit.frame import Viewing
from isofactor._fit.options import FitOptions
from isofactor._fit.pool import Pool
from isofactor._fit.problem import Problem
from isofactor._fit.proposers.coupling import coupled
from isofactor._mapping.kinds import Kinds
from isofactor._numerics.backend import Backend
from isofactor._numerics.matrix import as_matrix
from isofactor._util.beside import Beside
from isofactor._views.chain import ViewChain

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

RNG = np.random.default_rng
X, Z = iso.datasets.make_gene_sets(700, genes_per_factor=15, noise=0.1)
U = (Z - Z.min(axis=0)) / np.ptp(Z, axis=0)
FAULTY = {
    "turned": U @ [[0.87, -0.5], [0.5, 0.87]],
    "folded": np.c_[np.abs(U[:, 0] - 0.5), U[:, 1]],
    "torn": np.c_[(U[:, 0] + 0.5) % 1, U[:, 1]],
    "twice the same": np.c_[U[:, 0], np.cos(6 * U[:, 0])],
    "half noise": np.c_[U[:, 0], RNG(0).random(700)],
}


def pool_of(**factors):
    samples, options = as_matrix(X, 1), FitOptions(2, "auto", None, 0, "entropy")
    pool = Pool(Problem(samples, ViewChain(samples.sample_shape), options, Beside(), Backend(1)))
    for name, values in factors.items():
        origin = Origin(Viewing(), name)
        found = [Candidate(np.arange(700, dtype=np.int32), values, Kinds.all_open(2), origin)]
        pool.add([Task(origin, values.shape, lambda found=found: found)])
    return pool


def score(candidate):
    return iso.metrics.mcc(candidate.factors, Z[candidate.ids], "spearman")


@pytest.mark.parametrize("fault", FAULTY)
def test_the_true_factors_outscore_a_fault(fault):
    best, other = pool_of(faulty=FAULTY[fault], true=U).entries
    assert best.candidate.origin.method == "true"
    assert best.score > other.score + 1


def test_the_score_ignores_warps_order_and_signs():
    first, second = pool_of(true=U, warped=-np.exp(5 * U[:, ::-1])).entries
    assert first.score == pytest.approx(second.score, abs=0.02)


def test_the_consensus_averages_errors_out_and_ignores_a_stranger():
    rough = {f"rough {i}": (U + RNG(i).normal(0, 0.1, U.shape)) * (-1) ** i for i in range(6)}
    pool = pool_of(**rough, stranger=RNG(9).random(U.shape))
    assert max(score(own.candidate) for own in pool.entries) < 0.96
    assert score(answer_of(pool).candidate) > 0.98


def test_rivals_that_differ_lower_the_agreement():
    alike = pool_of(one=U + RNG(0).normal(0, 0.01, U.shape), other=U).consensus(2)
    mirrored = pool_of(one=FAULTY["turned"], other=U @ [[0.87, 0.5], [-0.5, 0.87]]).consensus(2)
    assert alike.agreement.min() > 0.99 > 0.96 > mirrored.agreement.max()


def test_the_coupling_undoes_a_wrong_rotation():
    pool = pool_of(turned=FAULTY["turned"])
    assert score(pool.leader.candidate) < 0.9
    pool.add(coupled(pool))
    assert pool.leader.candidate.origin.variant == "coupled"
    assert score(pool.leader.candidate) > 0.97


def test_the_order_of_the_rows_does_not_matter_where_the_fit_is_in_doubt():
    rows = iso.datasets.make_gene_sets(300, genes_per_factor=8, noise=0.6)[0]
    order = RNG(0).permutation(300)
    model = iso.Disentangler().fit(rows)
    assert model.diagnostics_.verdict != "trusted"
    shuffled = iso.Disentangler().fit_transform(rows[order])
    assert iso.metrics.mcc(shuffled, model.embedding_[order], "spearman") > 0.999
