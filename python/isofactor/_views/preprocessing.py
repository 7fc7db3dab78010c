"""The views that the command's flags and the arguments of `fit_anndata` are short for."""

from collections.abc import Callable
from typing import Any

from .components import LeadingComponents
from .counts import Log1p, LogCounts
from .variable_features import MostVariable
from .view import View

COUNT_PCS = 30
STEPS: dict[str, tuple[View, ...]] = {
    "counts": (LogCounts, LeadingComponents(COUNT_PCS)),
    "log-counts": (LogCounts,),
    "log1p": (Log1p,),
}
_COUNTED: dict[str, Callable[[int], View]] = {"genes": MostVariable, "pcs": LeadingComponents}


def counted_step(entry: Any) -> View | None:
    """The view of a name such as "pcs:30". It checks the count itself."""
    name, _, count = entry.partition(":") if isinstance(entry, str) else ("", "", "")
    number: Any = int(count) if count.isdecimal() else count
    return _COUNTED[name](number) if name in _COUNTED else None


def after_steps(
    views: list[Any],
    *,
    counts: bool = False,
    log: bool = False,
    standardize: bool = False,
    n_genes: int | None = None,
    n_pcs: int | None = None,
) -> Any:
    """The setting `view`. In this order, a sparse matrix stays sparse until the components."""
    names = ["log-counts"] if counts else ["log1p"] if log else []
    names += [f"genes:{n_genes}"] * (n_genes is not None) + ["standardize"] * standardize
    if counts or n_pcs is not None:
        names.append(f"pcs:{COUNT_PCS if n_pcs is None else n_pcs}")
    names = ["counts"] if names == ["log-counts", f"pcs:{COUNT_PCS}"] else names
    entries = [*names, *views] or ["auto"]
    return entries[0] if len(entries) == 1 else entries
