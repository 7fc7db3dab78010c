"""When some rows were taken, with what a plot needs to show it as the user wrote it."""

from dataclasses import dataclass
from typing import Any

from .beside import Batches
from .times import Times, time_column


@dataclass(frozen=True)
class Recorded:
    name: str
    times: Times
    first: str  # The first row's time as text, which shows its zone and its form.
    batches: Batches | None = None  # The recordings: each trial of each batch.

    @classmethod
    def of(
        cls, name: str | None, time: Any, batch: Any, n: int, times: Times | None = None
    ) -> "Recorded":
        """`times` is `time` if it has been read already."""
        column = time_column(time, n)
        batches = None if batch is None else Batches.of(batch, n)
        own = getattr(time, "name", None)
        return cls(name or str(own or "time"), times or Times.of(time, n), str(column[0]), batches)
