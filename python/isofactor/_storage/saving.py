"""`save` and `load`, for the estimators' format and the networks' own."""

import sys
from typing import Any

from .._util.archive import FilePath, read_header
from .model import NETWORK_FORMAT, read_model, write_model


def save(model: Any, path: FilePath) -> None:
    """Write a fitted estimator to one file, at exactly `path`, for `load` to read.

    The file holds no pickle. It appears whole or not at all, and replaces any that is there.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_swiss_roll(500)
    >>> iso.save(iso.LTSA(2).fit(X), "model.npz")
    >>> iso.load("model.npz")
    LTSA()
    """
    networks = sys.modules.get("isofactor.nn._base")  # Without it there can be no network.
    if networks is not None and isinstance(model, networks.NetworkEstimator):
        model.save(path)
    else:
        write_model(model, path)


def load(path: FilePath) -> Any:
    """Read the estimator that `save` or `isofactor fit` wrote. No code from the file is run.

    Raises `ValueError` if the file is cut off, damaged, foreign or of a newer format.

    Examples
    --------
    >>> import numpy as np
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_swiss_roll(500)
    >>> model = iso.LTSA(2).fit(X[:400])
    >>> iso.save(model, "model.npz")
    >>> np.allclose(iso.load("model.npz").transform(X[400:]), model.transform(X[400:]))
    True
    """
    if read_header(path)["format"] == NETWORK_FORMAT:
        from .. import nn

        return nn.load(path)
    return read_model(path)
