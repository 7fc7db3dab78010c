"""The estimators keep scikit-learn's contract."""

import os
import pickle
import warnings
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from subjects import (
    ALL,
    GENE_FACTORS,
    GENES,
    assert_same,
    every_estimator,
    fit,
    make,
    on_genes,
)

import isofactor as iso

# scikit-learn 1.6 demands this on import where array-api-compat is installed, as anndata has it.
with patch.dict(os.environ, SCIPY_ARRAY_API="1"):
    from sklearn.utils import estimator_checks

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

# A check may fail only because its toy data are refused, with the message given here.
TWO_BLOBS = dict.fromkeys(
    [
        "check_estimators_pickle",
        "check_pipeline_consistency",
        "check_transformer_data_not_an_array",
        "check_transformer_general",
        "check_transformer_preserve_dtypes",
    ],
    "2 disconnected pieces, of 15 and 15 rows",
)
FIXED_NEIGHBORS = TWO_BLOBS | {
    "check_positive_only_tag_during_fit": "2 disconnected pieces, of 100 and 50 rows",
    "check_estimators_nan_inf": "10 distinct rows, not 12",
    "check_fit2d_1feature": "10 distinct rows, not 12",
}
if sklearn.__version__.startswith("1.6."):  # Later releases give this check more rows.
    FIXED_NEIGHBORS["check_n_features_in_after_fitting"] = "10 distinct rows, not 12"
ONE_FACTOR = dict.fromkeys(
    [
        "check_dont_overwrite_parameters",
        "check_fit2d_1feature",
        "check_fit2d_predict1d",
        "check_methods_sample_order_invariance",
        "check_methods_subset_invariance",
    ],
    "cannot find a single factor",
)
EXPECTED_FAILURES = {
    "hessian": FIXED_NEIGHBORS | ONE_FACTOR,
    "named": {k: x for k, x in FIXED_NEIGHBORS.items() if "pieces" not in x} | ONE_FACTOR,
    "ltsa": FIXED_NEIGHBORS,
    "laplacian": FIXED_NEIGHBORS,
    "geodesic": FIXED_NEIGHBORS,
    "automatic": {},
    "each": {},
    "ica": {},
}


def failures(estimator):
    results = estimator_checks.check_estimator(estimator, on_fail=None, on_skip=None)
    assert len(results) > 40
    errors = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    return {check: str(error.__cause__ or error) for check, error in errors.items()}


@every_estimator
def test_check_estimator(name):
    failed, expected = failures(make(name)), EXPECTED_FAILURES[name]
    assert failed.keys() == expected.keys(), failed
    for check, reason in expected.items():
        assert reason in failed[check]


@pytest.mark.parametrize("name", ["hessian", "ltsa", "laplacian", "geodesic"])
def test_the_expected_failures_pass_with_neighbours_that_suit_their_data(name):
    sized = {"check_estimators_nan_inf": 8, "check_positive_only_tag_during_fit": 60}
    for check in [*TWO_BLOBS, *sized]:
        estimator = make(name, n_neighbors=sized.get(check, 20))
        getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@every_estimator
def test_a_clone_is_unfitted(name):
    copy = clone(on_genes(name))
    assert copy.get_params() == ALL[name].get_params()
    for call in (copy.transform, copy.inverse_transform, copy.get_feature_names_out):
        with pytest.raises(NotFittedError):
            call(GENES)


@every_estimator
def test_a_failed_fit_leaves_no_old_results(name):
    model = fit(name, GENES)
    with pytest.raises(ValueError, match="equal"):
        model.fit(np.ones((30, 3)))
    with pytest.raises(NotFittedError):
        model.transform(np.ones((30, 3)))


@every_estimator
def test_pickling(name):
    copy, model = pickle.loads(pickle.dumps(fit(name, GENES))), on_genes(name)
    assert_same(copy.transform(GENES + 0.01), model.transform(GENES + 0.01), 0)
    assert_same(copy.inverse_transform(GENE_FACTORS), model.inverse_transform(GENE_FACTORS), 0)


@every_estimator
def test_a_pipeline_both_ways(name):
    pipeline = make_pipeline(FunctionTransformer(np.negative, np.negative), make(name))
    found, model = pipeline.fit_transform(-GENES), on_genes(name)
    assert_same(found, model.transform(GENES))
    assert_same(pipeline.inverse_transform(found), -model.inverse_transform(found))


def test_a_grid_search():
    pipeline = make_pipeline(iso.GeodesicEmbedding(), iso.ICA(), LinearRegression())
    search = GridSearchCV(pipeline, {"geodesicembedding__n_components": [1, 2]}, cv=2)
    assert search.fit(GENES, GENE_FACTORS).best_params_ == {"geodesicembedding__n_components": 2}


@every_estimator
def test_names_in_and_out(name):
    frame = pd.DataFrame(GENES).add_prefix("gene").add_prefix("cell", axis=0)
    model = make(name).set_output(transform="pandas")
    names = [f"{type(model).__name__.lower()}{column}" for column in range(2)]
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*feature names")
        for found in (model.fit_transform(frame), model.transform(frame)):
            assert list(found.columns) == list(model.get_feature_names_out()) == names
            assert found.index.equals(frame.index)
            assert_same(found, on_genes(name).transform(GENES))
    assert model.inverse_transform(found).shape == GENES.shape
    assert (model.n_features_in_, list(model.feature_names_in_)) == (80, list(frame.columns))
    with pytest.raises(ValueError, match="same order"):
        model.transform(frame.iloc[:, ::-1])
