"""Turns the metrics' arguments into checked columns of factors. NaN marks a masked entry."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._util.types import Bools, Floats, Ints


class Paired(NamedTuple):
    """Found and true factors of the same rows."""

    found: NDArray[np.float64]
    true: NDArray[np.float64]
    periodic: Bools
    categorical: Bools
    """Both are of the true factors. Classes are numbered in the order in which they first occur."""

    @classmethod
    def of(
        cls,
        found: ArrayLike,
        true: ArrayLike,
        periodic: ArrayLike | None = None,
        categorical: ArrayLike | None = None,
        names: tuple[str, str] = ("Y", "Z"),
        fewest_rows: int = 2,
    ) -> "Paired":
        """Without the rows in which a found factor is masked."""
        Y, Z = factor_columns(found, names[0]), factor_columns(true, names[1])
        if len(Y) != len(Z):
            raise ValueError(
                f"{names[0]} has {len(Y)} rows but {names[1]} has {len(Z)}; "
                "each needs one row per sample."
            )
        if len(Z) < fewest_rows:
            raise ValueError(f"This score needs at least {fewest_rows} rows, not {len(Z)}.")
        if not (rows := ~np.isnan(Y).any(axis=1)).all():
            Y, Z = Y[rows], Z[rows]
        is_angle = _flags("periodic", periodic, Z.shape[1])
        is_class = _flags("categorical", categorical, Z.shape[1])
        if (is_angle & is_class).any():
            raise ValueError("A true factor cannot be both periodic and categorical.")
        for number, column in enumerate(Z.T):
            known = column[~np.isnan(column)]
            if len(known) < fewest_rows:
                raise ValueError(
                    f"The masks of {names[0]} and {names[1]} leave {len(known)} rows for column "
                    f"{number} of {names[1]}, and at least {fewest_rows} are needed."
                )
            if np.ptp(known) == 0:
                raise ValueError(
                    f"Column {number} of {names[1]} is constant, so nothing can correlate with it. "
                    "The true factors are the second argument."
                )
            if is_class[number]:
                column[~np.isnan(column)] = _class_numbers(known, number)
        return cls(Y, Z, is_angle, is_class)

    def scores(self, score: Callable[["Paired"], Floats]) -> Floats:
        """A row for each true factor. `score` gets those that share a mask, less its rows."""
        known = ~np.isnan(self.true.T)
        alike: dict[bytes, list[int]] = {}
        for number, rows in enumerate(known):
            alike.setdefault(rows.tobytes(), []).append(number)
        results: dict[int, Floats] = {}
        for numbers in alike.values():
            rows = known[numbers[0]]
            kinds = self.periodic[numbers], self.categorical[numbers]
            part = Paired(self.found[rows], self.true[np.ix_(rows, numbers)], *kinds)
            results.update(zip(numbers, score(part), strict=True))
        return np.array([results[number] for number in range(len(known))])


def unit_columns(columns: NDArray[np.float64]) -> NDArray[np.float64]:
    """Centre the columns and scale them to length 1; constant ones become 0."""
    spread = np.ptp(columns, axis=0)
    varies = spread > 0
    centred = (columns - columns.mean(axis=0))[:, varies] / spread[varies]
    unit = np.zeros_like(columns)
    unit[:, varies] = centred / np.linalg.norm(centred, axis=0)
    return unit


def factor_columns(values: ArrayLike, name: str) -> NDArray[np.float64]:
    columns = real_array(values, name).astype(np.float64)
    if columns.ndim not in (1, 2) or len(columns) < 2 or columns.size == 0:
        raise ValueError(
            f"{name} must have shape (n,) or (n, d) with at least 2 rows, not {columns.shape}."
        )
    columns = columns.reshape(len(columns), -1)
    masked = np.zeros(columns.shape, bool)
    if isinstance(values, np.ma.MaskedArray):
        masked = np.ma.getmaskarray(values).reshape(columns.shape)
    if not (is_usable := np.isfinite(columns) | masked).all():
        row, column = np.argwhere(~is_usable)[0]
        raise ValueError(
            f"{name} holds NaN or infinity at row {row}, column {column}. To leave such entries "
            f"out, pass numpy.ma.masked_invalid({name})."
        )
    columns[masked] = np.nan
    return columns


def real_array(values: Any, name: str) -> NDArray[Any]:
    """Of a masked array, the values under the mask too."""
    if hasattr(type(values), "detach"):  # A torch tensor. NumPy has no bfloat16.
        values = values.detach().cpu()
        if values.is_floating_point() and values.element_size() < 4:
            values = values.float()
    try:
        array = np.asarray(values)
        # DataFrames with mixed or nullable columns arrive as objects.
        if array.dtype == object:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from error
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be an array of real numbers, not of {array.dtype}.")
    return array


def _class_numbers(labels: Floats, number: int) -> Ints:
    _, first, classes = np.unique(labels, return_index=True, return_inverse=True)
    if 2 * len(first) > len(labels):
        raise ValueError(
            f"Column {number} of Z is marked as categorical, but has {len(first)} values in "
            f"{len(labels)} rows."
        )
    return first.argsort().argsort()[classes]


def _flags(name: str, given: ArrayLike | None, count: int) -> Bools:
    flags = np.zeros(count, bool) if given is None else np.atleast_1d(given)
    if flags.dtype != bool or flags.shape != (count,):
        raise ValueError(
            f"{name} must hold one bool for each of the {count} columns of Z, not {given!r}."
        )
    return flags
