"""Layers without weights. Most carry samples and factors to and from the networks."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Standardise(nn.Module):
    """Centre the samples, and put an image's channels first.

    All features share one scale, because separate scales would change the manifold's geometry.
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, mean: Tensor, scale: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", mean)
        self.register_buffer("scale", scale)

    def forward(self, samples: Tensor) -> Tensor:
        centred = samples.reshape(len(samples), *self.mean.shape) - self.mean
        standard = (centred / self.scale).float()
        if self.mean.ndim == 3:
            return standard.permute(0, 3, 1, 2).contiguous()
        return standard[:, None] if self.mean.ndim == 2 else standard


class Restore(Standardise):
    """The inverse of `Standardise`."""

    def forward(self, standard: Tensor) -> Tensor:
        if self.mean.ndim == 3:
            standard = standard.permute(0, 2, 3, 1)
        elif self.mean.ndim == 2:
            standard = standard[:, 0]
        return standard.to(self.mean.dtype) * self.scale + self.mean


class ToCircles(nn.Module):
    """Replace each periodic factor by its cosine and sine, which have no jump at ±π."""

    def __init__(self, periodic: Sequence[bool]) -> None:
        super().__init__()
        self.periodic = tuple(periodic)

    def forward(self, factors: Tensor) -> Tensor:
        if not any(self.periodic):
            return factors.float()
        columns: list[Tensor] = []
        for column, is_angle in zip(factors.float().unbind(1), self.periodic, strict=True):
            columns += [column.cos(), column.sin()] if is_angle else [column]
        return torch.stack(columns, dim=1)


class ToAngles(ToCircles):
    """The inverse of `ToCircles`."""

    def forward(self, code: Tensor) -> Tensor:
        if not any(self.periodic):
            return code
        parts = code.split([1 + is_angle for is_angle in self.periodic], dim=1)  # type: ignore[no-untyped-call]
        columns = [_angle(part) if part.shape[1] == 2 else part[:, 0] for part in parts]
        return torch.stack(columns, dim=1)


class Scale(nn.Module):
    def __init__(self, gain: float) -> None:
        super().__init__()
        self.gain = gain

    def forward(self, values: Tensor) -> Tensor:
        return values * self.gain


class Sine(nn.Module):
    def forward(self, phases: Tensor) -> Tensor:
        return phases.sin()


class FirstHalf(nn.Module):
    """The means, from a code of means and log-variances."""

    def forward(self, code: Tensor) -> Tensor:
        return code[:, : code.shape[1] // 2]


def _angle(pair: Tensor) -> Tensor:
    angle = torch.atan2(pair[:, 1], pair[:, 0])
    # float32 rounds π upwards, out of the range [-π, π).
    return angle.clamp(-3.1415925, 3.1415925)
