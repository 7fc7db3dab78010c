"""Turns a saved file back into a fitted autoencoder."""

import torch
from torch import nn

from .._util.archive import Archive, FilePath, read_archive
from ._archive import check_format
from ._arguments import check_own_modules
from ._base import NetworkEstimator
from ._batches import usable_device
from ._models import IRMAE, VAE, Autoencoder, HessianAutoencoder

_CLASSES = {kind.__name__: kind for kind in (Autoencoder, HessianAutoencoder, IRMAE, VAE)}


def load(
    path: FilePath,
    *,
    encoder: nn.Module | None = None,
    decoder: nn.Module | None = None,
    device: str | torch.device = "cpu",
) -> NetworkEstimator:
    """Read a model that `save` wrote, or a checkpoint. No code from the file is run.

    The file holds weights but no code, so a model trained with an `encoder` or a `decoder` of your
    own needs a module of the same build here.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_gene_sets(64)
    >>> iso.nn.Autoencoder(2, epochs=1).fit(X).save("network.npz")
    >>> iso.nn.load("network.npz").transform(X).shape
    (64, 2)
    """
    usable_device(device)
    check_own_modules(encoder, decoder)
    return from_archive(read_archive(path), path, device, encoder, decoder)


def from_archive(
    archive: Archive,
    path: FilePath,
    device: str | torch.device,
    encoder: nn.Module | None = None,
    decoder: nn.Module | None = None,
) -> NetworkEstimator:
    header = check_format(archive, path).header
    modules = {"encoder": encoder, "decoder": decoder}
    try:
        saved = header["settings"]
        unmatched = [name for name in modules if (saved[name] is None) != (modules[name] is None)]
        if not unmatched:
            model = _CLASSES[header["class"]](**{**saved, **modules}, device=device)
            model._restore(archive)
            return model
    except (AttributeError, KeyError, RuntimeError, TypeError, ValueError) as error:
        has_own = encoder is not None or decoder is not None
        fault = "does not fit the modules given" if has_own else "is damaged"
        raise ValueError(f"{path} {fault}: {error}") from error
    name = unmatched[0]
    if modules[name] is None:
        raise ValueError(
            f"{path} was trained with your own {name}, whose code is not in the file. "
            f"Pass a module of the same build: isofactor.nn.load(path, {name}=...)."
        )
    raise ValueError(f"{path} was trained with the built-in {name}, so leave {name}= out.")
