"""Samples as tensors, a few rows at a time, so that the data are never copied whole."""

import numpy as np
import torch
from torch import Tensor

from .._numerics.matrix import SampleMatrix
from .._numerics.moments import column_moments
from .._util.errors import DeviceError
from .._util.messages import Setting
from .._util.types import Ints
from ._fixed_layers import Standardise


def take_rows(samples: SampleMatrix, rows: Ints, device: torch.device) -> Tensor:
    block = samples.values[rows]
    return torch.from_numpy(block.toarray() if samples.is_sparse else block).to(device)


def fit_standardise(samples: SampleMatrix) -> Standardise:
    mean, variances = column_moments(samples)
    if not variances.any():
        raise ValueError("All rows of X are equal, so there is nothing to learn.")
    dtype = torch.float32 if samples.values.dtype == np.float32 else torch.float64
    return Standardise(
        torch.tensor(mean.reshape(samples.sample_shape), dtype=dtype),
        torch.tensor(variances.mean() ** 0.5, dtype=dtype),
    )


def usable_device(device: str | torch.device) -> torch.device:
    try:
        chosen = torch.device(device)
    except (RuntimeError, TypeError):
        raise ValueError(
            f'device must be a torch device such as "cpu" or "cuda", not {device!r}.'
        ) from None
    try:
        torch.zeros(1, device=chosen).cpu()
    except (AssertionError, ImportError, RuntimeError) as error:
        cause = str(error).splitlines()[0].split(". ")[0]
        raise DeviceError(
            f'PyTorch cannot use the device "{chosen}" here ({cause}). Use ',
            Setting("device", "cpu"),
            ".",
        ) from None
    return chosen
