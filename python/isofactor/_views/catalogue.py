"""Every view, by the names under which users and model files know it."""

from dataclasses import dataclass, replace
from typing import Any

from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .._util.checks import is_auto
from .._util.errors import InputError
from .._util.messages import Setting
from .angles import Angles, WrappingAngles, has_wrapping_angles
from .batches import Levels
from .chain import ViewChain
from .components import Scores
from .counts import Log1p, LogCounts
from .gaps import Fill
from .images import Edges, Outlined, PatchFeatures, Thumbnails, Transport, pretrained
from .points import PointDistances
from .powers import Logarithm, SquareRoot
from .precomputed import ClassicalScaling
from .preprocessing import STEPS, counted_step
from .quantiles import Quantiles
from .row_norms import Correlation, Cosine, Hellinger
from .scaling import UnitVariance
from .spectrum import Derivative, LogSpectrum
from .time import Lagged, Smoothed
from .transformer import FittedTransformer, Transformer
from .variable_features import Selection
from .view import FittedView, View

NAMED: dict[str, tuple[View, ...]] = {
    "raw": (),
    "standardize": (UnitVariance,),
    "rank": (Quantiles,),
    "log": (Logarithm,),
    "sqrt": (SquareRoot,),
    "cosine": (Cosine,),
    "correlation": (Correlation,),
    "hellinger": (Hellinger,),
    **STEPS,
    "angles": (Angles,),
    "spectrum": (LogSpectrum,),
    "derivative": (Derivative,),
    "points": (PointDistances,),
    "precomputed": (ClassicalScaling,),
    "transport": (Transport,),
    "edges": (Edges,),
    "outlined": (Outlined,),
    "dinov2": pretrained("dinov2", "facebook/dinov2-small"),
}
_HUB = "hub:"


@dataclass(frozen=True)
class _Unnamed:
    """A view that was chosen for the user. It warns of rows that it would otherwise refuse."""

    view: Any

    def fit(self, X: SampleMatrix, beside: Beside) -> FittedView:
        fitted = self.view.fit(X, beside)
        return replace(fitted, is_named=False) if "is_named" in fitted.layout else fitted


# What "auto" can choose besides "raw".
ALTERNATIVES: dict[str, View] = {
    view.name: _Unnamed(view)
    for view in (Quantiles, Logarithm, SquareRoot, Cosine, Correlation, Hellinger, Transport)
} | {"standardize": _Unnamed(UnitVariance), "angles": WrappingAngles}
ALTERNATIVES |= {Edges.name: Edges, Outlined.name: Outlined}
_STORABLE: tuple[type[FittedView], ...] = (
    *(Fill, Lagged, Levels, Log1p, LogCounts, Scores, Selection, Smoothed, UnitVariance),
    *(Quantiles, Logarithm, SquareRoot, Cosine, Correlation, Hellinger, Derivative),
    *(Angles, LogSpectrum, PointDistances, ClassicalScaling),
    *(Transport, Edges, Outlined, Thumbnails, PatchFeatures),
)
STORABLE = {view.name: view for view in _STORABLE}
# "auto" makes no more sparse entries dense than this.
_MOST_MADE_DENSE = 1_000_000


def applies(name: str, X: SampleMatrix, narrowest_normalised: int) -> bool:
    """Whether "auto" may choose this view for these rows."""
    if name in ("cosine", "correlation", "hellinger") and X.width < narrowest_normalised:
        return False
    if name == "angles":
        return has_wrapping_angles(X)
    if name in ("log", "sqrt", "hellinger"):
        return bool(X.values.min() >= 0)
    return not (name == "correlation" and X.is_sparse and len(X) * X.width > _MOST_MADE_DENSE)


def names_a_network(entry: Any) -> bool:
    return isinstance(entry, str) and entry.startswith(_HUB) and entry != _HUB


def listed(view: Any) -> list[Any]:
    return list(view) if isinstance(view, list | tuple) else [view]


def is_plain(view: Any) -> bool:
    """Whether the user's setting says nothing of what the values are."""
    return all(entry in ("auto", "raw") for entry in listed(view))


def view_name(view: Any) -> str:
    names = [entry if isinstance(entry, str) else type(entry).__name__ for entry in listed(view)]
    return ", ".join(names) or "raw"


def requested_views(view: Any) -> tuple[tuple[View, ...], bool]:
    """The views that the user's setting names, and whether it ends in "auto"."""
    entries = listed(view)
    ends_in_auto = bool(entries) and is_auto(entries[-1])
    named = entries[: len(entries) - ends_in_auto]
    return tuple(each for entry in named for each in _views_of(entry)), ends_in_auto


def resolved(view: Any, chain: ViewChain, winner: str) -> Any:
    """The user's setting, with the winner for "auto" and each transformer as it was fitted."""
    fitted = (each.transformer for each in chain.views if isinstance(each, FittedTransformer))
    entries = [
        winner if is_auto(entry) else entry if isinstance(entry, str) else next(fitted)
        for entry in listed(view)
    ]
    return entries if isinstance(view, list | tuple) else entries[0]


def _views_of(entry: Any) -> tuple[View, ...]:
    if is_auto(entry):
        raise InputError('"auto" can only be the last entry of ', Setting("view"), ".")
    if isinstance(entry, str) and entry in NAMED:
        return NAMED[entry]
    if step := counted_step(entry):
        return (step,)
    if names_a_network(entry):
        return pretrained(entry, entry.removeprefix(_HUB))
    if hasattr(entry, "fit") and hasattr(entry, "transform") and not isinstance(entry, type):
        return (Transformer(entry),)
    names = ", ".join(f'"{name}"' for name in ("auto", *NAMED, "genes:N", "pcs:N", f"{_HUB}NAME"))
    raise InputError(
        Setting("view"),
        f" must be one of {names}, a scikit-learn transformer (an object with fit and transform), "
        f"or a list of these, not {entry!r}.",
    )
