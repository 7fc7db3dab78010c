"""The networks' file format: tensors and a versioned header in a pickle-free archive."""

import torch
from torch import Tensor

from .._util.archive import NETWORK_FORMAT, Archive, FilePath

VERSION = 2


def check_format(archive: Archive, path: FilePath) -> Archive:
    if archive.header["format"] != NETWORK_FORMAT:
        raise ValueError(f"{path} is not a saved network. For other models, use isofactor.load.")
    if (version := archive.header.get("version")) not in range(1, VERSION + 1):
        raise ValueError(
            f"{path} has version {version!r} of the network format, and this isofactor reads "
            f"up to version {VERSION}. Upgrade isofactor."
        )
    return archive


def put_tensors(archive: Archive, prefix: str, tensors: dict[str, Tensor]) -> None:
    archive.arrays.update({prefix + name: t.detach().cpu().numpy() for name, t in tensors.items()})


def tensors_under(prefix: str, archive: Archive) -> dict[str, Tensor]:
    names = [name for name in archive.arrays if name.startswith(prefix)]
    return {name.removeprefix(prefix): torch.tensor(archive.arrays[name]) for name in names}
