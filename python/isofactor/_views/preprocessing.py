"""The views behind the preprocessing flags of the command and the arguments of `fit_anndata`."""

from .components import LeadingComponents
from .counts import Log1p, LogCounts
from .scaling import UnitVariance
from .variable_features import MostVariable
from .view import View

COUNT_PCS = 30


def preprocessing(
    *,
    counts: bool = False,
    log: bool = False,
    standardize: bool = False,
    n_genes: int | None = None,
    n_pcs: int | None = None,
    seed: int | None = None,
) -> tuple[View, ...]:
    """In their fixed order. A sparse matrix stays sparse until the principal components."""
    views: list[View] = [LogCounts] if counts else [Log1p] if log else []
    if n_genes is not None:
        views.append(MostVariable(n_genes))
    if standardize:
        views.append(UnitVariance)
    if counts or n_pcs is not None:
        views.append(LeadingComponents(COUNT_PCS if n_pcs is None else n_pcs, seed))
    return tuple(views)
