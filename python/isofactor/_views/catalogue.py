"""Every view, by the names under which users and model files know it."""

from .components import Scores
from .counts import Log1p, LogCounts
from .scaling import UnitVariance
from .variable_features import Selection
from .view import FittedView

_STORABLE: tuple[type[FittedView], ...] = (Log1p, LogCounts, Selection, UnitVariance, Scores)
STORABLE = {view.name: view for view in _STORABLE}
