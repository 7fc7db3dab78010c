"""Writes and reads model files."""

from sklearn.utils.validation import check_is_fitted

from .._estimator import Estimator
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
from . import version_1
from .estimators import CLASSES, pack_estimator, unpack_estimator

FORMAT, VERSION = "isofactor-model", 2
NETWORK_FORMAT = "isofactor-network"


def write_model(model: Estimator, path: FilePath) -> None:
    if type(model) not in CLASSES.values():
        raise ValueError(
            f"Only isofactor's own estimators can be saved, not a {type(model).__name__}. "
            "The call is save(model, path); for a pipeline or a subclass, use pickle."
        )
    check_is_fitted(model)
    archive = Archive({"format": FORMAT, "version": VERSION})
    pack_estimator(model, archive)
    archive.header["arrays"] = sorted(archive.arrays)
    write_archive(archive, path)


def read_model(path: FilePath) -> Estimator:
    header = read_header(path)
    if header["format"] == NETWORK_FORMAT:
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
        return unpack_estimator(version_1.upgraded(archive) if version == 1 else _whole(archive))
    except InconsistentError as error:
        raise ValueError(f"{path} is a damaged model: {error}.") from None


def _whole(archive: Archive) -> Archive:
    listed, held = value(archive.header, "arrays", list), sorted(archive.arrays)
    for name in listed:
        require(name in held, f"the array {name!r} is missing")
    require(listed == held, "it holds an array that it does not list")
    return archive
