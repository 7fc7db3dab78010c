"""The Hessian autoencoder's `view` and `batch`."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.preprocessing import FunctionTransformer

from isofactor import Disentangler
from isofactor.datasets import make_gene_sets
from isofactor.metrics import mcc
from isofactor.nn import HessianAutoencoder, load

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

GEODESIC = Disentangler(method="geodesic", n_neighbors=12)


def brief(**settings):
    return HessianAutoencoder(**{"epochs": 1, "disentangler": GEODESIC, **settings})


def test_a_view_gives_the_right_factors_where_distances_do_not():
    X, Z = make_gene_sets(700)
    X *= np.random.default_rng(0).uniform(0.3, 2, (700, 1))
    seen, raw = (brief(view=view, epochs=12).fit(X[:600]) for view in ("cosine", "raw"))
    assert mcc(seen.transform(X[600:]), Z[600:], "spearman") > 0.95
    targets = clone(GEODESIC).set_params(view="cosine").fit_transform(X[:600])
    assert np.square(seen.transform(X[:600]) - targets).mean() < 0.02
    assert mcc(raw.transform(X[600:]), Z[600:], "spearman") < 0.9
    assert GEODESIC.view == "auto"


def test_a_view_gets_the_samples_in_their_own_shape():
    Z = np.random.default_rng(0).random((300, 2))
    points = np.zeros((300, 3, 2))
    points[:, 1, 0], points[:, 2, 1] = (1 + Z).T
    model = brief(view="points").fit(points)
    assert model.inverse_transform(model.transform(points)).shape == points.shape


def test_the_encoder_overlooks_batches_without_their_labels():
    X, Z = make_gene_sets(900)
    run = np.arange(900) % 2
    X = X + np.random.default_rng(0).normal(0, 0.5, (2, 120))[run]
    model = brief(epochs=12)
    targets = clone(GEODESIC).fit_transform(X[:800], batch=run[:800])
    assert np.square(model.fit_transform(X[:800], batch=run[:800]) - targets).mean() < 0.02
    assert mcc(model.transform(X[800:]), Z[800:], "spearman") > 0.98
    with pytest.raises(ValueError, match="one label for each"):
        model.fit(X, batch=run[:5])


def test_two_different_views_are_refused(table):
    finder = clone(GEODESIC).set_params(view="sqrt")
    with pytest.raises(ValueError, match="only one of them"):
        brief(view="cosine", disentangler=finder).fit(table)
    models = (
        brief(view="sqrt"),
        brief(disentangler=finder),
        brief(view=["sqrt"], disentangler=finder),
    )
    assert len({model.fit_transform(table).tobytes() for model in models}) == 1


def test_a_named_view_is_saved(table, tmp_path):
    model = brief(view=("sqrt", "cosine")).fit(table)
    model.save(tmp_path / "model.npz")
    again = clone(load(tmp_path / "model.npz"))
    np.testing.assert_array_equal(again.fit_transform(table), model.transform(table))


def test_a_transformer_gets_column_names_and_is_not_needed_after_loading(table, tmp_path):
    frame = pd.DataFrame(table).add_prefix("gene")
    picker = make_column_transformer(("passthrough", list(frame.columns[1:])))
    model = brief(disentangler=clone(GEODESIC).set_params(view=picker)).fit(frame)
    model.save(tmp_path / "model.npz")
    loaded = load(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.transform(frame), model.transform(frame))
    with pytest.raises(ValueError, match="view"):
        loaded.fit(frame)


def test_a_checkpoint_notices_another_view_or_other_batches(table, tmp_path):
    def view():
        return ["sqrt", FunctionTransformer(lambda X: 2 * X)]

    run, path = np.arange(300) % 2, tmp_path / "run.npz"
    first = brief(view=view(), checkpoint=path).fit(table, batch=run)
    resumed = brief(view=view(), checkpoint=path, epochs=2).fit(table, batch=run)
    assert resumed.history_["loss"][:1] == first.history_["loss"]
    for setting, batch, name in [
        ("auto", run, "view"),
        ("sqrt", run, "view"),
        (view(), None, "batch"),
        (view(), np.sort(run), "batch"),
    ]:
        with pytest.raises(ValueError, match=f"another {name}"):
            brief(view=setting, checkpoint=path, epochs=2).fit(table, batch=batch)


def test_a_run_with_neither_is_recorded_as_version_0_1_0_did(table, tmp_path):
    brief(checkpoint=tmp_path / "run.npz").fit(table)
    with np.load(tmp_path / "run.npz") as archive:
        run = json.loads(archive["header"].tobytes())["run"]
    assert not {"view", "batch"} & set(run)
    assert set(run["disentangler"]) == {"method", "n_neighbors", "ica", "pieces", "sample_size"}


def test_a_pickle_from_before_views_gets_the_default():
    model = brief()
    del model.view
    assert pickle.loads(pickle.dumps(model)).view == "auto"
