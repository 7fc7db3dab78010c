"""Turns the numbers that stand for gaps, such as -200, into NaN."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._blocks import after_step
from .._input.options import ReadOptions
from .._input.samples import Samples
from .._util.beside import Beside
from .._util.errors import InputError
from .._util.messages import Setting


def with_codes_as_gaps(samples: Samples, options: ReadOptions) -> Samples:
    texts = pd.Series([code.replace(",", ".") for code in options.na_value], dtype=object)
    codes = pd.to_numeric(texts, errors="coerce").dropna().tolist()
    aside = dict(samples.aside)
    for name in set(aside if options.na_value else ()).difference(options.labels):
        kind, cells = aside[name].dtype.kind, aside[name]
        if kind in "OU":
            aside[name] = np.where(np.isin(cells, options.na_value), "", cells)
        elif kind in "iuf" and np.isnan(blanked := _blanked(codes, cells)).any():
            aside[name] = blanked
    # Codes that are not numbers can only stand in a table, whose reader has seen to its values.
    values = after_step(samples.values, partial(_blanked, codes), []) if codes else samples.values
    return replace(samples, values=values, aside=aside)


def _blanked(codes: list[float], values: Any, beside: Beside | None = None) -> Any:
    if sparse.issparse(values) and 0 in codes:
        raise InputError(Setting("na_value", 0), " would leave a sparse matrix mostly gaps.")
    values = values.astype(np.result_type(values.dtype, np.float32))
    entries = values.data if sparse.issparse(values) else values
    # In the array's own type, since float32 holds -999.9 only roughly.
    entries[np.isin(entries, np.array(codes, values.dtype))] = np.nan
    return values
