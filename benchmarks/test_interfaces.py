"""Every feature through every interface, on few rows and on twenty times as many; and single rows.

The command runs in this process, since test_startup.py times its start.
"""

import io
import time
from functools import cache, cached_property, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import isofactor as iso
from isofactor._cli import main
from isofactor._views.catalogue import NAMED
from isofactor.datasets import make_gene_sets, make_many_curves, make_recording, make_shapes_xy

pytestmark = pytest.mark.filterwarnings("ignore")

SMALL, LARGE, K = 2000, 40_000, 15
# How much faster than the rows a time may grow, and the seconds below which a time is noise.
SLACK, NOISE = 2, 0.02


class Inputs:
    """Each is made when it is first needed, which is before any clock starts."""

    def __init__(self, n, folder):
        self.n, self.folder, self.random = n, folder, np.random.default_rng(n)
        self.X, self.Z = make_gene_sets(n, noise=0.02, random_state=n)
        self.labels, self.times = np.arange(n) % 8, np.arange(n)
        self.known = np.where(self.times < 20, self.Z[:, 0], np.nan)

    def moved(self, spread):
        return self.X + self.random.normal(0, spread, (8, self.X.shape[1]))[self.labels]

    def gappy(self):
        return np.where(self.random.random(self.X.shape) < 0.05, np.nan, self.X)

    def counts(self):
        return sparse.csr_array(self.random.poisson(3 * np.tile(self.X - self.X.min(), 4) ** 2))

    def images(self):
        return make_shapes_xy(self.n, size=24, blur=1)[0].reshape(self.n, 24, 24, -1)

    def in_blocks(self):
        return pytest.importorskip("dask.array").from_array(self.X, (self.n // 8, -1))

    def file(self, suffix):
        path = self.folder / f"rows.{suffix}"
        if suffix == "npy":
            np.save(path, self.X)
        else:
            pd.DataFrame(self.X).add_prefix("gene").to_csv(path, index=False, float_format="%.5f")
        return path

    def saved(self):
        iso.save(self.model, self.folder / "model.npz")
        return self.folder / "model.npz"

    def command(self, *arguments, out="out"):
        def run():
            assert main([*map(str, arguments), "-o", str(self.folder / out), "--force"]) == 0

        return run

    @cached_property
    def model(self):
        return iso.Disentangler(2).fit(self.X)

    @cached_property
    def calibrator(self):
        return iso.Calibrator().fit(self.X, self.known)

    @cached_property
    def graph(self):
        return iso.knn_graph(self.X, K)

    def eigenpairs(self):
        A = iso.alignment_matrix(self.X, self.graph[1], 2)
        return partial(iso.smallest_eigenpairs, A, 3, mass=A.diagonal(), manifold=(self.X, 2))


def fit(X, d=2, *, batch=None, time=None, **settings):
    return partial(iso.Disentangler(d, **settings).fit, X, batch=batch, time=time)


def embedder(kind):
    return lambda i: partial(kind(2, n_neighbors=K).fit, i.X)


def metric(score):
    return lambda i: partial(score, i.model.embedding_, i.Z)


def drawn(plot):
    return lambda i: partial(lambda model: plot(model, i.X).savefig(io.BytesIO()), i.model)


EMBEDDERS = iso.HessianEigenmaps, iso.LTSA, iso.LaplacianEigenmaps, iso.GeodesicEmbedding
METRICS = iso.metrics.mcc, iso.metrics.dci, iso.metrics.mig, iso.metrics.sap
# Each takes the Inputs, and gives the call that is timed.
FEATURES = {
    "Python: fit": lambda i: fit(i.X),
    "Python: fit, counting": lambda i: fit(i.X, "auto"),
    "Python: fit, gaps": lambda i: fit(i.gappy(), missing="fill"),
    "Python: fit, batches": lambda i: fit(i.moved(0.3), batch=i.labels),
    "Python: fit, groups": lambda i: fit(i.moved(3), pieces="align"),
    "Python: fit, time": lambda i: fit(make_recording(i.n)[0], time=i.times),
    "Python: fit, lags": lambda i: fit(make_recording(i.n)[0], time=i.times, lags=3),
    "Python: fit, counts": lambda i: fit(i.counts(), view="counts"),
    "Python: fit, images": lambda i: fit(i.images()),
    "Python: fit, 12 factors": lambda i: fit(make_many_curves(i.n)[0], 12),
    **{f"Python: {kind.__name__}": embedder(kind) for kind in EMBEDDERS},
    "Python: ICA": lambda i: partial(iso.ICA(8).fit, i.random.random((i.n, 8))),
    "Python: transform": lambda i: partial(i.model.transform, i.X),
    "Python: score_samples": lambda i: partial(i.model.score_samples, i.X),
    "Python: inverse_transform": lambda i: partial(i.model.inverse_transform, i.model.embedding_),
    "Python: explain": lambda i: partial(iso.explain, i.model, i.X),
    "Python: save": lambda i: partial(iso.save, i.model, i.saved()),
    "Python: load": lambda i: partial(iso.load, i.saved()),
    "Python: read": lambda i: partial(iso.read, i.file("csv")),
    "Python: report": lambda i: partial(iso.report, i.model, i.X),
    "Python: plot.factors": drawn(iso.plot.factors),
    "Python: plot.features": drawn(iso.plot.features),
    "Python: Calibrator.fit": lambda i: partial(iso.Calibrator().fit, i.X, i.known),
    "Python: Calibrator.predict": lambda i: partial(i.calibrator.predict, i.X, return_std=True),
    "Python: suggest_rows": lambda i: partial(iso.suggest_rows, i.model, 20),
    **{f"Python: {score.__name__}": metric(score) for score in METRICS},
    "Stages: knn_graph": lambda i: partial(iso.knn_graph, i.X, K),
    "Stages: tangent_spaces": lambda i: partial(iso.tangent_spaces, i.X, i.graph[1], 2),
    "Stages: hessian_matrix": lambda i: partial(iso.hessian_matrix, i.X, i.graph[1], 2),
    "Stages: laplacian": lambda i: partial(iso.laplacian, *i.graph, 1.0),
    "Stages: smallest_eigenpairs": Inputs.eigenpairs,
    "Command: fit a table": lambda i: i.command("fit", i.file("csv"), "--quiet"),
    "Command: fit an array": lambda i: i.command("fit", i.file("npy"), "--quiet"),
    "Command: transform": lambda i: i.command("transform", i.saved(), i.file("npy"), out="new.csv"),
    "Dask: fit": lambda i: fit(i.in_blocks(), sample_size=SMALL // 2),
    "Dask: transform": lambda i: i.model.transform(i.in_blocks()).compute,
}


def seconds(call, runs):
    """The best of so many runs, or of as many as start within a second."""
    times = []
    while len(times) < runs and sum(times) < 1:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return [Inputs(n, tmp_path_factory.mktemp("inputs")) for n in (SMALL, LARGE)]


@pytest.mark.parametrize("name", FEATURES)
def test_time_grows_with_the_rows_and_no_faster(inputs, add_row, name):
    small, large = (seconds(FEATURES[name](each), 3) for each in inputs)
    row = {f"{SMALL:,} rows": f"{small:.3f}", f"{LARGE:,} rows": f"{large:.3f}"}
    add_row("Features, seconds", {"": name, **row})
    assert large <= SLACK * LARGE / SMALL * max(small, NOISE)


@cache
def rows_for(view):
    """2,000 rows of about 1,000 values."""
    if view in ("transport", "edges", "outlined"):
        return make_shapes_xy(SMALL, size=18, blur=1)[0].reshape(SMALL, 18, 18, -1)
    X = 1 + make_gene_sets(SMALL, genes_per_factor=500, noise=0.02)[0].clip(-0.9)
    return {"points": X.reshape(SMALL, -1, 2), "precomputed": cdist(X[:, ::20], X[:, ::20])}.get(
        view, X
    )


@pytest.mark.parametrize("view", [*(name for name in NAMED if name != "dinov2"), "genes:200"])
def test_one_row(add_row, view):
    X, known = rows_for(view), np.r_[np.arange(10.0), np.full(SMALL - 10, np.nan)]
    plain = iso.Disentangler(2, view=view, method="geodesic", n_neighbors=K)
    calibrator = iso.Calibrator(plain).fit(X, known)
    model = calibrator.disentangler_
    calls = model.transform, model.score_samples, calibrator.predict
    times = {call.__name__: 1000 * seconds(partial(call, X[7:8]), 50) for call in calls}
    add_row("One row, ms", {"View": view} | {name: f"{ms:.2f}" for name, ms in times.items()})
    assert times["transform"] <= 2
    assert max(times.values()) <= 4


def test_ganspace_on_a_wide_w(add_row):
    torch = pytest.importorskip("torch")
    matrix = torch.randn(512, 8192, generator=torch.manual_seed(0)) / torch.arange(1, 513)[:, None]
    generator = SimpleNamespace(z_dim=512, mapping=lambda z: (z @ matrix).relu(), synthesis=abs)
    taken = seconds(partial(iso.gan.GANSpace, generator, n_samples=10_000), 1)
    add_row("GANSpace, seconds", {"10,000 w of 8,192 values": f"{taken:.1f}"})
    assert taken <= 10
