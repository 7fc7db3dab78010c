"""What is run: the manifolds, and the scale of the experiments."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from .. import datasets
from .._util.types import Floats

HELD_OUT_SHARE = 0.2
SHARPNESS_MULTIPLE = 10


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
    factor_names: tuple[str, ...]
    sample: Callable[[Setting, int], tuple[Floats, Floats]]
    """From a setting and a seed: samples in random order and in their own shape, and factors."""
    source: str = ""
    """Tells one stored manifold from any other. Empty for a built-in one."""
    angles: tuple[str, ...] = ()
    """The factors that are periodic."""

    @property
    def periodic(self) -> list[bool]:
        return [name in self.angles for name in self.factor_names]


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
        Manifold("genes", ("set 1", "set 2"), _genes),
        _images("sprites", _hearts, "scale", "rotation", "x", "y")._replace(angles=("rotation",)),
    )
}
