"""What is run: the manifolds, and the scale of the experiments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from .. import datasets
from .._util.types import Bools, Floats

HELD_OUT_SHARE = 0.2
SHARPNESS_MULTIPLE = 10

_NETWORKS = ("AE", "IRMAE", "VAE", "beta-VAE", "VAE heavy KL", "HAE")
COMPARED = ("PCA", "HLLE+FastICA", "LEM+FastICA", "automatic", *_NETWORKS)
LONG_RUNS = {f"{short} {SHARPNESS_MULTIPLE}x": short for short in ("AE", "HAE")}
# By the names that flags and files have.
METHODS = {method.lower().replace(" ", "-"): method for method in (*COMPARED, *LONG_RUNS)}


@dataclass(frozen=True)
class Setting:
    name: str
    n_samples: int
    """Held-out samples included."""
    size: int
    blur: float
    """Of the squares' edges, in pixels."""
    n_neighbors: int
    """Of the paper's two eigenmaps."""
    network: str
    epochs: int
    head_start: float


SETTINGS = {
    "quick": Setting("quick", 2000, 32, 0.0, 12, "small", 30, head_start=0.5),
    "paper": Setting("paper", 3750, 64, 1.0, 12, "paper", 100, head_start=0.0),
}


class Manifold(NamedTuple):
    name: str
    factor_names: Sequence[str]
    sample: Callable[[Setting, int], tuple[Floats, Floats]]
    """From a setting and a seed: samples in random order and in their own shape, and factors."""
    source: str = ""
    """Tells one stored manifold from any other. Empty for a built-in one."""
    periodic: Bools | None = None
    categorical: Bools | None = None
    is_table: bool = False


def _images(
    name: str, make: Callable[..., tuple[Floats, Floats]], *factor_names: str, sharp: bool = False
) -> Manifold:
    def sample(setting: Setting, seed: int) -> tuple[Floats, Floats]:
        edges = {"blur": setting.blur} if sharp else {}
        X, Z = make(setting.n_samples, size=setting.size, random_state=seed, **edges)
        return X.reshape(len(X), setting.size, setting.size, -1), Z

    return Manifold(name, factor_names, sample)


def _genes(setting: Setting, seed: int) -> tuple[Floats, Floats]:
    return datasets.make_gene_sets(setting.n_samples, random_state=seed)


# One shape: several would lie in separate pieces, which most of the methods refuse.
_hearts = partial(datasets.make_sprites, shapes="heart")
_sprites = _images("sprites", _hearts, "scale", "rotation", "x", "y")

MANIFOLDS = {
    manifold.name: manifold
    for manifold in (
        _images("shapes-xy", datasets.make_shapes_xy, "y", "x", sharp=True),
        _images("shapes-xc", datasets.make_shapes_xc, "position", "hue", sharp=True),
        _images("pivoting", datasets.make_pivoting, "upper arm", "lower arm"),
        _images("morphing", datasets.make_morphing, "two lobes", "three lobes"),
        _images("fingers", datasets.make_fingers, "index finger", "ring finger"),
        _images("cartoon-face", datasets.make_cartoon_face, "brows", "lids", "lips"),
        _images("face-colours", datasets.make_face_colours, "hair", "eyes", "mouth"),
        Manifold("genes", ("set 1", "set 2"), _genes, is_table=True),
        _sprites._replace(periodic=np.array([False, True, False, False])),
    )
}
