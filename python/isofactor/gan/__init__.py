"""Manifolds with known factors, cut out of a GAN. They need the ``torch`` extra."""

from .. import nn  # noqa: F401  It says how to install PyTorch, if that is missing.
from ..datasets._gan_presets import PRESETS
from ._ganspace import GANSpace
from ._manifold_file import load_manifold
from ._stylegan2 import load_stylegan2

__all__ = ["PRESETS", "GANSpace", "load_manifold", "load_stylegan2"]
