"""The networks' file format: tensors and a versioned header in a pickle-free archive."""

from typing import Any

import torch
from torch import Tensor

from .._util.archive import NETWORK_FORMAT, Archive, FilePath, read_archive, write_model

FORMAT, VERSION = NETWORK_FORMAT, 2

Header = dict[str, Any]


def write_network(path: FilePath, header: Header, tensors: dict[str, Tensor]) -> None:
    write_model(pack_network(header, tensors), path)


def read_network(path: FilePath) -> tuple[Header, dict[str, Tensor]]:
    return unpack_network(read_archive(path), path)


def pack_network(header: Header, tensors: dict[str, Tensor]) -> Archive:
    arrays = {name: value.detach().cpu().numpy() for name, value in tensors.items()}
    return Archive({"format": FORMAT, "version": VERSION, **header}, arrays)


def unpack_network(archive: Archive, path: FilePath) -> tuple[Header, dict[str, Tensor]]:
    if archive.header["format"] != FORMAT:
        raise ValueError(f"{path} is not a saved network. For other models, use isofactor.load.")
    if (version := archive.header.get("version")) not in range(1, VERSION + 1):
        raise ValueError(
            f"{path} has version {version!r} of the network format, and this isofactor reads "
            f"up to version {VERSION}. Upgrade isofactor."
        )
    try:
        return archive.header, {name: torch.tensor(a) for name, a in archive.arrays.items()}
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error


def named_under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}
