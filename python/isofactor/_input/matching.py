"""Put a new input's columns in the order that a model was fitted on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._util.errors import InputError
from .._util.naming import name_some
from .._util.types import Floats

# Filtering drops genes that were hardly seen. Beyond this share of the counts it is something else.
_LARGEST_MISSING_SHARE = 0.05


def match_columns(
    X: Any,
    names: Sequence[str] | None,
    wanted: Sequence[str] | None,
    shares: Floats | None,
    notices: list[str],
) -> Any:
    """By name, if both have names. Given their `shares` of the counts, rare genes may be absent."""
    if names is None or wanted is None or list(names) == list(wanted):
        return X
    source = _numbered(names).get_indexer(_numbered(wanted))
    found = source >= 0
    if not found.all():
        missing = name_some([f'"{wanted[column]}"' for column in np.flatnonzero(~found).tolist()])
        lack = f"The input lacks {(~found).sum():,} of the model's {len(wanted):,} columns"
        if shares is None or shares[~found].sum() > _LARGEST_MISSING_SHARE:
            own = name_some([f'"{name}"' for name in names])
            raise InputError(f"{lack}: {missing}. Its own are {own}.")
        notices.append(
            f"{lack}. They held {shares[~found].sum():.2%} of the training counts, and were taken "
            f"as zero: {missing}."
        )
    if unused := [f'"{names[column]}"' for column in np.setdiff1d(range(len(names)), source)]:
        notices.append(f"Left out columns that the model does not use: {name_some(unused)}.")
    if found.all():
        return X[:, source]
    places = (source[found], np.flatnonzero(found))
    return X @ sparse.csr_array((np.ones(found.sum(), X.dtype), places), (len(names), len(wanted)))


def _numbered(names: Sequence[str]) -> Any:
    """Columns that share a name are told apart by their order."""
    column = pd.Series(names)
    return pd.MultiIndex.from_arrays([column, column.groupby(column).cumcount()])
