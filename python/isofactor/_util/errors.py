"""Errors that carry what they are about as fields."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from .messages import Cell, Message, Part, Setting
from .types import Ints


class InputError(ValueError):
    """A fault in the data or the settings. Its `row`, `column` and `setting` may each be None.

    Examples
    --------
    >>> import isofactor as iso
    >>> try:
    ...     iso.knn_graph([[0, 1], [2, float("inf")]], 1)
    ... except iso.InputError as error:
    ...     error.row, error.column
    (1, 1)
    """

    # Whoever finds the fault words it. Callers that know more fill in these, or `cell`.
    source: Path | None = None
    sample: tuple[int, int] | None = None  # It was found in this many of that many rows.

    def __init__(self, *parts: Part) -> None:
        self.parts = Message(*parts).parts
        self.cell = next((part for part in self.parts if isinstance(part, Cell)), None)

    @classmethod
    def of(cls, error: ValueError) -> "InputError":
        return error if isinstance(error, InputError) else cls(str(error))

    @property
    def row(self) -> int | None:
        return None if self.cell is None else self.cell.row

    @property
    def column(self) -> int | None:
        return None if self.cell is None else self.cell.column

    @property
    def setting(self) -> str | None:
        return next((part.name for part in self.parts if isinstance(part, Setting)), None)

    @property
    def message(self) -> Message:
        parts = [self.cell if isinstance(p, Cell) and self.cell else p for p in self.parts]
        if self.source is not None:
            parts.insert(0, f"{self.source}: ")
        if self.sample is not None:
            found = " (This was found in a sample of {:,} of the {:,} rows, which "
            parts += [found.format(*self.sample), Setting("sample_size"), " sets.)"]
        return Message(*parts)

    @property
    def args(self) -> tuple[str]:  # type: ignore[override]
        return (str(self),)

    def __str__(self) -> str:
        return str(self.message)

    def __repr__(self) -> str:
        return f"InputError({str(self)!r})"

    def __reduce__(self) -> Any:
        return InputError, self.parts, vars(self)


class DeviceError(RuntimeError):
    """The device that was asked for cannot be used."""

    def __init__(self, *parts: Part) -> None:
        self.message = Message(*parts)
        super().__init__(self.message)


def message_of(error: Exception) -> str:
    return error.message if isinstance(error, InputError | DeviceError) else str(error)


@contextmanager
def among_rows(rows: Sequence[int] | Ints | None) -> Iterator[None]:
    """The work inside sees these rows of the input, or rows whose numbers are not known."""
    try:
        yield
    except InputError as error:
        if error.cell is not None and rows is None:
            error.cell = replace(error.cell, in_block=True)
        elif error.cell is not None and rows is not None:
            error.cell = replace(error.cell, row=int(rows[error.cell.row]))
        raise


@contextmanager
def within(**fields: Any) -> Iterator[None]:
    """Gives the `source` or the `sample` to any fault in the input that is found inside."""
    try:
        yield
    except InputError as error:
        vars(error).update(fields)
        raise
    except ValueError as error:
        located = InputError.of(error)
        vars(located).update(fields)
        raise located from error
