"""What an open image file or film offers, whichever library decodes it."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from .pixels import Pixels


class Frames(Protocol):
    """All but `times` is known before the frames are read. A still image has one frame."""

    count: int
    channels: int
    pixel_type: str
    remarks: set[str]
    """What was assumed or changed, as clauses without a full stop. Reading adds to them."""
    times: list[float]
    """Once read, the second at which each frame of the file is shown; empty if it has no clock."""

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height of an upright frame."""

    def read(self, numbers: Sequence[int], size: tuple[int, int] | None) -> Iterator[Pixels]:
        """These frames, whose numbers rise; upright, and at this width and height."""
