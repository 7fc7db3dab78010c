"""A pickle carries the model file, and beside it what the file cannot hold."""

import copy
import io
import pickle

import joblib
import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler
from subjects import GENES, assert_same, every_estimator, fit

import isofactor as iso
from isofactor._storage import model as model_files

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

QUICK = {"method": "geodesic", "n_neighbors": 12}


class Tagged(iso.LTSA):
    def __init__(self, tag="none"):
        super().__init__()
        self.tag = tag


def through_pickle(original):
    """It also asserts that the pickle names nothing of the package but its entry point."""

    class Checking(pickle.Unpickler):
        def find_class(self, module, name):
            if module.startswith("isofactor"):
                assert (module, name) == ("isofactor", "_unpickle")
            return super().find_class(module, name)

    loaded = Checking(io.BytesIO(pickle.dumps(original))).load()
    assert type(loaded) is type(original)
    return loaded


@every_estimator
def test_a_pickle_is_the_model_file_and_little_else(name, tmp_path):
    model = fit(name, GENES)
    assert_same(through_pickle(model).transform(GENES), model.transform(GENES), 0)
    iso.save(model, tmp_path / "model.npz")
    file, pickled = (tmp_path / "model.npz").read_bytes(), pickle.dumps(model)
    assert file in pickled
    assert len(pickled) < len(file) + 5000


def test_what_a_file_cannot_hold_comes_back():
    view = ("sqrt", StandardScaler(), "rank")
    model = iso.Disentangler(np.int64(2), view=view, random_state=np.random.RandomState(0), **QUICK)
    model.set_output(transform="pandas").fit(rows := np.abs(GENES))
    model.note, model.itself = {"by": "me"}, model
    loaded = through_pickle(model)
    assert loaded.transform(rows).equals(model.transform(rows))
    assert (loaded.note, type(loaded.n_components)) == ({"by": "me"}, np.int64)
    assert loaded.itself is loaded
    assert loaded.random_state.rand() == model.random_state.rand()
    assert (type(loaded.view), hasattr(loaded.view[1], "mean_")) == (tuple, False)
    assert_same(loaded.view_[1].mean_, model.view_[1].mean_, 0)


def test_a_subclass_an_unfitted_model_and_a_verdict():
    model = Tagged("mine").fit(GENES)
    loaded = through_pickle(model)
    assert loaded.get_params() == {"tag": "mine"}
    assert_same(loaded.transform(GENES), model.transform(GENES), 0)
    unfitted = iso.Disentangler(3, pieces="each")
    assert vars(through_pickle(unfitted)) == vars(unfitted)
    diagnostics = iso.Disentangler(3, **QUICK).fit(GENES).diagnostics_
    assert diagnostics.reasons
    assert through_pickle(diagnostics) == diagnostics


def test_changed_attributes_come_back_changed():
    model = iso.ICA(2).fit(GENES).set_params(algorithm=max)
    model.mixing_ = model.mixing_.astype(np.float32)
    loaded = through_pickle(model)
    assert (loaded.algorithm, loaded.mixing_.dtype) == (max, np.float32)
    model = fit("geodesic", GENES)
    del model.embedding_  # What is left makes no file.
    assert_same(pickle.loads(pickle.dumps(model)).transform(GENES), model.transform(GENES), 0)


def test_copies_and_joblib(tmp_path):
    model = fit("geodesic", GENES)
    joblib.dump(model, tmp_path / "model")
    deep, shallow = copy.deepcopy(model), copy.copy(model)
    for twin in (deep, shallow, joblib.load(tmp_path / "model", mmap_mode="r")):
        assert_same(twin.transform(GENES), model.transform(GENES), 0)
    assert shallow.embedding_ is model.embedding_
    assert not np.shares_memory(deep.embedding_, model.embedding_)


def test_a_pickle_of_a_newer_format_asks_for_an_upgrade(monkeypatch):
    model = fit("geodesic", GENES)
    with monkeypatch.context() as later:
        later.setattr(model_files, "VERSION", model_files.VERSION + 1)
        pickled = pickle.dumps(model)
    with pytest.raises(ValueError, match="Upgrade isofactor"):
        pickle.loads(pickled)


@pytest.mark.parametrize("name", ["Autoencoder", "IRMAE", "VAE", "HessianAutoencoder"])
@pytest.mark.parametrize("has_own", [False, True])
def test_networks(name, has_own):
    torch = pytest.importorskip("torch")
    decoder = torch.nn.Linear(2, GENES.shape[1]) if has_own else None
    model = getattr(iso.nn, name)(epochs=1, decoder=decoder).fit(GENES)
    loaded, factors = through_pickle(model), model.transform(GENES)
    assert_same(loaded.transform(GENES), factors, 0)
    assert_same(loaded.inverse_transform(factors), model.inverse_transform(factors), 0)
    assert loaded.history_ == model.history_
    if has_own:
        assert torch.equal(loaded.decoder.weight, decoder.weight)
    model.encoder_.append(torch.nn.Tanh())
    assert_same(pickle.loads(pickle.dumps(model)).transform(GENES), np.tanh(factors), 1e-6)
