"""What each kind of autoencoder minimises. Everything else about their training is shared."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from ._fixed_layers import FirstHalf, ToCode, ToFactors
from ._hlle_loss import hlle_loss

_FIRST_NOISE, _NOISY_SHARE, _MOST_ROWS_FOR_NOISE = 0.6, 0.35, 256
# Far above the prior's 0, and far below where exp overflows.
_LARGEST_LOG_VARIANCE = 10


class Step(NamedTuple):
    """One batch, and where training stands."""

    samples: Tensor
    """Standardised, so that a mean squared error is a share of the data's variance."""
    targets: Tensor | None
    progress: float
    """From 0 at the first step to 1 at the last."""
    generator: torch.Generator

    def noise(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self.generator).to(self.samples)


class Objective(nn.Module):
    """The plain autoencoder. A sample passes through the four parts in the order listed."""

    def __init__(self, encoder: nn.Module, decoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder
        self.to_factors: nn.Module = nn.Identity()
        self.from_factors = ToCode([])
        self.decoder = decoder

    def forward(self, step: Step) -> dict[str, Tensor]:
        """The loss, and each of its terms before weighting."""
        code = self.to_factors(self.encoder(step.samples))
        if step.progress < _NOISY_SHARE:
            # Fading noise makes near codes decode alike. Without it the code tears the manifold.
            level = _FIRST_NOISE * (1 - step.progress / _NOISY_SHARE)
            code = code + level * _noise_shaped_like(code, step)
        error = self._error(code, step)
        return {"loss": error, "reconstruction": error}

    def _error(self, factors: Tensor, step: Step) -> Tensor:
        return mse_loss(self.decoder(self.from_factors(factors)), step.samples)


class RankObjective(Objective):
    """IRMAE: gradient descent through a chain of linear layers favours a code of low rank."""

    def __init__(self, encoder: nn.Module, decoder: nn.Module, d: int, depth: int) -> None:
        super().__init__(encoder, decoder)
        layers = [nn.Linear(d, d, bias=False) for _ in range(depth)]
        for layer in layers:
            # A product of random matrices starts at rank one, and would lose a factor for good.
            nn.init.eye_(layer.weight)
        self.to_factors = nn.Sequential(*layers)


class VariationalObjective(Objective):
    def __init__(self, encoder: nn.Module, decoder: nn.Module, kl_weight: float) -> None:
        super().__init__(encoder, decoder)
        self.to_factors = FirstHalf()
        self._kl_weight = kl_weight

    def forward(self, step: Step) -> dict[str, Tensor]:
        mean, log_variance = self.encoder(step.samples).chunk(2, dim=1)
        log_variance = log_variance.clamp(max=_LARGEST_LOG_VARIANCE)
        error = self._error(mean + step.noise(*mean.shape) * (log_variance / 2).exp(), step)
        kl = (mean.square() + log_variance.expm1() - log_variance).sum() / (2 * len(mean))
        # The bound adds KL to the squared error summed over features, and `error` is their mean.
        weight = self._kl_weight / step.samples[0].numel()
        return {"loss": error + weight * kl, "reconstruction": error, "kl": kl}


class HessianObjective(Objective):
    def __init__(
        self,
        encoder: nn.Module,
        decoder: nn.Module,
        to_code: ToCode,
        hlle_weight: float,
        head_start: float,
        has_nuisance: bool,
    ) -> None:
        super().__init__(encoder, decoder)
        self.to_factors, self.from_factors = ToFactors(to_code.periodic, to_code.n_classes), to_code
        self._hlle_weight, self._head_start = hlle_weight, head_start
        self._spares_encoder = has_nuisance and hlle_weight > 0

    def forward(self, step: Step) -> dict[str, Tensor]:
        code, kinds = self.encoder(step.samples), self.from_factors
        distance = hlle_loss(code, step.targets, kinds.periodic, kinds.n_classes or None)
        if self._spares_encoder:
            # The error would teach the encoder to slip what the targets overlook into the code.
            code = code.detach()
        if step.progress < self._head_start:
            # The decoder starts on the targets, and is handed over to the encoder bit by bit.
            code = self.from_factors(step.targets).lerp(code, step.progress / self._head_start)
        error = self._error(self.to_factors(code), step)
        loss = error + self._hlle_weight * distance
        return {"loss": loss, "reconstruction": error, "hlle": distance}


def _noise_shaped_like(code: Tensor, step: Step) -> Tensor:
    """Noise with the batch's own covariance, which favours no axes and rewards no copied factor."""
    centred = code - code.mean(dim=0)
    root = centred[:_MOST_ROWS_FOR_NOISE]
    return step.noise(len(code), len(root)) @ root / len(root) ** 0.5
