"""Arithmetic on the entries of dense or sparse rows. A sparse matrix stays sparse."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .._util.errors import InputError
from .._util.messages import Cell, Part, Setting
from .._util.types import Floats


def with_entries(X: SampleMatrix, entries: Floats) -> SampleMatrix:
    """Other values, laid out as by `entries_of`. A sparse matrix's indices are shared."""
    old = X.values
    new = (
        sparse.csr_array((entries, old.indices, old.indptr), old.shape) if X.is_sparse else entries
    )
    return replace(X, values=new)


def copied(X: SampleMatrix) -> SampleMatrix:
    """A copy to work on in place."""
    return with_entries(X, entries_of(X).copy())


def entries_of(X: SampleMatrix) -> Any:
    return X.values.data if X.is_sparse else X.values


def by_row(X: SampleMatrix, numbers: Floats) -> Floats:
    """A number for each row, laid out to match `entries_of`."""
    numbers = numbers.astype(X.values.dtype)
    return numbers.repeat(np.diff(X.values.indptr)) if X.is_sparse else numbers[:, None]


def by_column(X: SampleMatrix, numbers: Floats) -> Floats:
    return numbers.astype(X.values.dtype)[X.values.indices] if X.is_sparse else numbers


def check_non_negative(
    X: SampleMatrix, *subject: Part, advice: str = " The data may be scaled already."
) -> None:
    if X.values.min() < 0:
        row, column = (int(indices[0]) for indices in (X.values < 0).nonzero())
        raise InputError(
            *subject,
            f" values of 0 or more, but X holds {X.values[row, column]:g}",
            Cell(row, column),
            f".{advice}",
        )


def non_negative_copy(X: SampleMatrix, view: str, is_named: bool, beside: Beside) -> SampleMatrix:
    """A view that the user did not name must not refuse new rows that the raw view would take."""
    if is_named:
        check_non_negative(X, Setting("view", view), " needs")
    viewed = copied(X)
    entries = entries_of(viewed)
    if not is_named and entries.size and entries.min() < 0:
        beside.notices.append(
            f'Negative values were taken as 0: the fit saw none, and chose the view "{view}".'
        )
        np.maximum(entries, 0, out=entries)
    return viewed
