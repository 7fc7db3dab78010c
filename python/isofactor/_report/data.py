"""What a report is made from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._explain.factors import Column
from .._explain.rows import Described
from .._input.options import ReadOptions
from .._input.samples import GuessedIds, RowNumbers, Samples
from .._util.labels import as_names
from ..plot._columns import given_columns, read_column

_FEWEST_ALIKE = 5
_is_code = re.compile(r"[^@]*\d[^@ ]*").fullmatch
_IDS_LEFT_OUT = (
    "The IDs may be personal, so this page names the rows by their numbers, counted from 0. "
    "To show the IDs, name their column with {}."
)


@dataclass(frozen=True)
class ReportData:
    described: Described
    ids: Sequence[str]
    aside: Sequence[Column] = ()  # What the fit did not see.
    settings: Mapping[str, str] = field(default_factory=dict)
    notices: Sequence[str] = ()
    title: str = "isofactor report"
    spells_flags: bool = True  # Whether settings are named as flags, or as in Python.
    known: Sequence[Any] = ()  # The columns of a Calibrator.

    @classmethod
    def of(cls, described: Described, X: Any, aside: Any = None, **fields: Any) -> "ReportData":
        """X, which holds all the rows given, brings their IDs, and by default the columns aside."""
        ids, beside, asked = _brought_by(X, described.n_given)
        if isinstance(ids, GuessedIds) and not _are_codes(ids):
            ids = RowNumbers(len(ids))
            option = "--id-column" if fields.get("spells_flags", True) else "id_column"
            fields["notices"] = [*fields.get("notices", ()), _IDS_LEFT_OUT.format(option)]
        schema, rows, columns = described.model._schema, described.rows, []
        read = schema.options if schema else ReadOptions()
        # A page is passed on, and a table's free text may hold names and addresses.
        fewest = int(np.clip(len(described.codes) // 20, 2, _FEWEST_ALIKE))
        for name, values in given_columns(beside if aside is None else aside, X, described):
            if described.recorded is None or name not in as_names(read.time):  # That has a section.
                is_asked = aside is not None or name in (*asked, *read.described)
                title = name + " (levelled)" * (name in as_names(read.batch))
                columns.append(read_column(title, values, 1 if is_asked else fewest))
        ids = ids if rows is None else [ids[row] for row in rows.tolist()]
        return cls(described, ids, [own for own in columns if own.is_told], **fields)

    @property
    def model(self) -> Any:
        return self.described.model


def _brought_by(X: Any, n: int) -> tuple[Sequence[str], Any, Sequence[str]]:
    """The IDs, the columns aside, and those of them that the user has named."""
    if isinstance(X, Samples):
        return X.ids, X.aside, X._options.described if X._options else list(X.aside)
    if hasattr(X, "obs_names"):
        return list(map(str, X.obs_names)), X.obs, ()
    has_index = hasattr(X, "iloc") and isinstance(X.shape[0], int)
    return list(map(str, X.index)) if has_index else RowNumbers(n), {}, ()


def _are_codes(ids: Sequence[str]) -> bool:
    """Whether they differ only in a last word with a digit, as names and addresses do not."""
    starts = {own.rpartition(" ")[0] for own in ids}
    return len(starts) == 1 and all(map(_is_code, ids))
