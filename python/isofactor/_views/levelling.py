"""The views that end a chain when the rows come in batches."""

from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .batches import Levels
from .components import LeadingComponents
from .view import View

# A shift fills a sparse matrix, so a wider one is cut to this many principal components first.
_WIDEST_MADE_DENSE = 100


def levelling(X: SampleMatrix, beside: Beside) -> tuple[View, ...]:
    if beside.batches is None:
        return ()
    is_cut = X.is_sparse and X.width > _WIDEST_MADE_DENSE
    return (LeadingComponents(_WIDEST_MADE_DENSE), Levels) if is_cut else (Levels,)
