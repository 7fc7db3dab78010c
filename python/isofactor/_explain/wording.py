"""Plain words that the command's summary and the report share."""

from .._disentangler import Disentangler
from .._graph import methods

METHODS = {
    **{name: method.title for name, method in methods.METHODS.items()},
    "pca": "Principal components",
    "tour": "Closed tour",
    "ica": "Linear ICA",
    "subspaces": "Independent subspaces",
    "peeling": "Peeling of weak factors",
    "slow": "Slow features",
}


def method_name(model: Disentangler) -> str:
    name, k = METHODS.get(model.method_, model.method_), model.n_neighbors_
    return name if k is None else f"{name}, {k:,} neighbours"


def confidences(model: Disentangler) -> list[str]:
    """Rounded down, so that none seems to reach a verdict that it missed. Old models have none."""
    known = [f"confidence {int(100 * c) / 100:.2f}" for c in model.diagnostics_.confidence or ()]
    return known or [""] * model.n_components_
