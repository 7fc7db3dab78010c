"""Checks of the autoencoders' own arguments."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .._numerics.matrix import SampleMatrix
from ._batches import take_rows
from ._fixed_layers import Standardise
from ._objectives import Objective

MOST_STEPS = 10**9


def check_own_modules(encoder: Any, decoder: Any) -> None:
    for name, module in (("encoder", encoder), ("decoder", decoder)):
        if module is not None and not isinstance(module, nn.Module):
            raise ValueError(f"{name} must be a torch.nn.Module or None, not {module!r}.")


@torch.no_grad()
def check_outputs(
    objective: Objective, standardise: Standardise, samples: SampleMatrix, outputs: int, inputs: int
) -> None:
    """Try both networks on two rows, since a wrong shape could broadcast and train on nonsense."""
    batch = standardise(take_rows(samples, np.arange(2), standardise.mean.device))
    _check_maps("encoder", objective.encoder, batch, (2, outputs))
    _check_maps("decoder", objective.decoder, batch.new_zeros(2, inputs), tuple(batch.shape))


def _check_maps(name: str, module: nn.Module, given: Tensor, wanted: tuple[int, ...]) -> None:
    source, target = (", ".join(["batch", *map(str, own[1:])]) for own in (given.shape, wanted))
    demand = f"The {name} must map a float32 tensor ({source}) to ({target})"
    try:
        output = module(given)
    except RuntimeError as error:
        raise ValueError(f"{demand}, but it failed: {error}") from error
    if not isinstance(output, Tensor):
        raise ValueError(f"{demand}, but it returned a {type(output).__name__}.")
    if output.shape != wanted:
        raise ValueError(f"{demand}, but a batch of 2 gave {tuple(output.shape)}.")
