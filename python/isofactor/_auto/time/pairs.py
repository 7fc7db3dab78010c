"""Some fitted rows, each with the rows that come so many places before and after it."""

from dataclasses import dataclass

import numpy as np

from ..._util.subsets import random_subset
from ..._util.timeline import Timeline
from ..._util.types import Floats, Ints
from .. import settings


@dataclass(frozen=True)
class Pairs:
    ids: Ints
    others: Ints  # Two for each. At the end of a run the one that exists stands twice.
    spans: Floats  # The time to each of them, in usual steps.

    @classmethod
    def of(cls, line: Timeline, fitted: Ints, apart: int, seed: int) -> "Pairs":
        """The rows are in the order of time, so that the order of the input does not matter."""
        places = np.sort(line.places[fitted])
        places = np.sort(places[random_subset(len(places), settings.TIMED_ROWS, seed)])
        others = np.column_stack([line.moved(places, count) for count in (-apart, apart)])
        others = np.where(others < 0, others[:, ::-1], others)
        places, others = places[others[:, 0] >= 0], others[others[:, 0] >= 0]
        spans = np.abs(line.times[others] - line.times[places, None]) / line.step
        return cls(line.rows[places].astype(np.int32), line.rows[others].astype(np.int32), spans)

    def __len__(self) -> int:
        return len(self.ids)

    def steps(self, differences: Floats) -> Floats:
        """From differences to the others, by pair, side and column: as if all spans were equal."""
        return differences / np.sqrt(self.spans)[..., None]
