"""Views for samples that are images."""

from .edges import Edges, Outlined
from .layout import ImageLayout
from .patches import PatchFeatures, pretrained
from .thumbnails import Thumbnails
from .transport import Transport, has_plain_ground

__all__ = [
    "Edges",
    "ImageLayout",
    "Outlined",
    "PatchFeatures",
    "Thumbnails",
    "Transport",
    "has_plain_ground",
    "pretrained",
]
