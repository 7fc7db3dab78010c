"""Read Parquet files, whose columns have the roles that those of any table have."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._input.limits import check_values
from .._input.options import ReadOptions
from .._input.samples import Samples
from .._input.typed_columns import numbers_or_text
from .._util.errors import InputError
from .._util.libraries import import_extra, parsing
from .._util.messages import Setting
from .table.body import Body
from .table.names import joined_names
from .table.numbers import find_decimal_mark
from .table.roles import as_samples

_KIND = "a Parquet file"


def read_parquet(path: Path, options: ReadOptions) -> Samples:
    options.refuse(_KIND, "key", "resize")
    dataset = import_extra("pyarrow.dataset", _KIND).dataset
    with parsing(_KIND):
        parts = dataset(path, partitioning="hive")
        count = parts.count_rows() * len(parts.schema)
    check_values(count, itemsize=24)
    with parsing(_KIND):
        frame = pd.read_parquet(path)
    return read_frame(frame, options)


def read_frame(frame: Any, options: ReadOptions) -> Samples:
    """Only a column that is typed as numbers, or as vectors of them, can be a measurement."""
    if frame.empty:
        raise ValueError("the table is empty.")
    index, heads = frame.index, frame.columns.to_frame().to_numpy().T
    is_default = index.name is None and index.equals(pd.RangeIndex(len(index)))
    names = ["" if name is None else str(name) for name in index.names if not is_default]
    columns = [numbers_or_text(index.get_level_values(k).to_series()) for k in range(len(names))]
    n_index, labels, elements = len(names), set(range(len(names))), list[int]()
    joined = joined_names([list(map(str, row)) for row in heads])
    for name, (_, column) in zip(joined, frame.items(), strict=True):
        if name in options.described or (vectors := _vectors(name, column)) is None:
            labels.update([len(names)] * (column.dtype.kind not in "iuf"))
            names.append(name)
            columns.append(numbers_or_text(column))
        else:
            elements += range(len(names), len(names) + vectors.shape[1])
            names += [f"{name}_{k}" for k in range(vectors.shape[1])]
            columns += list(vectors.T)
    if 2 * len(elements) > len(names) - len(labels):  # The other numbers then describe the rows.
        labels = set(range(len(names))).difference(elements)
    lines = range(1, len(frame) + 1)
    wanted = [j for j in labels if names[j] in (options.features or ())]
    cells = zip(lines, ([str(columns[j][row - 1]) for j in wanted] for row in lines), strict=True)
    decimal = find_decimal_mark(cells, ".", False) if wanted else "."
    body = Body(names, columns, lines, [], decimal, labels, elements, "row", n_index=n_index)
    return as_samples(body, options, [])


def _vectors(name: str, column: Any) -> Any:
    """A column of lists of numbers, as a matrix. A missing list is a row of gaps."""
    filled = column.dropna() if column.dtype.kind == "O" else column[:0]
    first = np.asarray(filled.iloc[0] if len(filled) else None)
    if first.ndim != 1 or first.dtype.kind not in "biuf":
        return None
    if len(lengths := set(map(len, filled))) > 1:
        fault = f'column "{name}" holds lists of {min(lengths):,} to {max(lengths):,} numbers. '
        raise InputError(fault, "Give them one length, or give ", Setting("aside", name), ".")
    check_values(len(column) * first.size, itemsize=16)
    vectors = np.full((len(column), first.size), np.nan)
    vectors[column.notna()] = np.stack(filled.to_numpy())
    return vectors
