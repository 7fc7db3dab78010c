"""Sentences that keep the settings and cells that they name apart from their words.

The command line can then spell a setting as its flag, and a caller who knows where a block of rows
lies can number a cell in the whole input, with no search through text that may quote the user.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias


@dataclass(frozen=True)
class Setting:
    """An argument or attribute by its Python name, perhaps with a value to give it."""

    name: str
    value: str | int | None = None

    def __str__(self) -> str:
        if self.value is None:
            return self.name
        quote = '"' * isinstance(self.value, str)
        return f"{self.name}={quote}{self.value}{quote}"


@dataclass(frozen=True)
class Cell:
    """A place in the input, or a whole row."""

    row: int
    column: int | None = None
    is_first: bool = False  # No earlier cell has the fault.
    in_block: bool = False  # The row is counted in a block whose place is not known.
    line: int | None = None  # The row's, in a text file.

    def __str__(self) -> str:
        if self.line is not None:
            return f"{', first' * self.is_first} on line {self.line}"
        row = f"row {self.row}" + " of its block" * self.in_block
        column = "" if self.column is None else f", column {self.column}"
        return f"{', first' * self.is_first} at {row}{column} (counted from 0)"


Part: TypeAlias = str | Setting | Cell


class Message(str):
    """Its text is that of its parts, as Python spells them."""

    parts: tuple[Part, ...]

    def __new__(cls, *parts: Part) -> "Message":
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(inner for part in parts for inner in parts_of(part))
        return message

    def __reduce__(self) -> Any:
        return Message, self.parts


def parts_of(text: Part) -> tuple[Part, ...]:
    return text.parts if isinstance(text, Message) else (text,)
