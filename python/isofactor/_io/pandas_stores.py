"""Read a DataFrame that pandas wrote to HDF5. Its names and text are pickled there."""

import re
import sys
from contextvars import ContextVar
from functools import cache
from math import prod
from pathlib import Path
from typing import Any

import pandas as pd

from .._input.arrays import Stored, choose_key
from .._input.options import ReadOptions
from .._input.samples import Samples
from .._util.libraries import import_extra, parsing
from .parquet import read_frame

_KIND = "a pandas DataFrame"
_is_data = re.compile(
    r"numpy (ndarray|dtype)|numpy\._?core\.multiarray (_reconstruct|scalar)|_codecs encode"
    r"|datetime (date|datetime|time|timedelta|timezone)|pandas\._libs\.tslibs\.offsets [A-Z]\w+"
).fullmatch
_is_guarded = ContextVar("is_guarded", default=False)


def stored_frames(root: Any, arrays: dict[str, Stored]) -> dict[str, Stored]:
    """The groups that pandas has marked, each with the largest of its arrays."""
    by_size = sorted(arrays.items(), key=lambda entry: prod(entry[1].shape))
    groups = {name.rpartition("/")[0] or "/": array for name, array in by_size}
    return {name: array for name, array in groups.items() if "pandas_type" in root[name].attrs}


def read_pandas(path: Path, frames: dict[str, Stored], options: ReadOptions) -> Samples:
    options.refuse(_KIND, "resize")
    key = choose_key(frames, options)
    import_extra("tables", _KIND)
    _watch_pickles()
    before = _is_guarded.set(True)
    try:
        with parsing(_KIND):
            frame = pd.DataFrame(pd.read_hdf(path, key))
    finally:
        _is_guarded.reset(before)
    return read_frame(frame, options)


@cache
def _watch_pickles() -> None:
    """A pickle can run only what it looks up by name, and Python reports each such look-up."""

    def refuse(event: str, names: tuple[Any, ...]) -> None:
        if event == "pickle.find_class" and _is_guarded.get() and not _is_data(" ".join(names)):
            raise ValueError(f"it holds a pickled {'.'.join(names)}, which is never loaded")

    sys.addaudithook(refuse)
