import pickle

import numpy as np
import pytest
import torch

from isofactor import Disentangler, VerdictWarning, knn_graph
from isofactor.datasets import make_gene_sets, make_morphing
from isofactor.metrics import circular_correlation, mcc
from isofactor.nn import HessianAutoencoder, hlle_loss, load

GEODESIC = Disentangler(method="geodesic", n_neighbors=12)


def test_the_encoder_disentangles_new_images():
    X, Z = make_morphing(1000, size=14)
    X = X.reshape(-1, 14, 14)[:, :, 1:]
    model = HessianAutoencoder(epochs=12).fit(X[:800])
    found = model.transform(X[800:])
    assert model.diagnostics_.verdict == "trusted"
    assert mcc(found, Z[800:], "spearman") > 0.99
    assert np.square(model.inverse_transform(found) - X[800:]).mean() < 0.01 * X.var(axis=0).mean()


def test_the_code_is_the_given_disentanglers_in_order_sign_and_scale():
    X = make_gene_sets(600)[0]
    model = HessianAutoencoder(epochs=10, disentangler=GEODESIC).fit(X, neighbors=knn_graph(X, 12))
    assert not hasattr(GEODESIC, "embedding_")
    targets = Disentangler(**GEODESIC.get_params()).fit_transform(X)
    assert np.square(model.transform(X) - targets).mean() < 0.01


def test_a_periodic_factor_is_an_angle_with_no_seam(tmp_path):
    rng = np.random.default_rng(0)
    angle, height = rng.uniform(-np.pi, np.pi, 1200), rng.uniform(0, 3, 1200)
    X = np.column_stack([np.cos(angle), np.sin(angle), height])
    HessianAutoencoder(epochs=10).fit(X[:1000]).save(tmp_path / "cylinder.npz")
    model = load(tmp_path / "cylinder.npz")
    found = model.transform(X[1000:])
    assert sorted(model.periodic_) == [False, True]
    assert np.abs(found[:, model.periodic_]).max() < np.pi
    assert circular_correlation(found[:, model.periodic_], angle[1000:]) > 0.99
    assert mcc(found[:, ~model.periodic_], height[1000:]) > 0.99
    np.testing.assert_allclose(model.inverse_transform(found), X[1000:], atol=0.1)


@pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
def test_a_category_keeps_its_classes_whole_and_in_no_order(tmp_path):
    rng = np.random.default_rng(0)
    Z = np.column_stack([rng.integers(4, size=600), rng.uniform(-1.7, 1.7, 600)])
    # The classes lie along a line, in another order than that of their numbers.
    X = np.column_stack([np.array([0, 3, 1, 2])[Z[:, 0].astype(int)], Z[:, 1], Z[:, 1] ** 2 / 4])

    class KnownFactors(Disentangler):
        categorical_ = np.array([True, False])

        def fit(self, X, **beside):
            super().fit(rng.random((500, 2)), **beside)
            self.embedding_ = Z[:500]

    finder = KnownFactors(**GEODESIC.get_params())
    model = HessianAutoencoder(epochs=25, disentangler=finder, checkpoint=tmp_path / "run.npz")
    loaded = load(model.fit(X[:500]).checkpoint)
    for kept in (model, loaded, pickle.loads(pickle.dumps(loaded))):
        found = kept.transform(X[500:])
        assert kept.categorical_.tolist() == [True, False]
        np.testing.assert_array_equal(found[:, 0], Z[500:, 0])
        np.testing.assert_allclose(kept.inverse_transform(found), X[500:], atol=0.2)
    np.testing.assert_array_equal(*(model.inverse_transform([[k, 0]]) for k in (1, 1.3)))


@pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
def test_with_a_head_start_the_decoder_does_not_wait_for_the_encoder(table):
    useless = torch.nn.Linear(24, 2).requires_grad_(False)
    useless.weight.zero_()

    def error_early_on(head_start):
        model = HessianAutoencoder(
            epochs=20, disentangler=GEODESIC, encoder=useless, head_start=head_start
        )
        return model.set_params(learning_rate=0.01).fit(table).history_["reconstruction"][6]

    assert error_early_on(1) < 0.2
    assert error_early_on(0) > 0.9


def test_a_poor_verdict_is_kept_warned_of_and_shown(capsys):
    noise = np.random.default_rng(0).standard_normal((300, 10))
    with pytest.warns(VerdictWarning):
        model = HessianAutoencoder(epochs=1, disentangler=GEODESIC, verbose=True).fit(noise)
    assert model.diagnostics_.verdict != "trusted"
    assert model.diagnostics_.reasons
    assert f"Verdict on the targets: {model.diagnostics_.verdict}" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
def test_separate_pieces_are_refused(table):
    finder = Disentangler(method="geodesic", n_neighbors=12, pieces="each")
    with pytest.raises(ValueError, match="2 pieces"):
        HessianAutoencoder(disentangler=finder).fit(np.vstack([table, table + 50]))


def test_the_loss_is_the_mean_squared_distance_and_has_its_gradient():
    code = torch.tensor([[1.0, 2.0], [3.0, 4.0]], requires_grad=True)
    loss = hlle_loss(code, np.array([[1.0, 0.0], [0.0, 4.0]]))
    loss.backward()
    assert loss.item() == 13 / 4
    assert code.grad.tolist() == [[0, 1], [1.5, 0]]


def test_the_loss_measures_angles_around_the_circle_in_either_form():
    targets, periodic = [[np.pi - 0.1, 1.0]], [True, False]
    angle = torch.tensor(0.1 - np.pi)
    expected = pytest.approx(((2 * np.sin(0.1)) ** 2 + 1) / 2)
    assert hlle_loss(torch.tensor([[angle, 2]]), targets, periodic).item() == expected
    pair = torch.tensor([[angle.cos(), angle.sin(), 2]])
    assert hlle_loss(pair, targets, periodic).item() == expected


def test_the_loss_compares_a_category_with_its_indicators():
    code, targets = torch.tensor([[0.5, 0.0, 1.0, 3.0]]), [[2, 1.0]]
    assert hlle_loss(code, targets, n_classes=[3, 0]).item() == (0.25 + 4) / 2
    with pytest.raises(ValueError, match="4 columns"):
        hlle_loss(code[:, :2], targets, n_classes=[3, 0])
    with pytest.raises(ValueError, match="one count"):
        hlle_loss(code, targets, n_classes=[True, False])


@pytest.mark.parametrize(
    ("shape", "periodic", "message"),
    [((1, 2), None, "one row"), ((4, 1), None, "2 columns"), ((4, 2), [0, 1], "one bool")],
)
def test_the_loss_never_broadcasts(shape, periodic, message):
    with pytest.raises(ValueError, match=message):
        hlle_loss(torch.zeros(shape), np.zeros((4, 2)), periodic)


@pytest.mark.parametrize("periodic", [None, [True, False]])
def test_the_loss_keeps_double_precision(periodic):
    targets = np.array([[0.1, 0.7]])
    assert hlle_loss(torch.tensor(targets), targets, periodic) == 0
    assert 0 < hlle_loss(torch.tensor(targets + 1e-9), targets, periodic) < 1e-17


def test_a_loader_may_end_with_a_batch_of_one_row():
    targets = np.arange(6.0).reshape(3, 2)
    assert hlle_loss(torch.tensor([[4.0, 7.0]]), targets[torch.tensor([2])]).item() == 2
