"""Autoencoders: the Hessian autoencoder and its baselines. They need the ``torch`` extra."""

try:
    import torch  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    raise ModuleNotFoundError(
        "The autoencoders and the GAN tools need PyTorch, which is not installed. "
        "Run: pip install 'isofactor[torch]'",
        name="torch",
    ) from None

from ._hlle_loss import hlle_loss
from ._load import load
from ._models import IRMAE, VAE, Autoencoder, HessianAutoencoder

__all__ = ["IRMAE", "VAE", "Autoencoder", "HessianAutoencoder", "hlle_loss", "load"]
