"""When some rows were taken, with what a plot needs to show it as the user wrote it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .beside import Batches
from .times import Times


@dataclass(frozen=True)
class Recorded:
    name: str
    times: Times
    first: str  # The first row's time as text, which shows its zone and its form.
    batches: Batches | None = None

    @classmethod
    def of(cls, name: str | None, time: Any, batch: Any, n: int) -> "Recorded":
        import pandas as pd

        times, head = Times.of(time, n), getattr(time, "iloc", time)[:1]
        first = pd.Series(head if isinstance(head, pd.Series | pd.Index) else np.ravel(head)).iloc[
            0
        ]
        own = time.name if isinstance(time, pd.Series | pd.Index) else None
        batches = None if batch is None else Batches.of(batch, n)
        return cls(name or str(own or "time"), times, str(first), batches)
