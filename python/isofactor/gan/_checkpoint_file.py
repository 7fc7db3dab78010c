"""Open a PyTorch checkpoint or a safetensors file without running anything in it."""

import os
import re
import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import torch
from torch.torch_version import TorchVersion

from .._util.libraries import import_extra, parsing

# Crafted files get past weights_only in earlier ones (CVE-2025-32434, CVE-2026-24747).
_FIRST_SAFE_TORCH = "2.10"
_ZIP = b"PK\x03\x04"
# Before PyTorch 1.6, a checkpoint began with this number in a pickle of its own.
_OLD_FORMAT_MARK = (0x1950A86A20F9469CFC6C).to_bytes(10, "little")
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
# The length of a JSON header in eight bytes, and then the header.
_SAFETENSORS = re.compile(rb".{4}\x00{4}\{", re.DOTALL)
_FAILED_DOWNLOAD = re.compile(rb"<!doctype|<html|<\?xml|version https://git-lfs", re.IGNORECASE)


def read_checkpoint(path: Path) -> Any:
    """The content decides how the file is read, since checkpoints go by many suffixes."""
    with open(path, "rb") as file:
        start = file.read(64)
    if _SAFETENSORS.match(start):
        return _read_safetensors(path)
    if start.startswith(_ZIP) or _OLD_FORMAT_MARK in start:
        return _read_torch(path)
    if _PICKLE.match(start):
        raise ValueError(
            "this is a Python pickle, as NVIDIA's .pkl files are. Those run code when they are "
            "opened, so isofactor never opens them. If you trust the file, convert it with "
            "convert_weight.py of rosinality/stylegan2-pytorch (from TensorFlow) or "
            "export_weights.py of dvschultz/stylegan2-ada-pytorch, and give the .pt file."
        )
    if _FAILED_DOWNLOAD.search(start):
        raise ValueError("this is a web page or a Git LFS pointer, not the weights. Download them.")
    fault = "neither a PyTorch checkpoint nor a safetensors file" if start else "empty"
    raise ValueError(f"the file is {fault}.")


def _read_safetensors(path: Path) -> Any:
    safetensors = import_extra("safetensors.torch", str(path), "torch")
    with parsing("a safetensors file"):
        return safetensors.load_file(os.fspath(path))


def _read_torch(path: Path) -> Any:
    if TorchVersion(torch.__version__) < _FIRST_SAFE_TORCH:
        raise ValueError(
            f"PyTorch {torch.__version__} cannot open a checkpoint safely. Upgrade it to "
            f"{_FIRST_SAFE_TORCH} or later, or give the tensors as a safetensors file."
        )
    from torch.serialization import get_safe_globals, safe_globals  # Since PyTorch 2.5.

    # Training saves its flags. Leaving safe_globals would also undo a caller's own allowance.
    allowed: list[Any] = [] if Namespace in get_safe_globals() else [Namespace]
    try:
        with open(path, "rb") as file, safe_globals(allowed), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return torch.load(file, map_location="cpu", weights_only=True)
    except MemoryError:
        raise
    # PyTorch's own messages advise turning the protection off, so they are not passed on.
    except Exception as error:
        if called := re.search(r"GLOBAL ([\w.]+)", str(error)):
            raise ValueError(
                f"the file holds more than tensors: opening it would call {called[1]}, so it was "
                "not opened. Save only the generator's state_dict() where the file was made."
            ) from None
        raise ValueError(
            "the file is cut off or damaged, or it is not what torch.save writes by default."
        ) from None
