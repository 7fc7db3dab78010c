"""A torch Dataset or DataLoader as an array, in a file so that it need not fit in memory."""

from tempfile import TemporaryFile
from typing import Any

import numpy as np
import torch
from torch.utils.data import (
    DataLoader,
    Dataset,
    IterableDataset,
    RandomSampler,
    SubsetRandomSampler,
)

from .._numerics.matrix import as_matrix

_ITEMS_AT_ONCE = 256


def as_array(X: Any) -> Any:
    """Anything else is left as it is. Items are read once, since targets belong to fixed rows."""
    if not isinstance(X, Dataset | DataLoader):
        return X
    forms = set()
    # Starting a loader draws from the global generator.
    with TemporaryFile() as file, torch.random.fork_rng([]):
        for batch in _in_order(X) if isinstance(X, DataLoader) else DataLoader(X, _ITEMS_AT_ONCE):
            tensor = batch[0] if isinstance(batch, tuple | list) else batch
            if not isinstance(tensor, torch.Tensor):
                raise ValueError(
                    "Each item of X must be a tensor, or a tuple that begins with one, "
                    f"not a {type(tensor).__name__}."
                )
            samples = as_matrix(tensor.cpu(), 1, unchecked=True)
            forms.add((samples.values.dtype.name, samples.sample_shape))
            file.write(samples.dense("Reading X").tobytes())
        if len(forms) != 1:
            raise ValueError(f"X must give samples of one type and shape, not {forms or 'none'}.")
        file.flush()
        dtype, shape = forms.pop()
        return np.memmap(file, dtype, "r").reshape(-1, *shape)


def _in_order(loader: DataLoader[Any]) -> DataLoader[Any]:
    """With no shuffle and no dropped batch, or the user could not tell whose row is which."""
    if loader.batch_size is None:  # The batches are of the user's own making.
        return loader
    sampler: Any = loader.sampler
    if isinstance(sampler, RandomSampler | SubsetRandomSampler):
        sampler = sorted(sampler)
    return DataLoader(
        loader.dataset,
        loader.batch_size,
        sampler=None if isinstance(loader.dataset, IterableDataset) else sampler,
        num_workers=loader.num_workers,
        collate_fn=loader.collate_fn,
        worker_init_fn=loader.worker_init_fn,
    )
