"""What a worker does with one block of rows."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from .._util.beside import Batches, Beside
from .._util.blas import serial_blas
from .._util.errors import InputError, among_rows
from .._util.types import Ints

# Gives a block's rows from the values of its Dask keys, and may add to a list of notices.
Read: TypeAlias = Callable[[Any, list[str]], Any]
# Turns rows into other rows, one for one; the last step, into any result.
Step: TypeAlias = Callable[[Any, Beside], Any]
Rows: TypeAlias = range | Ints


@dataclass(frozen=True)
class Part:
    """Some or all rows of one block."""

    rows: Rows | None  # Their numbers in the whole input, if those are known.
    read: Read
    keys: Any = None  # Dask's, in nested lists.
    batches: Batches | None = None


@dataclass(frozen=True)
class Work:
    """What is done with every part. It can hold a model, so a worker is sent it only once."""

    steps: tuple[Step, ...]

    def __reduce__(self) -> Any:
        # As plain bytes: arrays that Dask sends by themselves can arrive unaligned.
        import cloudpickle  # It comes with Dask, and takes a user's lambda in a view.

        return _unpack, (cloudpickle.dumps(self.steps),)

    def itself(self) -> "Work":
        """A task, since Dask runs those again for a lost worker; scattered data are gone."""
        return self


def _unpack(packed: bytes) -> Work:
    return Work(pickle.loads(packed))


@dataclass(frozen=True)
class Outcome:
    value: Any
    notices: list[str]
    fault: InputError | None = None

    def sound(self) -> "Outcome":
        if self.fault is not None:
            raise self.fault
        return self


def perform(part: Part, work: Work, chunks: Any) -> Outcome:
    """A fault is returned and not raised, so that the caller can name the first of several."""
    beside = Beside(batches=part.batches)
    try:
        values = part.read(chunks, beside.notices)
        with serial_blas(), among_rows(part.rows):
            for step in work.steps:
                values = step(values, beside)
        return Outcome(values, beside.notices)
    except ValueError as error:
        return Outcome(None, beside.notices, InputError.of(error))
