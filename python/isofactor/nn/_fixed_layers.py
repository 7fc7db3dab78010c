"""Layers without weights. Most carry samples and factors to and from the networks."""

from collections.abc import Sequence
from itertools import zip_longest

import torch
from torch import Tensor, nn

_MOST_CHANNELS = 4


def has_channels_first(shape: Sequence[int]) -> bool:
    """As torch lays out an image. Any other sample of three axes has them last."""
    return len(shape) == 3 and shape[0] <= _MOST_CHANNELS < min(shape[1:])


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
        if self.mean.ndim == 3 and not has_channels_first(self.mean.shape):
            return standard.permute(0, 3, 1, 2).contiguous()
        return standard[:, None] if self.mean.ndim == 2 else standard


class Restore(Standardise):
    """The inverse of `Standardise`."""

    def forward(self, standard: Tensor) -> Tensor:
        if self.mean.ndim == 3 and not has_channels_first(self.mean.shape):
            standard = standard.permute(0, 2, 3, 1)
        elif self.mean.ndim == 2:
            standard = standard[:, 0]
        return standard.to(self.mean.dtype) * self.scale + self.mean


class ToCode(nn.Module):
    """Factors as the networks hold them, in columns that have no jump and no false order.

    An angle becomes its cosine and sine, and a category an indicator for each class.
    """

    n_classes: tuple[int, ...] = ()
    """For each factor, 0 unless it is a category. Empty if none is."""

    def __init__(self, periodic: Sequence[bool], n_classes: Sequence[int] = ()) -> None:
        super().__init__()
        self.periodic = tuple(periodic)
        self.n_classes = tuple(n_classes) if any(n_classes) else ()

    @property
    def widths(self) -> list[int]:
        return [count or 1 + turns for turns, count in zip_longest(self.periodic, self.n_classes)]

    def forward(self, factors: Tensor) -> Tensor:
        return self.spread(factors.float())

    def spread(self, factors: Tensor) -> Tensor:
        """In the precision of `factors`."""
        if not any(self.periodic + self.n_classes):
            return factors
        columns: list[Tensor] = []
        kinds = zip_longest(factors.unbind(1), self.periodic, self.n_classes)
        for column, is_angle, count in kinds:
            if count:
                columns += [column.round().clamp(0, count - 1) == k for k in range(count)]
            else:
                columns += [column.cos(), column.sin()] if is_angle else [column]
        return torch.stack(columns, dim=1).to(factors)


class ToFactors(ToCode):
    """The inverse of `ToCode`."""

    def forward(self, code: Tensor) -> Tensor:
        if not any(self.periodic + self.n_classes):
            return code
        kinds = zip_longest(torch.split(code, self.widths, dim=1), self.periodic, self.n_classes)
        columns = [
            part.argmax(1).to(code) if count else _angle(part) if is_angle else part[:, 0]
            for part, is_angle, count in kinds
        ]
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
