"""Plain words for the model's terms, in the command's summary and in the report."""

from .._graph import methods
from .._model import FactorModel
from .._verdict.diagnostics import rounded_down

METHODS = {
    **{name: method.title for name, method in methods.METHODS.items()},
    "pca": "Principal components",
    "tour": "Shortest closed path through the samples",
    "ica": "Linear ICA",
    "subspaces": "Independent subspaces",
    "peeling": "Peeling of weak factors",
    "slow": "Slow features",
}

CONFIDENCE = "Confidence is a factor's expected correlation with the real cause that it follows."
VERDICTS = {
    "trusted": "The data bear out every factor.",
    "doubtful": "Compare a doubtful factor with what you know of the samples before you rely on "
    "it, and draw no conclusions from a failed one.",
    "failed": "These factors do not describe the data. Draw no conclusions from them.",
}

VARIANTS = {
    "isometric": "adjusted to keep the distances between neighbours",
    "straightened": "with the slow bends of a thin sheet taken out",
    "coupled": "adjusted so that all combinations of the factors are equally common",
    "unturned": "left on its own axes, and not turned by ICA",
    "pruned": "without the short cuts between folds",
    "narrow": "with few neighbours, and bridges across any gaps",
    "half-whitened": "with more weight on the weaker principal components",
    "peeled": "each factor was found in what the earlier ones leave",
    "loops": "with angles that follow loops in the data",
    "ring": "with an angle round a ring of samples",
    "polar": "with an angle and its radius as two factors",
    "closed": "a factor's two ends were joined, to make the angle that was asked for",
    "cut open": "the other factors were found with the loops cut",
    "steps": "by how the samples change in time",
    "did not converge": "dropped, because the calculation found no answer",
}


def method_name(model: FactorModel) -> str:
    name, k = METHODS.get(model.method_, model.method_), model.n_neighbors_
    return name if k is None else f"{name}, {k:,} neighbours"


def confidences(model: FactorModel) -> list[str]:
    """Old models have none."""
    known = [f"confidence {rounded_down(own)}" for own in model.diagnostics_.confidence or ()]
    return known or [""] * model.n_components_
