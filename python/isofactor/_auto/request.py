"""What the automatic choice is asked for."""

from dataclasses import dataclass

from .._graph.methods import Method
from .._util.progress import Progress


@dataclass(frozen=True)
class Request:
    d: int
    method: Method | None  # None leaves the choice open, as it does for k.
    k: int | None
    ica: str
    seed: int
    progress: Progress
    n_angles: int | None = None  # How many of the factors were declared to be angles.
    is_linear: bool = False  # Whether the data are known to hold no curved manifold.
