"""What a worker does with one block of rows."""

import pickle
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

from .._util.runtime import serial_blas
from .._util.types import Ints

# Turns rows into other rows, one for one, and may add to a list of notices.
Step: TypeAlias = Callable[[Any, list[str]], Any]
Rows: TypeAlias = range | Ints


@dataclass(frozen=True)
class Part:
    """Some or all rows of one block."""

    rows: Rows | None  # Their numbers in the whole input, if those are known.
    read: Step  # It is given the values of the keys.
    keys: Any = None  # Dask's, in nested lists.


@dataclass(frozen=True)
class Work:
    """What is done with every part. It can hold a model, so a worker is sent it only once."""

    steps: tuple[Step, ...]
    finish: Callable[[Any], Any]

    def __reduce__(self) -> Any:
        # As plain bytes: arrays that Dask sends by themselves can arrive unaligned.
        return _unpack, (pickle.dumps((self.steps, self.finish)),)

    def itself(self) -> "Work":
        """A task, since Dask runs those again for a lost worker; scattered data are gone."""
        return self


def _unpack(packed: bytes) -> Work:
    return Work(*pickle.loads(packed))


@dataclass(frozen=True)
class Outcome:
    value: Any
    notices: list[str]
    fault: str | None = None


def perform(rows: Rows | None, read: Step, work: Work, chunks: Any) -> Outcome:
    """A fault is returned and not raised, so that the caller can name the first of several."""
    notices: list[str] = []
    try:
        values = read(chunks, notices)
        with serial_blas(), renumbered(rows):
            for step in work.steps:
                values = step(values, notices)
            return Outcome(work.finish(values), notices)
    except ValueError as error:
        return Outcome(None, notices, str(error))


@contextmanager
def renumbered(rows: Rows | None) -> Iterator[None]:
    """Makes an error that names a cell among these rows name it in the whole input."""

    def in_whole(match: re.Match[str]) -> str:
        return f"{match[0]} of its block" if rows is None else f"row {rows[int(match[1])]}"

    try:
        yield
    except ValueError as error:
        raise ValueError(re.sub(r"\brow (\d+)(?=, column \d)", in_whole, str(error))) from None
