"""Calls into any generator that has `mapping` and `synthesis`: arrays in, checked arrays out."""

import warnings
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .._input.resizing import target_size
from .._util.checks import check_integer
from .._util.evaluating import evaluating
from .._util.types import Floats

MOST_BATCH = 32
_PIXELS_AT_ONCE = 1 << 17
_MOST_Z_DIM = 1 << 14
# Between two calls with one w, as a share of the image's range: above rounding, below noise.
_REPEAT_TOLERANCE = 1e-3
_MOST_COLOURS = 4
_FAR_ABOVE_WHITE = 20


class Generator:
    def __init__(self, model: Any, z_dim: int | None) -> None:
        for method in ("mapping", "synthesis"):
            if not callable(getattr(model, method, None)):
                raise ValueError(
                    f"The generator needs mapping(z) and synthesis(w), but this "
                    f"{type(model).__name__} has no {method}. load_stylegan2(path) gives one."
                )
        if z_dim is None and not hasattr(model, "z_dim"):
            raise ValueError(
                "The generator has no z_dim attribute, so give z_dim, the length of z."
            )
        self._model = model
        self.z_dim = check_integer("z_dim", model.z_dim if z_dim is None else z_dim, 1, _MOST_Z_DIM)
        z = np.random.RandomState(0).standard_normal((2, self.z_dim))
        w = self._call("mapping", z)
        # Some generators repeat w for every layer. One copy is enough for the PCA.
        self._repeats = w.ndim == 3 and bool((w == w[:, :1]).all())
        self._w_shape = w.shape[1:]
        self._some_w = self.mapping(z)[:1]
        self.w_dim = self._some_w.shape[1]

    def mapping(self, z: Floats) -> Floats:
        w = self._call("mapping", z)
        return (w[:, 0] if self._repeats else w).reshape(len(z), -1).double().cpu().numpy()

    @cached_property
    def native_shape(self) -> tuple[int, ...]:
        """``(H, W, C)``. Finding it also shows whether an image depends on w alone."""
        first, second = (self._synthesis(self._some_w) for _ in range(2))
        if (first - second).abs().max() > _REPEAT_TOLERANCE * (first.max() - first.min()):
            raise ValueError(
                "synthesis gave two different images for one w, so the factors would not be the "
                "only ones. Fix the generator's noise, and call its eval()."
            )
        _, channels, height, width = first.shape
        if width <= _MOST_COLOURS < min(channels, height):
            raise ValueError(
                f"synthesis must return (n, C, H, W), but its images are {channels} x {height} x "
                f"{width}, with the channels last. Return images.permute(0, 3, 1, 2)."
            )
        if first.min() >= 0 and first.max() > _FAR_ABOVE_WHITE:
            warnings.warn(
                f"synthesis gave values up to {first.max():.0f}, but -1 is taken for black and 1 "
                "for white. If they run from 0 to 255, return images / 127.5 - 1.",
                stacklevel=2,
            )
        return height, width, channels

    def image_shape(self, size: int | None) -> tuple[int, ...]:
        """`size` is the longer side, or None for the generator's own."""
        if size is None:
            return self.native_shape
        width, height = target_size(np.empty((*self.native_shape[:2], 0)), size)
        return height, width, self.native_shape[2]

    def render(self, w: Floats, size: int | None, advance: Callable[[int], object]) -> Floats:
        """``(n, H, W, C)`` images, in which 0 is black and 1 is white. Nothing is clipped."""
        shape, native = self.image_shape(size), self.native_shape
        images = np.empty((len(w), *shape), np.float32)
        # Rounding depends on the batch. A power of two keeps it the same when w comes in parts.
        step = MOST_BATCH
        while step > 1 and step * native[0] * native[1] > _PIXELS_AT_ONCE:
            step //= 2
        for start in range(0, len(w), step):
            batch = self._synthesis(w[start : start + step])
            if shape != native:
                batch = functional.interpolate(batch, shape[:2], mode="bilinear", antialias=True)
            images[start : start + step] = ((batch + 1) / 2).permute(0, 2, 3, 1).cpu().numpy()
            advance(len(batch))
        return images

    def _synthesis(self, w: Floats) -> Tensor:
        if self._repeats:
            w = np.tile(w, self._w_shape[0])
        images = self._call("synthesis", w.reshape(-1, *self._w_shape))
        if images.ndim != 4:
            raise ValueError(f"synthesis must return (n, C, H, W), not {tuple(images.shape)}.")
        return images.float()

    @torch.no_grad()
    def _call(self, method: str, rows: Floats) -> Tensor:
        function = getattr(self._model, method)
        with evaluating(self._model, function, *getattr(self._model, "__dict__", {}).values()):
            output = function(torch.from_numpy(rows).to(self._like()))
        if not isinstance(output, Tensor) or output.ndim < 2 or len(output) != len(rows):
            got = tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__
            raise ValueError(
                f"{method} must return a tensor with a row for each row of its input. Given "
                f"{len(rows)}, it returned {got}."
            )
        if not output.isfinite().all():
            raise ValueError(f"The generator's {method} gave NaN or infinity.")
        return output

    def _like(self) -> Tensor:
        """A tensor with the model's device and type. The model may have moved since last time."""
        model = self._model
        own = chain(model.parameters(), model.buffers()) if isinstance(model, nn.Module) else ()
        return next((t for t in own if t.is_floating_point()), torch.empty(0, dtype=torch.float32))
