"""What a report is made from."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._disentangler import Disentangler
from .._explain.rows import Described
from .._input.options import ReadOptions
from .._input.samples import GuessedIds, RowNumbers
from .._util.labels import as_names
from ..plot._traces import TimeAxis

_is_code = re.compile(r"[^@]*\d[^@ ]*").fullmatch
_IDS_LEFT_OUT = (
    "The IDs may be personal, so this page names the rows by their numbers, counted from 0. "
    "To show the IDs, name their column with {}."
)


@dataclass(frozen=True)
class ReportData:
    """A fitted model, with what is known about the rows whose factors it holds.

    Attributes
    ----------
    model : Disentangler
    ids : sequence of str
    samples : array or sparse matrix of shape (n, p), or images of shape (n, H, W[, C])
        What the factors are explained with. The model may have seen a reduction of it.
    feature_names : sequence of str or None
    aside : mapping of str to 1-D array
        Numbers or categories that the fit did not see. Values may be missing.
    unasked : collection of str
        Those of them that the user did not name. Their text is shown only where it repeats.
    settings : mapping of str to str
    notices : sequence of str
    title : str
    time_axis : TimeAxis or None
        When each row was taken, and in which recording.
    n_given : int or None
        The number of all rows, if everything above has been cut down to a random part of them.
    whole : Disentangler or None
        The model of all those rows, if they are the fit's.
    spells_flags : bool
        Whether settings are named as the command's flags, or as in Python.
    """

    model: Disentangler
    ids: Sequence[str]
    samples: Any
    feature_names: Sequence[str] | None = None
    aside: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)
    notices: Sequence[str] = ()
    title: str = "isofactor report"
    time_axis: TimeAxis | None = None
    n_given: int | None = None
    whole: Disentangler | None = None
    spells_flags: bool = True
    unasked: Collection[str] = ()
    known: Sequence[Any] = ()  # The columns of a Calibrator.

    @classmethod
    def of(
        cls,
        described: Described,
        model: Disentangler,
        ids: Sequence[str],
        aside: Mapping[str, Any],
        unasked: Collection[str] = (),
        **fields: Any,
    ) -> "ReportData":
        """`described` may hold only a part of the rows. The other arguments are of all."""
        _check_columns(aside, described.n_given)
        if isinstance(ids, GuessedIds) and not _are_codes(ids):
            ids = RowNumbers(len(ids))
            option = "--id-column" if fields.get("spells_flags", True) else "id_column"
            fields["notices"] = [*fields.get("notices", ()), _IDS_LEFT_OUT.format(option)]
        read = model._schema.options if model._schema else ReadOptions()
        recorded = described.model._recorded
        time_axis = None if recorded is None else TimeAxis.of(recorded)
        aside = {
            name + " (levelled)" * (name in as_names(read.batch)): column
            for name, column in aside.items()
            if recorded is None or name not in as_names(read.time)  # That has a section of its own.
        }
        if (rows := described.rows) is not None:
            ids = [ids[row] for row in rows.tolist()]
            aside = {name: pd.Series(column).iloc[rows] for name, column in aside.items()}
            time_axis = time_axis and time_axis.take(rows)
            fields.update(n_given=described.n_given, whole=None if described.are_new else model)
        fields.update(time_axis=time_axis, unasked=set(unasked).difference(read.described))
        return cls(described.model, ids, described.samples, described.names, aside, **fields)

    def __post_init__(self) -> None:
        check_is_fitted(self.model)
        n, shape = len(self.model.embedding_), np.shape(self.samples)
        if len(shape) < 2 or shape[0] != n:
            raise ValueError(f"The model has {n} rows, but the samples have shape {shape}.")
        if len(self.ids) != n:
            raise ValueError(f"The model has {n} rows, but there are {len(self.ids)} IDs.")
        width = int(np.prod(shape[1:]))
        if self.feature_names is not None and len(self.feature_names) != width:
            raise ValueError(f"There are {len(self.feature_names)} names for {width} features.")
        _check_columns(self.aside, n)


def _are_codes(ids: Sequence[str]) -> bool:
    """Whether they differ only in a last word with a digit, as names and addresses do not."""
    starts = {own.rpartition(" ")[0] for own in ids}
    return len(starts) == 1 and all(map(_is_code, ids))


def _check_columns(aside: Mapping[str, Any], n: int) -> None:
    for name, values in aside.items():
        if np.shape(values) != (n,):
            raise ValueError(
                f"There are {n} rows, but column {name!r} has shape {np.shape(values)}."
            )
