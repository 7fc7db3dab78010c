"""What is timed. Each contender runs in a process of its own, which calls `load` and then `run`."""

import re
import time
import warnings
from collections import Counter
from functools import cache, partial
from importlib import import_module
from pathlib import Path

import numpy as np

import isofactor as iso
from isofactor import _core
from references import linear_fit

STAGES = {
    "nearest_neighbors": "neighbours",
    "Patches": "assembly",
    "tangent_coordinates": "tangents",
    "penalty_matrix": "assembly",
    "smallest_eigenpairs": "eigenvectors",
}


def ours(estimator, X, d, k):
    return estimator(d, n_neighbors=k).fit(X).embedding_


def scikit_learn_hessian(manifold, X, d, k):
    model = manifold.LocallyLinearEmbedding(
        n_components=d, n_neighbors=k, method="hessian", n_jobs=-1, random_state=0
    )
    return model.fit_transform(X)


def scikit_learn_spectral(manifold, X, d, k):
    return manifold.SpectralEmbedding(d, n_neighbors=k, n_jobs=-1, random_state=0).fit_transform(X)


def scikit_learn_neighbors(neighbors, X, d, k):
    return neighbors.NearestNeighbors(n_neighbors=k, n_jobs=-1).fit(X).kneighbors()[1]


def tapkee_hessian(tapkee, X, d, k):
    columns = np.asfortranarray(X.T, np.float64)
    return tapkee.embed(columns, method="hlle", num_neighbors=k, target_dimension=d)


def scikit_learn_isomap(manifold, X, d, k):
    return manifold.Isomap(n_components=d, n_neighbors=k, n_jobs=-1).fit_transform(X)


def umap_embedding(umap, X, d, k):
    """With no seed, which would hold it to one thread."""
    return umap.UMAP(n_neighbors=k, n_components=d).fit_transform(X)


def automatic(X, d, k, beside=None, **settings):
    return iso.Disentangler(**{"n_components": d} | settings).fit(X, **beside or {}).embedding_


def faiss_neighbors(faiss, X, d, k):
    X = np.ascontiguousarray(X, np.float32)
    return faiss.knn(X, X, k + 1)[1][:, 1:]


# name -> (function, the module that it takes, which is imported before the clock starts)
CONTENDERS = {
    "HessianEigenmaps": (partial(ours, iso.HessianEigenmaps), None),
    "LTSA": (partial(ours, iso.LTSA), None),
    "LaplacianEigenmaps": (partial(ours, iso.LaplacianEigenmaps), None),
    "Disentangler": (automatic, None),
    "knn_graph": (lambda X, d, k: iso.knn_graph(X, k)[1], None),
    "scikit-learn hessian": (scikit_learn_hessian, "sklearn.manifold"),
    "scikit-learn spectral": (scikit_learn_spectral, "sklearn.manifold"),
    "scikit-learn neighbours": (scikit_learn_neighbors, "sklearn.neighbors"),
    "scikit-learn isomap": (scikit_learn_isomap, "sklearn.manifold"),
    "umap": (umap_embedding, "umap"),
    "tapkee hlle": (tapkee_hessian, "tapkee"),
    "faiss": (faiss_neighbors, "faiss"),
}

_state = {}


def load(contender, file, k, settings=None):
    warnings.simplefilter("ignore")
    function, module = CONTENDERS[contender]
    with np.load(file) as data:
        X, _state["Z"] = data["X"], data["Z"]
    arguments = (X, _state["Z"].shape[1], k)
    function = partial(function, *([import_module(module)] if module else []), **settings or {})
    if contender == "umap":  # Compiles its kernels, also those that it uses from 4,096 rows.
        function(np.random.default_rng(0).random((4200, 3)), 2, 5)
    _state["job"] = partial(function, *arguments)
    _clock_stages()


@cache
def _clock_stages():
    for name, stage in STAGES.items():
        setattr(_core, name, partial(_clocked, getattr(_core, name), stage))


def _clocked(function, stage, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    _state["stages"][stage] += time.perf_counter() - start
    return result


def run():
    """Returns the seconds taken, in all and by stage."""
    _state["result"], _state["stages"] = None, Counter()
    start = time.perf_counter()
    _state["result"] = _state["job"]()
    return time.perf_counter() - start, dict(_state["stages"])


def assess():
    """The process's peak memory so far, and how right the last result was."""
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    found = {"peak_gb": int(peak[1]) * 1024 / 1e9 if peak else np.nan}
    some = slice(None, None, len(_state["Z"]) // 1_000_001 + 1)
    Y, Z = _state["result"][some], _state["Z"][some]
    if Y.dtype.kind == "f":
        found |= {"linear_fit": linear_fit(Y, Z), "mcc": iso.metrics.mcc(Y, Z, "spearman")}
    return found
