"""Finds a pretrained network's files: in a folder, in the hub's cache, or on the hub."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from ..._util.checksum import sha256_of
from ..._util.errors import InputError
from ..._util.messages import Setting

_CONFIG, _PROCESSORS = "config.json", ("preprocessor_config.json", "processor_config.json")
_WHOLE, _INDEX = "model.safetensors", "model.safetensors.index.json"


@dataclass(frozen=True)
class Weights:
    source: str  # NAME@COMMIT on the hub, or a folder's absolute path.
    folder: Path
    digest: str  # SHA-256 of the safetensors files, one after the other.

    @classmethod
    def find(cls, source: str) -> "Weights":
        if (folder := Path(source).expanduser()).is_dir():
            folder = folder.resolve()
            source = str(folder)
        elif source.startswith(("/", ".", "~")):
            raise InputError(f"The network's weights should be in {source}, which is no folder.")
        else:
            name, _, revision = source.partition("@")
            folder = _fetched(name, revision or None)
            source = f"{name}@{folder.name}"
        files = [folder / name for name in _weight_files(folder)]
        if not files or not all(file.is_file() for file in (folder / _CONFIG, *files)):
            raise InputError(
                f"{source} must hold {_CONFIG} and {_WHOLE}, as save_pretrained writes them. "
                "Weights in other formats are not read, since a pickle can run code."
            )
        stamps = tuple((file, file.stat().st_size, file.stat().st_mtime_ns) for file in files)
        return cls(source, folder, _digest(stamps))

    @property
    def has_processor(self) -> bool:
        own, shared = (self.folder / name for name in _PROCESSORS)
        return own.is_file() or (shared.is_file() and "image_processor" in _json_in(shared))


def import_vision(module: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"A pretrained network as the view needs {error.name}. "
            "Install it with: pip install 'isofactor[vision]'",
            name=error.name,
        ) from error


def _fetched(name: str, asked: str | None) -> Path:
    """The hub is asked only for what its cache lacks, so weights do not change under a model."""
    hub, errors = import_vision("huggingface_hub"), import_vision("huggingface_hub.errors")

    def fetch(file: str, revision: str | None, is_optional: bool = False) -> str | None:
        cached = hub.try_to_load_from_cache(name, file, revision=revision)
        if isinstance(cached, str) or (cached is not None and is_optional):
            return cached if isinstance(cached, str) else None  # The cache knows it is absent.
        try:
            return hub.hf_hub_download(name, file, revision=revision)
        except errors.EntryNotFoundError as error:
            if isinstance(error, errors.LocalEntryNotFoundError) or not is_optional:
                raise
            return None

    try:
        folder = Path(str(fetch(_CONFIG, asked))).parent
        commit = folder.name
        if fetch(_WHOLE, commit, is_optional=True) is None:
            fetch(_INDEX, commit, is_optional=True)
            for shard in _weight_files(folder):
                fetch(shard, commit)
        has_own = fetch(_PROCESSORS[0], commit, is_optional=True)
        # With no connection, a cache that holds the usual file will do.
        with suppress(*[errors.LocalEntryNotFoundError] * bool(has_own)):
            fetch(_PROCESSORS[1], commit, is_optional=True)
    except InputError:
        raise
    except Exception as error:  # The hub's client passes on the errors of its HTTP library.
        raise InputError(
            f"{name!r} is no folder and is not in the cache of the Hugging Face hub, and it could "
            f"not be downloaded ({type(error).__name__}). Check the name, any commit, and the "
            f"connection. Or run `hf download {name} --local-dir FOLDER` on another machine, copy "
            "that folder here, and fit with ",
            Setting("view", "hub:FOLDER"),
            ".",
        ) from error
    return folder


def _weight_files(folder: Path) -> list[str]:
    if (folder / _WHOLE).is_file():
        return [_WHOLE]
    shards = _json_in(folder / _INDEX).get("weight_map") if (folder / _INDEX).is_file() else None
    names = sorted(set(map(str, shards.values()))) if isinstance(shards, dict) else []
    are_plain = all(name.endswith(".safetensors") and name == Path(name).name for name in names)
    return names if are_plain else []


def _json_in(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (TypeError, ValueError) as error:
        raise InputError(f"{file} is damaged: it holds no JSON object.") from error


@lru_cache(maxsize=8)
def _digest(stamps: tuple[tuple[Path, int, int], ...]) -> str:
    """The sizes and times make a changed file miss the cache."""
    return sha256_of(*(path for path, *_ in stamps))
