"""The term that turns an autoencoder into a Hessian autoencoder."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ._fixed_layers import ToCode


def hlle_loss(code: Tensor, targets: Any, periodic: Any = None, n_classes: Any = None) -> Tensor:
    """The squared distance of a batch's codes from their targets, averaged over rows and factors.

    Parameters
    ----------
    code : the encoder's output, ``(batch, d)``. It may give every periodic factor as two adjacent
        columns, the cosine and the sine, which a network learns far more easily than an angle.
    targets : the batch's rows of ``Disentangler.embedding_``, ``(batch, d)``, array or tensor.
    periodic : ``Disentangler.periodic_``. Such factors are compared as points on the unit circle.
    n_classes : for each factor, its number of classes if it is a category, and otherwise 0. `code`
        then has a column for each class, which is compared with that class's indicator.

    Examples
    --------
    >>> import torch
    >>> import isofactor as iso
    >>> iso.nn.hlle_loss(torch.zeros(1, 2), [[1.0, 3.0]]).item()
    5.0

    An angle of 0, given as its cosine and sine:

    >>> iso.nn.hlle_loss(torch.tensor([[1.0, 0.0]]), [[0.0]], periodic=[True]).item()
    0.0
    """
    dtype = torch.promote_types(code.dtype, torch.float32)  # Half precision would blur the targets.
    targets = torch.as_tensor(targets, dtype=dtype, device=code.device)
    if targets.ndim == 1 and code.shape[:-1] == (1,):  # NumPy takes a tensor of one for a number.
        targets = targets[None]
    if code.ndim != 2 or targets.ndim != 2 or len(code) != len(targets):
        raise ValueError(
            "code and targets must each have one row for every sample of the batch, "
            f"but their shapes are {tuple(code.shape)} and {tuple(targets.shape)}."
        )
    d = targets.shape[1]
    flags = np.zeros(d, bool) if periodic is None else np.asarray(periodic)
    if flags.shape != (d,) or flags.dtype != bool:
        raise ValueError(f"periodic must hold one bool for each of the {d} factors.")
    counts = np.zeros(d, int) if n_classes is None else np.asarray(n_classes)
    if counts.shape != (d,) or counts.dtype.kind not in "iu" or (counts < 0).any():
        raise ValueError(f"n_classes must hold one count for each of the {d} factors.")
    to_code = ToCode(flags.tolist(), counts.tolist())
    wanted = to_code.spread(targets)
    # No gradient would pass through the number of a class.
    allowed = sorted({wanted.shape[1]} if counts.any() else {d, wanted.shape[1]})
    if code.shape[1] not in allowed:
        widths = " or ".join(map(str, allowed))
        raise ValueError(f"code must have {widths} columns, not {code.shape[1]}.")
    found = code if code.shape == wanted.shape else to_code.spread(code.to(dtype))
    return (found - wanted).square().sum() / targets.numel()
