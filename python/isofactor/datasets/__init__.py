"""Synthetic samples with known factors.

Every generator returns ``(X, Z)``: one flat sample per row of ``X``, and the independent factors
that made it, each between 0 and 1, in the same row of ``Z``. Only a shape, which is an index, and
an angle, which is in radians, have other ranges. These arguments mean the same in all of them:

- ``n`` is the number of samples, and ``size`` an image's height and width in pixels.
- ``blur`` is the standard deviation of the edges' blur in pixels, beyond their anti-aliasing.
- ``noise`` is the standard deviation of Gaussian noise that is added to every value.
- ``random_state`` is a seed, a ``numpy.random.Generator``, or None for fresh samples.

The squares, arms, blob, fingers and faces are this project's drawings of the kinds of manifold in
Horan, Richardson and Weiss (2021), "When is unsupervised disentanglement possible?", NeurIPS 34.
"""

from ._faces import make_cartoon_face, make_face_colours
from ._recording import make_recording
from ._scenes import make_scenes
from ._silhouettes import make_fingers, make_morphing, make_pivoting
from ._sprites import make_sprites
from ._squares import make_shapes_xc, make_shapes_xy
from ._tables import make_gene_sets, make_many_curves, make_swiss_roll

__all__ = [
    "make_cartoon_face",
    "make_face_colours",
    "make_fingers",
    "make_gene_sets",
    "make_many_curves",
    "make_morphing",
    "make_pivoting",
    "make_recording",
    "make_scenes",
    "make_shapes_xc",
    "make_shapes_xy",
    "make_sprites",
    "make_swiss_roll",
]
