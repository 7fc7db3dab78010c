"""Writes and reads model files."""

from collections.abc import Sequence
from typing import Any

from sklearn.utils.validation import check_is_fitted

from .._estimator import Estimator
from .._known.calibrator import Calibrator
from .._util.archive import (
    Archive,
    FilePath,
    InconsistentError,
    read_archive,
    read_header,
    require,
    value,
    write_archive,
)
from .._util.errors import InputError
from .._util.messages import Setting
from .._views.catalogue import listed
from . import version_1
from .calibration import pack_calibration, unpack_calibration
from .estimators import CLASSES, pack_estimator, unpack_estimator

FORMAT, VERSION = "isofactor-model", 2
NETWORK_FORMAT = "isofactor-network"


def write_model(model: Estimator | Calibrator, path: FilePath) -> None:
    if type(model) not in (*CLASSES.values(), Calibrator):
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
    write_archive(pack_model(model), path)


def read_model(path: FilePath) -> Estimator | Calibrator:
    _version(read_header(path), path)  # Before any arrays are read.
    return unpack_model(read_archive(path), path)


def pack_model(model: Estimator | Calibrator) -> Archive:
    archive = Archive({"format": FORMAT, "version": VERSION})
    if isinstance(model, Calibrator):
        pack_calibration(model, archive)
        model = model.disentangler_
    pack_estimator(model, archive)
    archive.header["arrays"] = sorted(archive.arrays)
    return archive


def unpack_model(archive: Archive, source: FilePath, transformers: Sequence[Any] = ()) -> Any:
    checked = version_1.upgraded if _version(archive.header, source) == 1 else _whole
    try:
        model = unpack_estimator(checked(archive), transformers)
        return unpack_calibration(archive, model) if "known" in archive.header else model
    except InconsistentError as error:
        raise ValueError(f"{source} is a damaged model: {error}.") from None


def _version(header: dict[str, Any], source: FilePath) -> int:
    if header["format"] == NETWORK_FORMAT:
        raise ValueError(f"{source} holds an autoencoder. Open it in Python, with isofactor.load.")
    version = header.get("version")
    if header["format"] != FORMAT or type(version) is not int or version < 1:
        raise ValueError(f"{source} is not a model saved by isofactor.")
    if version > VERSION:
        raise ValueError(
            f"{source} has version {version} of the model format, and this isofactor reads up to "
            f"version {VERSION}. Upgrade isofactor."
        )
    return version


def _whole(archive: Archive) -> Archive:
    named, held = value(archive.header, "arrays", list), sorted(archive.arrays)
    for name in named:
        require(name in held, f"the array {name!r} is missing")
    require(named == held, "it holds an array that it does not list")
    return archive
