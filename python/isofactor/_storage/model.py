"""Writes and reads model files of this format, and passes networks on to their own."""

import sys
from typing import Any

from sklearn.utils.validation import check_is_fitted

from .._estimator import Estimator
from .._manifold import ManifoldEstimator
from .._util.archive import (
    Archive,
    FilePath,
    InconsistentError,
    read_archive,
    read_header,
    write_archive,
)
from .attachment import Attachment, pack_attachment, unpack_attachment
from .estimators import CLASSES, pack_estimator, unpack_estimator

FORMAT, VERSION = "isofactor-model", 1
_NETWORK_FORMAT = "isofactor-network"


def save(model: Any, path: FilePath) -> None:
    """Write a fitted estimator to one file, at exactly `path`, for `load` to read.

    The file holds no pickle. It appears whole or not at all, and replaces any that is there.
    """
    networks = sys.modules.get("isofactor.nn._base")  # Without it there can be no network.
    if networks is not None and isinstance(model, networks.NetworkEstimator):
        model.save(path)
    else:
        write_model(model, path, getattr(model, "_attachment", None))


def load(path: FilePath) -> Any:
    """Read the estimator that `save` or `isofactor fit` wrote. No code from the file is run.

    Raises `ValueError` if the file is cut off, damaged, foreign or of a newer format.
    """
    if read_header(path)["format"] == _NETWORK_FORMAT:
        from .. import nn

        return nn.load(path)
    model, attachment = read_model(path)
    if attachment is not None:
        model._attachment = attachment
        if not isinstance(model, ManifoldEstimator):
            raise ValueError(f"{path} is a damaged model: ICA takes no preprocessing.")
        model._recipe()  # A damaged one is refused now, not at the first transform.
    return model


def write_model(model: Estimator, path: FilePath, attachment: Attachment | None = None) -> None:
    if type(model) not in CLASSES.values():
        raise ValueError(
            f"Only isofactor's own estimators can be saved, not a {type(model).__name__}. "
            "The call is save(model, path); for a pipeline or a subclass, use pickle."
        )
    check_is_fitted(model)
    archive = Archive({"format": FORMAT, "version": VERSION})
    pack_estimator(model, archive)
    if attachment is not None:
        pack_attachment(attachment, archive)
    write_archive(archive, path)


def read_model(path: FilePath) -> tuple[Estimator, Attachment | None]:
    header = read_header(path)
    if header["format"] == _NETWORK_FORMAT:
        raise ValueError(f"{path} holds an autoencoder. Open it in Python, with isofactor.load.")
    version = header.get("version")
    if header["format"] != FORMAT or type(version) is not int or version < 1:
        raise ValueError(f"{path} is not a model saved by isofactor.")
    if version > VERSION:
        raise ValueError(
            f"{path} has version {version} of the model format, and this isofactor reads up to "
            f"version {VERSION}. Upgrade isofactor."
        )
    archive = read_archive(path)
    try:
        return unpack_estimator(archive), unpack_attachment(archive)
    except InconsistentError as error:
        raise ValueError(f"{path} is a damaged model: {error}.") from None
