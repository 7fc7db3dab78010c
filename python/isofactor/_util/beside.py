"""What goes along with some rows, wherever a step works on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from .errors import InputError
from .messages import Cell, Setting
from .naming import as_label
from .progress import Progress
from .times import Times
from .types import Ints


@dataclass(frozen=True)
class Batches:
    """Which batch each row belongs to."""

    codes: Ints  # Places in `names`, some of which these rows may not use.
    names: tuple[str, ...]
    parts: tuple["Batches", ...] = ()  # If these are the combinations of several variables.

    @classmethod
    def of(cls, labels: Any, n: int, role: str = "batch") -> "Batches":
        """Labels are told apart as text, so that 3, 3.0 and "3" in a file are one batch."""
        if isinstance(labels, Batches):
            return labels
        array = np.asarray(labels, object if isinstance(labels, list | tuple) else None)
        if array.shape not in ((n,), (n, 1)):
            given = f"{len(array):,} labels" if array.ndim == 1 else f"the shape {array.shape}"
            if array.ndim == 0:
                given = f"{labels!r}. Give the column itself, and leave it out of X"
            raise InputError(
                Setting(role), f" must hold one label for each of the {n:,} rows, not {given}."
            )
        codes, distinct = pd.factorize(array.ravel())
        # The last name serves the code -1, which pandas gives to gaps.
        names, renumbered = np.unique([*map(as_label, distinct), ""], return_inverse=True)
        codes = renumbered[codes] - 1
        if (codes < 0).any():
            cell = Cell(int(np.argmin(codes)), is_first=True)
            raise InputError(Setting(role), " has no label", cell, ". Every row needs one.")
        return cls(codes.astype(np.int32), tuple(names[1:].tolist()))

    @classmethod
    def crossed(cls, variables: Sequence["Batches"]) -> "Batches | None":
        """The combinations that occur."""
        if len(variables) < 2:
            return variables[0] if variables else None
        codes, held = pd.MultiIndex.from_arrays([own.codes for own in variables]).factorize(True)
        names = [[own.names[k] for own, k in zip(variables, row, strict=True)] for row in held]
        return cls(codes.astype(np.int32), tuple(map(", ".join, names)), tuple(variables))

    @property
    def variables(self) -> tuple["Batches", ...]:
        return self.parts or (self,)

    def take(self, rows: Ints | range) -> "Batches":
        chosen = slice(rows.start, rows.stop) if isinstance(rows, range) else rows
        return Batches(self.codes[chosen], self.names, tuple(own.take(rows) for own in self.parts))

    def members(self) -> dict[str, Ints]:
        """The rows of each batch that has any."""
        order, sizes = np.argsort(self.codes, kind="stable"), np.bincount(self.codes)
        groups = np.split(order, np.cumsum(sizes)[:-1])
        return {name: rows for name, rows in zip(self.names, groups, strict=False) if len(rows)}


@dataclass(frozen=True)
class Beside:
    threads: int = 1
    seed: int = 0
    notices: list[str] = field(default_factory=list)  # Gets what a step has to say of the rows.
    batches: Batches | None = None
    times: Times | None = None
    columns: tuple[str, ...] | None = None  # The names of a DataFrame's.
    names: Sequence[str] | None = None  # Those of any input's columns, for notices.
    device: str = "cpu"  # Where a view's network runs.
    progress: Progress = field(default=lambda step: None)

    def take(self, rows: Ints | range) -> "Beside":
        batches, times = (
            self.batches and self.batches.take(rows),
            self.times and self.times.take(rows),
        )
        return replace(self, batches=batches, times=times)

    def silent(self) -> "Beside":
        """For rows that are seen twice, and whose notices are given the other time."""
        return replace(self, notices=[])
