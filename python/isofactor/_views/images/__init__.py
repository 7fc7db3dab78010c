"""Views for samples that are images."""

from .layout import ImageLayout
from .patches import PatchFeatures, pretrained
from .thumbnails import Thumbnails
from .transport import Transport, has_plain_ground

__all__ = [
    "ImageLayout",
    "PatchFeatures",
    "Thumbnails",
    "Transport",
    "has_plain_ground",
    "pretrained",
]
