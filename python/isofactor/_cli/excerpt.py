"""What the plot and the report are given of samples that stayed in their files."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from .._blocks import Blocks
from .._disentangler import Disentangler
from .._util.types import Ints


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


def cut_down(model: Disentangler, rows: Ints) -> Disentangler:
    """The model, with the results of these rows alone."""
    part = copy(model)
    for name in ("embedding_", "outliers_", "piece_"):
        setattr(part, name, getattr(model, name)[rows])
    return part
