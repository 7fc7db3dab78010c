"""Writes and reads model files. The estimators' classes are imported only to make one."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from .._model import FactorModel
from .._util.archive import (
    MODEL_FORMAT,
    NETWORK_FORMAT,
    Archive,
    FilePath,
    InconsistentError,
    read_archive,
    require,
    value,
)
from . import version_1
from .estimators import ATTRIBUTES, pack_estimator, unpack_estimator

VERSION = 2


def public(name: str, *default: None) -> Any:
    """What the package holds under a name such as "LTSA" or "nn.VAE"."""
    module, _, own = f"isofactor.{name}".rpartition(".")
    return getattr(import_module(module), own, *default)


def pack_model(model: Any) -> Archive:
    archive = Archive({"format": MODEL_FORMAT, "version": VERSION})
    if hasattr(model, "disentangler_"):
        from .calibration import pack_calibration

        pack_calibration(model, archive)
        model = model.disentangler_
    pack_estimator(model, archive)
    archive.header["arrays"] = sorted(archive.arrays)
    return archive


def read_bare(path: FilePath) -> Any:
    """A `FactorModel`, or a `Calibration` of one."""
    archive = read_archive(path)
    kind = "an autoencoder" if archive.header["format"] == NETWORK_FORMAT else None
    if archive.header.get("estimator") in [name for name in ATTRIBUTES if name != "Disentangler"]:
        kind = f"a {archive.header['estimator']}"
    if kind is not None:
        advice = "Open it in Python, with isofactor.load."
        raise ValueError(f"{path} holds {kind}, and the command needs a Disentangler. {advice}")
    return unpack_model(archive, path, is_bare=True)


def unpack_model(
    archive: Archive, source: FilePath, transformers: Sequence[Any] = (), is_bare: bool = False
) -> Any:
    try:
        archive = _current(archive, source)
        name = value(archive.header, "estimator", str)
        require(name in ATTRIBUTES, f"there is no estimator called {name!r}")
        model = FactorModel() if is_bare else public(name)()
        unpack_estimator(archive, model, transformers)
        if "known" not in archive.header:
            return model
        from .calibration import unpack_calibration

        learned = unpack_calibration(archive, model)
        return learned if is_bare else public("Calibrator")._of(learned)
    except InconsistentError as error:
        raise ValueError(f"{source} is a damaged model: {error}.") from None


def _current(archive: Archive, source: FilePath) -> Archive:
    version = archive.header.get("version")
    if archive.header["format"] != MODEL_FORMAT or type(version) is not int or version < 1:
        raise ValueError(f"{source} is not a model saved by isofactor.")
    if version > VERSION:
        raise ValueError(
            f"{source} has version {version} of the model format, and this isofactor reads up to "
            f"version {VERSION}. Upgrade isofactor."
        )
    if version == 1:
        return version_1.upgraded(archive)
    for name in (named := value(archive.header, "arrays", list, of=str)):
        require(name in archive.arrays, f"the array {name!r} is missing")
    require(named == sorted(archive.arrays), "it holds an array that it does not list")
    return archive
