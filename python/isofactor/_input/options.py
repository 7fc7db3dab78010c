"""The user's choices about how to read an input."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from .._util.errors import InputError
from .._util.labels import ROLES, ROW_ORDER, as_names
from .._util.messages import Setting
from .._util.naming import no_such

NO_COLUMN = "none"
"""Among the columns aside, it says that none is to be set aside for its values alone."""
SPACES = " "
"""The delimiter of a table whose cells are parted by any run of spaces and tabs."""
TEXT_OPTIONS = ("encoding", "delimiter", "decimal", "header")
NOT_FOR_IMAGES = ("key", "id_column", "aside", "transpose", "na_value", "columns")
_DELIMITERS = {"tab": "\t", r"\t": "\t", "space": SPACES, r"\s+": SPACES}
_DELIMITERS |= {"comma": ",", "semicolon": ";"}
_MARK = 'one mark, such as ";", or "tab" or "space"'
_SIZE = "a number of pixels or (width, height)"
_NO_COLUMNS = (("time", ROW_ORDER), ("aside", NO_COLUMN))


@dataclass(frozen=True)
class ReadOptions:
    key: str | None = None
    id_column: str | None = None
    aside: Sequence[str] = ()
    transpose: bool = False
    resize: int | Sequence[int] | None = None
    """The longer side, or the width and the height."""
    batch: str | Sequence[str] | None = None
    time: str | Sequence[str] | None = None
    """Columns, or "rows" for the order of the rows, unless a column has that name."""
    trial: str | Sequence[str] | None = None
    time_format: str | None = None
    columns: str | None = None
    """The first and the last column of measurements, as "400:700"."""
    allows_gaps: bool = False
    na_value: Sequence[str] = ()
    """Codes that stand for a gap."""
    features: Sequence[str] | None = None
    """A model's columns. They settle what the table reader would otherwise have to judge."""
    most_channels: int = 4
    """Of an image that is given alone. With more it is a stack, unless a model has as many."""
    remembered: frozenset[str] = frozenset()
    """The options that come from a model. They lapse where the new input has no use for them."""
    in_blocks: bool = False
    """Leave the values in the file, for a cluster's workers to read."""
    every: int | None = None
    """Of a film's frames, read the first and then one in this many."""
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | int | None = None
    """Whether a table names its columns, or the line on which it does, counted from 1."""
    known: Sequence[str] = ()
    """Those of the columns aside that are there only because they hold known values."""

    def checked(self) -> "ReadOptions":
        """With each value in the one spelling that readers and model files use."""
        encoding, mark = self.encoding, _DELIMITERS.get(str(self.delimiter), self.delimiter)
        try:
            encoding = encoding and codecs.lookup(encoding).name.removesuffix("-sig")
        except (LookupError, TypeError, ValueError):
            encoding = None
        is_mark = isinstance(mark, str) and len(mark) == 1 and mark.isascii() and not mark.isalnum()
        is_line = isinstance(self.header, bool) or _is_count(self.header)
        sides = self.resize if isinstance(self.resize, Sequence) else [self.resize] * 2
        for name, is_right, wanted in (
            ("encoding", encoding, "a name such as utf-8 or cp1250"),
            ("delimiter", is_mark and str(mark) not in '"#.+-\r\n\0', _MARK),
            ("decimal", self.decimal in (".", ","), '"." or ","'),
            ("header", is_line, "True, False or the header's line, counted from 1"),
            ("resize", len(sides) == 2 and all(map(_is_count, sides)), _SIZE),
            ("every", _is_count(self.every), "a whole number from 1 up"),
        ):
            if not is_right and (given := getattr(self, name)) is not None:
                raise InputError(Setting(name), f" must be {wanted}, not {given!r}.")
        header, resize = (np.asarray(own).tolist() for own in (self.header, self.resize))
        return replace(self, encoding=encoding, delimiter=mark, header=header, resize=resize)

    def stated(self, name: str) -> Any:
        """The option, unless it only comes from a model."""
        return None if name in self.remembered else getattr(self, name)

    @property
    def described(self) -> list[str]:
        """The columns that describe the samples and are no measurements."""
        return [name for role in ("aside", *ROLES) for name in as_names(getattr(self, role))]

    @property
    def keeps_unnamed(self) -> bool:
        """Whether all columns that are not fitted go aside, since the user has chosen none."""
        return set(self.aside) <= {NO_COLUMN, *self.known}

    @property
    def labels(self) -> list[str]:
        """The columns that name batches or trials."""
        return [*as_names(self.batch), *as_names(self.trial)]

    def span(self, names: Sequence[str]) -> range | None:
        """The places of `columns` among these."""
        if self.columns is None:
            return None
        if not any(names):
            raise InputError(Setting("columns"), " needs columns that have names.")
        places = {re.sub(r"\.0+$", "", name): j for j, name in enumerate(names)}
        places |= {name: j for j, name in enumerate(names)}
        # A name may hold a colon itself.
        cuts = [k for k, mark in enumerate(self.columns) if mark == ":"]
        if not cuts:
            raise InputError(Setting("columns"), f" must be FIRST:LAST, not {self.columns!r}.")
        pairs = [(self.columns[:k] or names[0], self.columns[k + 1 :] or names[-1]) for k in cuts]
        ends = max(pairs, key=lambda pair: sum(name in places for name in pair))
        for name in (name for name in ends if name not in places):
            raise no_such("column", name, names)
        first, last = sorted(places[name] for name in ends)
        return range(first, last + 1)

    def refuse(self, kind: str, *names: str) -> None:
        """Stop if the user gave one of these options, which mean nothing for this kind of input."""
        for name in names:
            if self.stated(name) or (name == "header" and self.stated(name) is False):
                option = Setting(name) if name in TEXT_OPTIONS else f"--{name.replace('_', '-')}"
                raise InputError(option, f" does not apply to {kind}.")

    def named_columns(self, available: Sequence[str], noun: str = "column") -> list[str]:
        """The ID column and those to keep aside, after checking that they exist."""
        roles = ("id_column", "aside", *ROLES)
        named = [(role, name) for role in roles for name in as_names(getattr(self, role))]
        for option, name in named:
            is_needed = option not in self.remembered and (option, name) not in _NO_COLUMNS
            if name not in available and is_needed:
                raise no_such(noun, name, available)
        return list(dict.fromkeys(name for _, name in named if name and name in available))


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0
