"""An estimator's pickle: its model file as bytes, and beside it what such a file cannot hold.

It names only `isofactor._unpickle`, so private classes can move and change.
"""

import json
from collections.abc import Mapping
from io import BytesIO
from typing import Any

import numpy as np

from .._util.archive import NETWORK_FORMAT, Archive
from .._verdict import Diagnostics
from .diagnostics import pack_diagnostics, unpack_diagnostics
from .model import pack_model, public, unpack_model
from .views import transformers_of

_SOURCE = "The pickle"


def _unpickle(kind: str | type, content: Any = None, foreign: Any = ()) -> Any:
    """Pickles call this for ever. `kind` is a public name, or the user's subclass."""
    if kind == "Diagnostics":
        return unpack_diagnostics(content)
    model = object.__new__(public(kind) if isinstance(kind, str) else kind)
    if content is not None:
        with np.load(BytesIO(content), allow_pickle=False) as file:
            arrays = dict(file)
        archive = Archive(json.loads(arrays.pop("header").tobytes()), arrays)
        vars(model).update(vars(_unpacked(archive, foreign)))
    return model


def reduce_estimator(model: Any) -> tuple[Any, ...]:
    name, state = _public_name(type(model)), model.__getstate__()
    kind = name if name and type(model) is public(name) else type(model)
    if name is None or not model.__sklearn_is_fitted__():
        return _unpickle, (kind,), state
    try:
        archive, foreign = _packed(name, state)
        header = json.dumps(archive.header, default=_plain)
        # A trial, so that no pickle is written that would not load.
        loaded = vars(_unpacked(Archive(json.loads(header), archive.arrays), foreign))
        beside = {key: own for key, own in state.items() if not _is_held(key, own, loaded)}
    except (AttributeError, KeyError, RuntimeError, TypeError, ValueError):
        return _unpickle, (kind,), state  # The user has changed its parts, and they make no file.
    arrays: dict[str, Any] = {"header": np.frombuffer(header.encode(), np.uint8), **archive.arrays}
    np.savez(file := BytesIO(), **arrays)
    return _unpickle, (kind, file.getvalue(), foreign), beside


def reduce_diagnostics(diagnostics: Diagnostics) -> tuple[Any, ...]:
    entries = json.loads(json.dumps(pack_diagnostics(diagnostics), default=_plain))
    # The advice may repeat a transformer of the user's.
    return _unpickle, ("Diagnostics", entries | {"advice": diagnostics.advice})


def _packed(name: str, state: dict[str, Any]) -> tuple[Archive, Any]:
    """The file's contents, and the user's own objects that loading it needs."""
    model = public(name)()  # A subclass may have settings that the file does not know.
    vars(model).update(state)
    if not name.startswith("nn."):
        return pack_model(model), transformers_of(state.get("disentangler_", model))
    trained = {"encoder": model.encoder_.network, "decoder": model.decoder_.network}
    own = {part: module for part, module in trained.items() if state[part] is not None}
    return model._contents(), {**own, "device": str(model.encoder_[0].mean.device)}


def _unpacked(archive: Archive, foreign: Any) -> Any:
    if archive.header["format"] != NETWORK_FORMAT:
        return unpack_model(archive, _SOURCE, foreign)
    from ..nn._load import from_archive

    return from_archive(archive, _SOURCE, **foreign)


def _is_held(name: str, own: Any, loaded: Mapping[str, Any]) -> bool:
    """Whether the file gives this attribute back as it is."""
    if name not in loaded or type(own) is not type(back := loaded[name]):
        return False
    if isinstance(own, np.ndarray):
        return bool(own.dtype == back.dtype)
    if name in ("encoder_", "decoder_"):
        return _build(own) == _build(back)
    return name.startswith("_") or bool(own == back)


def _build(network: Any) -> tuple[Any, ...]:
    """What a user may change of a torch module, besides its weights."""
    weights = [(each.dtype, each.device, each.requires_grad) for each in network.parameters()]
    return repr(network), network.training, weights


def _plain(unusual: Any) -> Any:
    """Any other object is only named in the file, and so travels beside it."""
    is_numpy = isinstance(unusual, np.generic | np.ndarray)
    return unusual.tolist() if is_numpy else type(unusual).__name__


def _public_name(kind: type) -> str | None:
    """Of the exported class that this one is or derives from."""
    for base in kind.__mro__:
        name = "nn." * base.__module__.startswith("isofactor.nn.") + base.__name__
        if base is public(name, None):
            return name
    return None


_unpickle.__module__ = "isofactor"
