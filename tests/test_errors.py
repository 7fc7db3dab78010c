"""An error says what it is about in fields, which survive the trip from a worker."""

import pickle

import dask
import dask.array as da
import numpy as np
import pytest

import isofactor as iso

X = iso.datasets.make_swiss_roll(600)[0]


def refusal(X, **settings):
    with dask.config.set(scheduler="synchronous"), pytest.raises(ValueError, match=r"\w") as caught:
        iso.Disentangler(**settings).fit(X)
    return caught.value


@pytest.mark.parametrize("given", [np.asarray, lambda X: da.from_array(X, (100, 3))])
def test_a_bad_cell_is_a_row_and_a_column(given):
    spoiled = X.copy()
    spoiled[432, 1] = np.inf
    error = refusal(given(spoiled), sample_size=100)
    for each in (error, pickle.loads(pickle.dumps(error))):
        assert (each.row, each.column, each.setting) == (432, 1, None)
        assert "row 432, column 1" in str(each)
        assert each.args == (str(each),)


@pytest.mark.parametrize(
    "settings", [{"n_components": 4}, {"n_neighbors": 1}, {"method": "umap"}, {"n_jobs": 0}]
)
def test_a_bad_setting_is_named(settings):
    error = refusal(X, **settings)
    assert ([error.setting], error.row) == (list(settings), None)
