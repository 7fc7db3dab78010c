"""Models with chosen factors, so that a test of a plot or the report does not wait for a fit."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from scipy import sparse

import isofactor as iso
from isofactor._explain.rows import Described
from isofactor._mapping.kinds import Kinds
from isofactor._report import ReportData


def model_with(factors, categorical=(), **fitted):
    n, d = factors.shape
    model = iso.Disentangler(d)
    plain = {
        "embedding_": factors,
        "n_components_": d,
        "periodic_": np.zeros(d, bool),
        "outliers_": np.zeros(n, bool),
        "piece_": np.zeros(n, int),
        "view_": "raw",
        "view_reason_": "",
        "method_": "hlle",
        "n_neighbors_": 12,
        "candidates_": [],
        "diagnostics_": iso.Diagnostics("trusted", [], {}),
        "_map": SimpleNamespace(is_aligned=False, kinds=Kinds.of([False] * d, categorical)),
    }
    for name, value in (plain | fitted).items():
        setattr(model, name, value)
    return model


def uniform_factors(n, d=2):
    return np.random.default_rng(0).uniform(-1.7, 1.7, (n, d))


def described(factors, samples=None, feature_names=None, **fitted):
    samples = factors if samples is None else samples
    samples = sparse.csr_array(samples) if sparse.issparse(samples) else samples
    return replace(
        Described.of_model(model_with(factors, **fitted)), samples=samples, names=feature_names
    )


def report_data(
    factors, *, fitted=None, samples=None, feature_names=None, ids=None, aside=None, **given
):
    rows = described(factors, samples, feature_names, **(fitted or {}))
    ids = ids or [f"sample {row}" for row in range(len(factors))]
    return ReportData.of(rows, iso.Samples(None, ids), aside, **given)
