"""The batches, times and trials of some rows, from values or from the names of columns."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import pandas as pd

from .beside import Batches
from .errors import InputError
from .messages import Setting
from .naming import no_such
from .recorded import Recorded
from .times import Times, time_column

ROLES = ("batch", "time", "trial")
ROW_ORDER = "rows"  # As the time, unless a column has that name.
_MOST_NAMES = 20


@dataclass(frozen=True)
class Labels:
    """Each role holds a column for every variable that was given."""

    batch: tuple[Any, ...] = ()
    time: tuple[Any, ...] = ()
    trial: tuple[Any, ...] = ()
    names: Mapping[str, list[str]] = field(default_factory=dict)  # Of roles given by name.
    time_format: str | None = None
    like: Times | None = None  # Those of the fit, whose form later rows are likely to have.

    @classmethod
    def of(cls, X: Any, remembered: Any = None, **given: Any) -> "Labels":
        """A role that is not `given` takes the columns that a model has `remembered`, if X has."""
        _refuse_recordings(X)
        table, columns, names = _columns_beside(X), dict[str, Any](), {}
        for role in ROLES:
            own, known = given.get(role), as_names(getattr(remembered, role, None))
            if own is None and table is not None and _are_names(known, table):
                own = known
            if table is not None and _are_names(own, table):
                names[role] = as_names(own)
                columns[role] = tuple(_named(X, table, role, name) for name in names[role])
            elif own is not None:
                columns[role] = tuple(by_index(part, X, role) for part in _variables(own))
        read, fit = (
            getattr(own, "time_format", None) for own in (getattr(X, "_options", None), remembered)
        )
        return cls(**columns, names=names, time_format=read or fit)

    def measurements(self, X: Any) -> Any:
        """A DataFrame without the columns that label its rows. Other input has none among them."""
        named = [name for names in self.names.values() for name in names]
        is_frame = isinstance(X, pd.DataFrame)
        return X.drop(columns=named, errors="ignore") if named and is_frame else X

    def of_rows(self, n: int) -> dict[str, Any]:
        """The fields that a `Beside` and `Blocks` have alike."""
        batches = Batches.crossed([Batches.of(own, n) for own in self.batch])
        if not (self.time or self.trial):
            return {"batches": batches, "times": None}
        parts = self._recordings(n)
        codes = None if parts is None else parts.codes
        times = Times.of(self._time(n, codes), n, codes, self.time_format, self.like)
        return {"batches": batches, "times": times}

    def recorded(self, n: int) -> Recorded | None:
        if (times := self.of_rows(n)["times"]) is None:
            return None
        name, first = " ".join(self.names.get("time", ())), self._time(n, times.recordings)
        return Recorded.of(name, first, self._recordings(n), n, times)

    def _recordings(self, n: int) -> Batches | None:
        batches = [Batches.of(own, n) for own in self.batch]
        return Batches.crossed(batches + [Batches.of(own, n, "trial") for own in self.trial])

    def _time(self, n: int, recordings: Any) -> Any:
        """Several columns, such as a date and a clock, are read as one text."""
        if not self.time:  # The rows of a trial are then taken to be in order.
            return pd.Series(recordings).groupby(recordings).cumcount().to_numpy()
        if len(self.time) == 1:
            return self.time[0]
        first, *rest = (_as_text(time_column(own, n)) for own in self.time)
        return first.str.cat(rest, sep=" ")


def as_names(columns: Any) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns or ())


def by_index(column: Any, X: Any, role: str) -> Any:
    """A Series in the order of X's rows, if both have an index that says which row is which."""
    rows = getattr(getattr(X, "obs", X), "index", getattr(X, "ids", None))
    if not isinstance(column, pd.Series) or not isinstance(rows, pd.Index | list):
        return column
    index, own = pd.Index(rows) if isinstance(rows, list) else rows, column.index
    if own.equals(index):
        return column
    is_found = index.isin(own) if index.nlevels == own.nlevels else np.zeros(len(index), bool)
    if is_found.all() and own.is_unique:
        return column.reindex(index)
    only_count = any(each.equals(pd.RangeIndex(len(each))) for each in (index, own))
    if only_count or (isinstance(rows, list) and not is_found.any()):
        return column
    fault = "repeats a label" if is_found.all() else f"lacks the row {index[~is_found][0]!r} of X"
    advice = "To match the rows by their position, pass its to_numpy()."
    raise InputError(Setting(role), f" is a Series whose index {fault}. {advice}")


def _refuse_recordings(X: Any) -> None:
    """Other libraries take a list of recordings. Here each would become one sample, as an image."""
    if not isinstance(X, list | tuple) or not all(getattr(own, "ndim", 0) == 2 for own in X):
        return
    heights, widths = ({own.shape[axis] for own in X} for axis in (0, 1))
    if len(widths) == 1 and (len(heights) > 1 or max(heights) > max(2 * max(widths), len(X))):
        raise InputError(
            f"X is a list of {len(X):,} tables. If they are recordings, concatenate them and label "
            "their rows with ",
            Setting("trial"),
            ". If each is one sample, such as an image, pass numpy.stack(X).",
        )


def _columns_beside(X: Any) -> Mapping[Any, Any] | None:
    """Those of a DataFrame or an AnnData's ``obs``, with the index; or what `read` set aside."""
    frame = getattr(X, "obs", X)
    if not isinstance(frame, pd.DataFrame):
        return X.aside if hasattr(X, "aside") else None
    levels = {name: frame.index.get_level_values(k) for k, name in enumerate(frame.index.names)}
    return ChainMap(cast(Any, frame), {name: own for name, own in levels.items() if name})


def _are_names(given: Any, table: Mapping[Any, Any]) -> bool:
    """A list of text may also be a label for each row, but those repeat or name no column."""
    if not isinstance(given, list | tuple) or not all(isinstance(own, str) for own in given):
        return isinstance(given, str)
    are_few = len(set(given)) == len(given) <= _MOST_NAMES
    return are_few and any(own in table or own == ROW_ORDER for own in given)


def _named(X: Any, table: Mapping[Any, Any], role: str, name: str) -> Any:
    if name in table:
        return table[name]
    if (role, name) == ("time", ROW_ORDER):
        return np.arange(len(getattr(X, "ids", X)))
    if name in (getattr(X, "feature_names", None) or ()):
        raise InputError(f'"{name}" is among the values. Read with ', Setting("aside", name), ".")
    raise no_such("column", name, list(map(str, table)))


def _variables(given: Any) -> list[Any]:
    if isinstance(given, pd.DataFrame):
        return [column for _, column in given.items()]
    are_columns = isinstance(given, list | tuple) and given
    if are_columns and all(np.ndim(own) == 1 and len(own) > len(given) for own in given):
        return list(given)
    return [given]


def _as_text(column: Any) -> Any:
    is_whole = column.dtype.kind == "f" and (column % 1 == 0).all()
    text = (column.astype("int64") if is_whole else column).astype(str)
    return text.str.removeprefix("0 days ") if column.dtype.kind == "m" else text
