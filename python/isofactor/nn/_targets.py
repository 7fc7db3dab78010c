"""The settings that find the Hessian autoencoder's targets, and how a file records them."""

import re
from typing import Any

from sklearn import config_context
from sklearn.base import BaseEstimator

from .._disentangler import Disentangler
from .._util.checks import is_auto
from .._views.catalogue import listed

_OVERRIDDEN_OR_IMMATERIAL = ("n_components", "random_state", "n_jobs", "device", "verbose")
# Version 0.1.0 wrote these. Its checkpoints still match because others are left out at default.
_ALWAYS_RECORDED = ("method", "n_neighbors", "ica", "pieces", "sample_size")
_LONGEST_DESCRIPTION = 100_000


def check_target_settings(view: Any, disentangler: Any) -> None:
    if not isinstance(disentangler, Disentangler | None):
        raise ValueError(f"disentangler must be a Disentangler or None, not {disentangler!r}.")
    if disentangler is None or is_auto(view) or is_auto(disentangler.view):
        return
    if listed(recorded_view(view)) != listed(recorded_view(disentangler.view)):
        raise ValueError(
            f"view is {view!r}, but the disentangler's view is {disentangler.view!r}. "
            "Give only one of them; a list applies several views in turn."
        )


def finder_settings(disentangler: Disentangler) -> dict[str, Any]:
    chosen = {**disentangler.get_params(deep=False), "view": recorded_view(disentangler.view)}
    defaults = Disentangler().get_params()
    return {
        name: value
        for name, value in chosen.items()
        if name not in _OVERRIDDEN_OR_IMMATERIAL
        and (name in _ALWAYS_RECORDED or value != defaults.get(name))
    }


def recorded_view(view: Any) -> Any:
    """Names as they are. A transformer is only described: the trained networks do not need it."""
    if isinstance(view, list | tuple):
        return [recorded_view(entry) for entry in view]
    if isinstance(view, str):
        return view
    with config_context(print_changed_only=True):
        is_estimator = isinstance(view, BaseEstimator)
        text = BaseEstimator.__repr__(view, _LONGEST_DESCRIPTION) if is_estimator else repr(view)
    # An address would differ in the process that resumes a checkpoint.
    return re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(text.split()))
