"""Read Parquet files, whose columns have the roles that those of any table have."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from .libraries import import_extra, parsing
from .limits import check_values
from .options import ReadOptions
from .samples import Samples
from .table.body import Body
from .table.roles import as_samples
from .typed_columns import numbers_or_text

SUFFIXES = (".parquet", ".pq")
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
    """The index and the categories are never measurements."""
    if frame.empty:
        raise ValueError("the table is empty.")
    index = frame.index
    is_default = index.name is None and index.equals(pd.RangeIndex(len(index)))
    named = [(index.names[k], index.get_level_values(k).to_series()) for k in range(index.nlevels)]
    named = [] if is_default else named
    labels = set(range(len(named)))
    named += frame.items()
    labels |= {j for j, (_, column) in enumerate(named) if column.dtype == "category"}
    names = ["" if name is None else str(name) for name, _ in named]
    columns = [numbers_or_text(column) for _, column in named]
    body = Body(names, columns, range(1, len(frame) + 1), [], labels=labels, noun="row")
    return replace(as_samples(body, options, []), _lines=None)
