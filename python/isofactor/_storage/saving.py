"""`save` and `load`, for the estimators' format and the networks' own."""

import sys
from typing import Any

from sklearn.utils.validation import check_is_fitted

from .._util.archive import NETWORK_FORMAT, FilePath, read_archive, read_header, write_model
from .._util.errors import InputError
from .._util.messages import Setting
from .._views.catalogue import listed
from .estimators import ATTRIBUTES
from .model import pack_model, public, unpack_model


def save(model: Any, path: FilePath) -> None:
    """Write a fitted estimator to one file, at exactly `path`, for `load` to read.

    The file holds no pickle, and appears whole or not at all. It replaces an earlier model, but
    a file of any other kind is kept, with a `ValueError`.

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
        return
    if type(model) not in map(public, (*ATTRIBUTES, "Calibrator")):
        raise ValueError(
            f"Only isofactor's own estimators can be saved, not a {type(model).__name__}. "
            "The call is save(model, path); for a pipeline or a subclass, use pickle."
        )
    check_is_fitted(model)
    inner = getattr(model, "disentangler_", model)
    for entry in [*listed(getattr(inner, "view", [])), *listed(getattr(inner, "view_", []))]:
        if not isinstance(entry, str):
            raise InputError(
                f"A model file holds no code, so it cannot hold the {type(entry).__name__} in ",
                Setting("view"),
                ". Use pickle for this model, or a view that has a name.",
            )
    write_model(pack_model(model), path)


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
        return public("nn.load")(path)
    return unpack_model(read_archive(path), path)
