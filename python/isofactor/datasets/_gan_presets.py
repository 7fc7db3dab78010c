"""The paper's eight StyleGAN2 manifolds, as the project reads its authors' code."""

from dataclasses import dataclass
from types import MappingProxyType

DEFAULT_EXTENT = 2.0


@dataclass(frozen=True)
class Preset:
    checkpoint: str
    """The file's name in GANSpace (Härkönen, Hertzmann, Lehtinen and Paris, 2020)."""
    resolution: int
    components: tuple[int, ...]
    extent: float
    """Each coefficient is uniform within this many standard deviations."""


def _preset(subject: str, resolution: int, *pair: int, extent: float = DEFAULT_EXTENT) -> Preset:
    return Preset(f"stylegan2_{subject}_{resolution}.pt", resolution, pair, extent)


PRESETS = MappingProxyType(
    {
        "ffhq": _preset("ffhq", 1024, 0, 1),
        "cat1": _preset("cat", 256, 6, 9),
        "cat2": _preset("cat", 256, 4, 13),
        "horse": _preset("horse", 256, 1, 11),
        "car": _preset("car", 512, 0, 13),
        "kitchen": _preset("kitchen", 256, 3, 8),
        "bedroom": _preset("bedrooms", 256, 5, 9, extent=1.5),
        "church": _preset("church", 256, 3, 9),
    }
)
