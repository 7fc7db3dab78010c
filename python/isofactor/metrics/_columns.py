"""Turns the metrics' arguments into checked columns of factors."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def unit_columns(columns: NDArray[np.float64]) -> NDArray[np.float64]:
    """Centre the columns and scale them to length 1; constant ones become 0."""
    spread = np.ptp(columns, axis=0)
    varies = spread > 0
    centred = (columns - columns.mean(axis=0))[:, varies] / spread[varies]
    unit = np.zeros_like(columns)
    unit[:, varies] = centred / np.linalg.norm(centred, axis=0)
    return unit


def found_and_true(
    found: ArrayLike, true: ArrayLike, names: tuple[str, str]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    found_columns, true_columns = factor_columns(found, names[0]), factor_columns(true, names[1])
    if len(found_columns) != len(true_columns):
        raise ValueError(
            f"{names[0]} has {len(found_columns)} rows but {names[1]} has {len(true_columns)}; "
            "each needs one row per sample."
        )
    constant = np.flatnonzero(np.ptp(true_columns, axis=0) == 0)
    if constant.size:
        raise ValueError(
            f"Column {constant[0]} of {names[1]} is constant, so nothing can correlate with it. "
            "The true factors are the second argument."
        )
    return found_columns, true_columns


def factor_columns(values: ArrayLike, name: str) -> NDArray[np.float64]:
    columns = real_array(values, name).astype(np.float64)
    if columns.ndim not in (1, 2) or len(columns) < 2 or columns.size == 0:
        raise ValueError(
            f"{name} must have shape (n,) or (n, d) with at least 2 rows, not {columns.shape}."
        )
    columns = columns.reshape(len(columns), -1)
    if not np.isfinite(columns).all():
        row, column = np.argwhere(~np.isfinite(columns))[0]
        raise ValueError(f"{name} holds NaN or infinity at row {row}, column {column}.")
    return columns


def real_array(values: ArrayLike, name: str) -> NDArray[Any]:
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
