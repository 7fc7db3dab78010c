"""Which views "auto" tries on which rows."""

from .._numerics.matrix import SampleMatrix
from .catalogue import ALTERNATIVES, applies
from .images import Edges, ImageLayout, Outlined, Transport, has_plain_ground
from .view import Shape

# A view that normalises rows needs this many columns beyond the factors, or it makes up a sphere.
_SPARE_COLUMNS = 3
# Samples with a shorter side are taken for tables or sets of points.
_SHORTEST_SIDE = 12
# A ground is plain if the border's noise is under this share of the objects' contrast, and they
# cover at most this share of the pixels. Larger objects show their factors in inner detail, which
# "transport" blurs: it then takes the two sides of a turning object for one.
_PLAIN = 0.25


def alternatives_for(X: SampleMatrix, d: int) -> list[str]:
    names = [name for name in ALTERNATIVES if applies(name, X, d + _SPARE_COLUMNS)]
    if not (are_images(X.sample_shape) and has_plain_ground(X, _PLAIN, _PLAIN)):
        names.remove(Transport.name)
    if not (are_images(X.sample_shape) and ImageLayout.required(X.sample_shape, "").channels > 2):
        names.remove(Edges.name)
    names.remove(Outlined.name)  # Only a split has use for it, and asks for it by name.
    return names


def are_images(shape: Shape) -> bool:
    layout = ImageLayout.of(shape)
    return layout is not None and min(layout.height, layout.width) >= _SHORTEST_SIDE
