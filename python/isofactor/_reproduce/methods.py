"""The methods that are compared."""

from typing import Any

from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from .. import nn
from .._disentangler import Disentangler
from .._graph.methods import METHODS
from .settings import LONG_RUNS, SHARPNESS_MULTIPLE, Manifold, Setting

_EIGENMAPS = {"HLLE+FastICA": "hlle", "LEM+FastICA": "lem"}
_AUTHORS_KL_WEIGHT = 1200
# The heaviest weight tried that still reconstructs every trial manifold: see docs/experiments.md.
_BETA = 4


def make_model(method: str, setting: Setting, manifold: Manifold, seed: int, **where: Any) -> Any:
    """`where` holds the arguments that say where and how loudly a model runs."""
    d = len(manifold.factor_names)
    if method == "PCA":
        flatten = FunctionTransformer(lambda X: X.reshape(len(X), -1))
        return make_pipeline(flatten, PCA(d, random_state=seed))
    automatic = Disentangler(d, n_jobs=where.pop("n_jobs", None), random_state=seed)
    if method in _EIGENMAPS:
        # A Hessian of four factors has more entries than the paper's 12 neighbours can fit.
        k = max(setting.n_neighbors, METHODS[_EIGENMAPS[method]].fewest_neighbors(d))
        return automatic.set_params(method=_EIGENMAPS[method], n_neighbors=k, ica="fastica")
    if manifold.periodic is not None and manifold.periodic.any():
        automatic.set_params(periodic=int(manifold.periodic.sum()))
    if method == "automatic":
        return automatic
    network = {
        "AE": nn.Autoencoder(),
        "IRMAE": nn.IRMAE(),
        "VAE": nn.VAE(),
        "beta-VAE": nn.VAE(kl_weight=_BETA),
        "VAE heavy KL": nn.VAE(kl_weight=_AUTHORS_KL_WEIGHT),
        "HAE": nn.HessianAutoencoder(disentangler=automatic, head_start=setting.head_start),
    }[LONG_RUNS.get(method, method)]
    return network.set_params(
        n_components=d,
        epochs=setting.epochs * (SHARPNESS_MULTIPLE if method in LONG_RUNS else 1),
        network="small" if manifold.is_table else setting.network,
        random_state=seed,
        **where,
    )
