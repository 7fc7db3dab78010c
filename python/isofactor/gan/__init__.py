"""Manifolds with known factors, cut out of a GAN. They need the ``torch`` extra."""

try:
    from ._ganspace import GANSpace
except ModuleNotFoundError as error:
    if error.name == "torch":
        raise ModuleNotFoundError(
            "The GAN tools need PyTorch, which is not installed. "
            "Run: pip install 'isofactor[torch]'",
            name="torch",
        ) from None
    raise

from ..datasets._gan_presets import PRESETS
from ._manifold_file import load_manifold
from ._stylegan2 import load_stylegan2

__all__ = ["PRESETS", "GANSpace", "load_manifold", "load_stylegan2"]
