"""Read Parquet files."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from .libraries import import_extra, parsing
from .options import ReadOptions
from .samples import Samples
from .table import read_text
from .typed_columns import as_aside

SUFFIXES = (".parquet", ".pq")
_KIND = "a Parquet file"


def read_parquet(path: Path, options: ReadOptions) -> Samples:
    options.refuse(_KIND, "key")
    import_extra("pyarrow", _KIND)
    with parsing(_KIND):
        frame = pd.read_parquet(path)
    has_index = any(frame.index.names) or not isinstance(frame.index, pd.RangeIndex)
    lines = frame.to_csv(sep="\t", index=has_index).split("\n")
    samples = read_text(lines, "\t", options, [], False)
    frame = frame.reset_index()
    dates = [name for name in samples.aside if name in frame and frame[name].dtype.kind in "Mm"]
    return replace(samples, aside=samples.aside | {name: as_aside(frame[name]) for name in dates})
