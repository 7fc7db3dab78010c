"""Models with chosen factors, so that a test of the report does not wait for a fit."""

from types import SimpleNamespace

import numpy as np

import isofactor as iso
from isofactor._report import ReportData


def model_with(factors, **fitted):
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
        "_map": SimpleNamespace(is_aligned=False),
    }
    for name, value in (plain | fitted).items():
        setattr(model, name, value)
    return model


def uniform_factors(n, d=2):
    return np.random.default_rng(0).uniform(-1.7, 1.7, (n, d))


def report_data(factors, *, fitted=None, **given):
    plain = {"ids": [f"sample {row}" for row in range(len(factors))], "samples": factors}
    return ReportData(model=model_with(factors, **(fitted or {})), **(plain | given))
