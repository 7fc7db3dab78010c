"""The generator's tensors among a checkpoint's contents, handed out by name and shape."""

import re
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from .._util.naming import name_some
from .._util.runtime import require_memory

_GENERATOR = "g_ema"
# What DataParallel and torch.compile put before each name.
_WRAPPERS = re.compile(r"^(module\.|_orig_mod\.)+")
_LAYOUT = "a StyleGAN2 generator in the layout of rosinality/stylegan2-pytorch"


class Weights:
    def __init__(self, checkpoint: Any) -> None:
        self._left = _generator_entries(checkpoint)
        self.stated_depth = _stated_depth(checkpoint)
        if "input.input" not in self and "style.1.weight" not in self:
            found = name_some(list(self._left)) or "nothing"
            raise ValueError(
                f'this is not {_LAYOUT}, alone or under "g_ema". It holds {found}. If one of those '
                "is the generator, save that entry by itself."
            )
        count = sum(entry.numel() for entry in self._left.values() if isinstance(entry, Tensor))
        require_memory(8 * count, "its weights", "Use a smaller generator.")

    def __contains__(self, name: str) -> bool:
        return name in self._left

    def has_any(self, prefix: str) -> bool:
        return any(name.startswith(prefix) for name in self._left)

    def take(self, name: str, *shape: int | None) -> Tensor:
        """A float32 copy. None stands for any length."""
        if name not in self:
            raise ValueError(f"the tensor {name} is missing, so this is not all of {_LAYOUT}.")
        tensor = self._left.pop(name)
        is_dense = isinstance(tensor, Tensor) and tensor.layout == torch.strided and tensor.is_cpu
        if not (is_dense and tensor.is_floating_point()):
            raise ValueError(f"{name} is not a plain tensor of floating-point numbers.")
        lengths = zip(shape, tensor.shape, strict=False)
        fits = all(length > 0 and wanted in (None, length) for wanted, length in lengths)
        if tensor.ndim != len(shape) or not fits:
            needed = ", ".join("any" if length is None else str(length) for length in shape)
            raise ValueError(
                f"{name} has the shape {tuple(tensor.shape)}, but the other layers need ({needed})."
            )
        copy = tensor.detach().to(torch.float32, copy=True)
        if not copy.isfinite().all():
            raise ValueError(f"{name} holds NaN or infinity, as after a training that diverged.")
        return copy

    def check_all_taken(self) -> None:
        """To leave out a fork's extra layers would give wrong images without a word."""
        if self._left:
            raise ValueError(
                f"it holds tensors that {_LAYOUT} lacks: {name_some(list(self._left))}."
            )


def _generator_entries(checkpoint: Any) -> dict[str, Any]:
    if isinstance(checkpoint, Mapping):
        checkpoint = checkpoint.get(_GENERATOR, checkpoint)
    if not isinstance(checkpoint, Mapping):
        raise ValueError(
            f"it holds a {type(checkpoint).__name__}, not the named tensors of {_LAYOUT}."
        )
    entries = {str(name): entry for name, entry in checkpoint.items()}
    # safetensors has no nesting, so a whole checkpoint has its parts as prefixes.
    prefix = f"{_GENERATOR}."
    inner = {name[len(prefix) :]: t for name, t in entries.items() if name.startswith(prefix)}
    entries = {_WRAPPERS.sub("", name): entry for name, entry in (inner or entries).items()}
    entries.pop("latent_avg", None)  # Only truncation uses it.
    return entries


def _stated_depth(checkpoint: Mapping[Any, Any]) -> int | None:
    """The number of mapping layers, by a training checkpoint's flags or its other generator."""
    flags, other = checkpoint.get("args"), checkpoint.get("g")
    flags = flags if isinstance(flags, Mapping) else getattr(flags, "__dict__", {})
    if isinstance(depth := flags.get("n_mlp"), int):
        return depth
    names = other if isinstance(other, Mapping) else [n for n in checkpoint if str(n)[:2] == "g."]
    layers = (re.search(r"\bstyle\.(\d+)\.weight$", str(name)) for name in names)
    return max((int(layer[1]) for layer in layers if layer), default=None)
