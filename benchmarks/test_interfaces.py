"""Each feature through each interface, on few rows and on ten times as many; and single rows."""

import subprocess
import sys
import time
from functools import partial

import dask.array as da
import numpy as np
import pandas as pd
import pytest

import isofactor as iso
from isofactor.datasets import make_gene_sets, make_recording, make_shapes_xy

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SIZES = (2000, 20_000)
# Ten times the rows may take so many times as long.
GROWTH = 15
VIEWS = ("raw", "standardize", "rank", "sqrt", "log", "cosine", "correlation", "hellinger")


def seconds(job, runs=2):
    def once():
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    return min(once() for _ in range(runs))


def genes(n):
    return make_gene_sets(n, noise=0.1, random_state=29)


def fit(X, beside=None, **settings):
    return partial(iso.Disentangler(**settings).fit, X, **beside or {})


def with_gaps(n):
    X = genes(n)[0]
    return fit(np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X), missing="fill")


def in_batches(n):
    batch = np.arange(n) % 20
    shifts = np.random.default_rng(0).normal(0, 0.3, (20, 120))
    return fit(genes(n)[0] + shifts[batch], {"batch": batch})


def calibrator(n):
    X, Z = genes(n)
    return partial(iso.Calibrator().fit, X, np.where(np.arange(n) < 10, Z[:, 0], np.nan))


def after_a_fit(job):
    def prepare(n):
        X = genes(n)[0]
        return partial(job, iso.Disentangler().fit(X), X)

    return prepare


def command(*words):
    def run(*more):
        line = [sys.executable, "-m", "isofactor", *more, "--force", "--quiet"]
        subprocess.run(line, check=True, capture_output=True)

    def prepare(n):
        pd.DataFrame(genes(n)[0]).add_prefix("gene").round(4).to_csv("table.csv", index=False)
        run("fit", "table.csv", "-o", "out")
        return partial(run, *words)

    return prepare


def stages(n):
    def run(X):
        indices = iso.knn_graph(X, 20)[1]
        iso.smallest_eigenpairs(iso.hessian_matrix(X, indices, 2), 2)

    return partial(run, make_gene_sets(n, random_state=29)[0])


JOBS = {
    "fit": lambda n: fit(genes(n)[0]),
    "fit, counting the factors": lambda n: fit(genes(n)[0], n_components="auto"),
    "fit with gaps": with_gaps,
    "fit in 20 batches": in_batches,
    "fit a recording": lambda n: fit(make_recording(n)[0], {"time": np.arange(n)}),
    "fit images": lambda n: fit(make_shapes_xy(n)[0].reshape(n, 32, 32)),
    "fit a Dask array": lambda n: fit(da.from_array(genes(n)[0], (1000, -1))),
    "Calibrator.fit": calibrator,
    "transform": after_a_fit(lambda model, X: model.transform(X)),
    "score_samples": after_a_fit(lambda model, X: model.score_samples(X)),
    "inverse_transform": after_a_fit(lambda model, _: model.inverse_transform(model.embedding_)),
    "explain": after_a_fit(iso.explain),
    "report": after_a_fit(iso.report),
    "save and load": after_a_fit(lambda model, _: (iso.save(model, "m.npz"), iso.load("m.npz"))),
    "the stages": stages,
    "isofactor fit": command("fit", "table.csv", "-o", "out"),
    "isofactor transform": command("transform", "out", "table.csv", "-o", "factors.csv"),
}


@pytest.mark.parametrize("name", JOBS)
def test_time_grows_no_faster_than_the_rows(name, add_row, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    few, many = times = [seconds(JOBS[name](n)) for n in SIZES]
    row = {f"{n:,} rows": f"{own:.3f}" for n, own in zip(SIZES, times, strict=True)}
    add_row("Seconds", {"Job": name} | row)
    assert many <= GROWTH * few


@pytest.mark.parametrize("view", VIEWS)
def test_one_row_of_a_thousand_columns(view, add_row):
    X, Z = make_gene_sets(2000, genes_per_factor=500, random_state=29)
    model = iso.Disentangler(view=view).fit(X)
    known = iso.Calibrator(model).fit(X, np.where(np.arange(len(X)) < 10, Z[:, 0], np.nan))
    jobs = model.transform, model.score_samples, known.predict
    times = {job.__name__: 1000 * seconds(partial(job, X[:1]), 20) for job in jobs}
    add_row("One row, milliseconds", {"View": view} | {k: f"{x:.2f}" for k, x in times.items()})
    assert times["transform"] <= 2


def test_transform_with_ten_times_the_groups(add_row):
    def cost(n_groups):
        X = make_gene_sets(80 * n_groups, genes_per_factor=10)[0]
        X += np.random.default_rng(0).normal(0, 3, (n_groups, 20)).repeat(80, axis=0)
        return seconds(partial(iso.Disentangler(pieces="align").fit(X).transform, X))

    growth = cost(80) / cost(8)
    add_row("Ten times the groups and rows", {"Times as long": f"{growth:.1f}"})
    assert growth <= GROWTH
