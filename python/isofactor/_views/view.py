"""What a view is, before and after it has seen the training rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields
from inspect import get_annotations
from typing import Any, ClassVar, Protocol

from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .._util.types import Floats

Shape = tuple[int, ...]


class View(Protocol):
    def fit(self, X: SampleMatrix, beside: Beside) -> "FittedView | None":
        """None if these rows leave it nothing to do."""


@dataclass(frozen=True, eq=False)
class FittedView(ABC):
    """It maps each row by itself, so it serves new rows and blocks of rows alike.

    A class with nothing to set is its own `View`, and overrides `fit` if it learns anything.
    """

    name: ClassVar[str]  # In model files.
    description: ClassVar[str]  # A few words for a summary.
    # Loading checks each field against "bool", "int" or "float", or what it is Annotated with:
    # "texts" or an array's dtype, with a letter for each axis, where w is the width of the
    # rows that come in, and a capital may be 0.
    layout: ClassVar[dict[str, str]] = {}
    can_undo: ClassVar[bool] = False
    takes_gaps: ClassVar[bool] = False
    hides: ClassVar[bool] = False  # Whether it makes values up or cuts them off.
    # Whether, as the first view, it gets an array of integers as it is, and not a copy in floats.
    takes_integers: ClassVar[bool] = False
    # Whether its columns are still all the user's features, in units that a person would read.
    is_legible: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        cls.layout = dict(cls.layout)
        for name, kind in get_annotations(cls).items():
            if kind in (bool, int, float):
                cls.layout[name] = kind.__name__
            elif hasattr(kind, "__metadata__"):
                cls.layout[name] = kind.__metadata__[0]

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "FittedView":
        return cls()

    @abstractmethod
    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        """New rows. `X` is left as it is."""

    def describe(self) -> str:
        return self.description

    def readings(self, X: SampleMatrix, beside: Beside) -> Iterator[SampleMatrix]:
        """What `apply` could as well give, if it `hides`. Nothing, if all is known."""
        raise NotImplementedError

    def undo(self, rows: Floats) -> Floats:
        """Flat rows as they came in, if `can_undo`. Some views leave nothing to undo."""
        return rows

    def output_shape(self, shape: Shape) -> Shape:
        return shape

    def is_sound(self, shape: Shape) -> bool:
        """Whether state from a file, which fits the layout, suits samples of this shape."""
        return True

    def state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
