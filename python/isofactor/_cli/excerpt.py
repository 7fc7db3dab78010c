"""What the plot is given of samples that stayed in their files."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._blocks import Blocks


class RowsOnDemand:
    """Stands for an array of which only a few rows are looked at, one at a time."""

    def __init__(self, blocks: Blocks) -> None:
        self.shape, self.ndim = blocks.shape, blocks.ndim
        self._blocks = replace(blocks, verbose=False)
        self._seen: dict[int, Any] = {}

    def __getitem__(self, row: int) -> Any:
        if row not in self._seen:
            self._seen[row] = self._blocks.take(np.array([row]))[0]
        return self._seen[row]


def on_demand(X: Any) -> Any:
    return RowsOnDemand(X) if isinstance(X, Blocks) else X
