"""A pretrained network's features of each patch, blurred over the grid of patches.

They keep the layout of the picture, which a class token drops, and forgive small shifts.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import scipy

from ..._numerics.matrix import SampleMatrix
from ..._util.beside import Beside
from ..._util.errors import DeviceError, InputError
from ..._util.messages import Message, Setting
from ..._util.notices import Tally
from ..._util.runtime import require_memory
from ..._util.types import Floats
from ..view import FittedView, Shape, View
from .layout import ImageLayout
from .network import Network, in_parallel, is_available, normalisation
from .thumbnails import Thumbnails, resampled
from .weights import Weights

# An image is cut into about this many patches, whatever its size. Time grows in proportion.
_PATCHES = 88
_BLUR = 1.5  # In patches. After it, every second row and column of them is enough.
_IMAGES_AT_ONCE = 8
_LONGEST_SIDE = 1 << 13
# This share of the images may hold a pixel that is darker than black, or brighter than white.
_BEYOND_RANGE = 0.1
_OUT_OF_RANGE = (
    "{rows} of the images lie far outside the range of values that the view was fitted on, and "
    "were clipped. Give all images in one unit, such as 0 to 255."
)


def pretrained(view: str, source: str) -> tuple[View, ...]:
    """`view` is the user's name for the network in `source`."""
    return _Shrinking(view, source), _Extracting(view, source)


@dataclass(frozen=True)
class _Shrinking:
    view: str
    source: str
    takes_integers = True

    def fit(self, X: SampleMatrix, beside: Beside) -> Thumbnails:
        images = ImageLayout.required(X.sample_shape, self.view)
        network = _opened(self.source, beside)[1]
        with _refusing(self.view):
            return Thumbnails.within(images, *_input_size(images, network))


@dataclass(frozen=True)
class _Extracting:
    view: str
    source: str

    def fit(self, X: SampleMatrix, beside: Beside) -> "PatchFeatures":
        layout = ImageLayout.required(X.sample_shape, self.view)
        (weights, network), images = _opened(self.source, beside), layout.images(X.values)
        mean, spread, is_blue_first = normalisation(weights)
        with _refusing(self.view):
            size = _input_size(layout, network)
            view = PatchFeatures(
                (weights.source,),
                (weights.digest,),
                *size,
                *_black_and_white(images[..., :3]),
                opaque=float(images[..., 3:].max(initial=0)),
                mean=mean,
                spread=spread,
                n_features=0,
                patch=network.patch,
                first_token=network.first_token(*size, network.patch),
                is_blue_first=is_blue_first,
            )
            return replace(view, n_features=view.features(network, images[:1]).shape[1])


@dataclass(frozen=True, eq=False)
class PatchFeatures(FittedView):
    """It holds no weights, only where they were and their digest."""

    name = "patches"

    source: Annotated[tuple[str], "texts s"]
    digest: Annotated[tuple[str], "texts s"]
    height: int
    width: int
    black: float
    white: float
    opaque: float  # The largest value of a fourth channel, or 0.
    mean: Annotated[Floats, "float64 c"]
    spread: Annotated[Floats, "float64 c"]
    n_features: int
    patch: int = 0  # With 0, the one that the network names.
    first_token: int = -1  # With -1, the patches' tokens are the last.
    is_blue_first: bool = False

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        n, network = len(X), self._network(beside)
        require_memory(4.0 * n * self.n_features, "The network's features", "Use fewer images.")
        images = ImageLayout.required(X.sample_shape, self.name).images(X.values)
        colours, span = images[..., :3], self.white - self.black
        is_dark = colours.min(axis=(1, 2, 3)) < self.black - span
        if beyond := int((is_dark | (colours.max(axis=(1, 2, 3)) > self.white + span)).sum()):
            beside.notices.append(Tally(_OUT_OF_RANGE, beyond))

        values, starts = np.empty((n, self.n_features), np.float32), range(0, n, _IMAGES_AT_ONCE)
        parts = (images[start : start + _IMAGES_AT_ONCE] for start in starts)
        threads = beside.threads if network.device == "cpu" else 1
        with in_parallel(lambda part: self.features(network, part), parts, threads) as found:
            for start in starts:
                beside.progress(f"features of image {start + 1:,} of {n:,}")
                values[start : start + _IMAGES_AT_ONCE] = next(found)
        return SampleMatrix.flat(values)

    def features(self, network: Network, images: Floats) -> Floats:
        colours = resampled(self._in_colour(images), self.height, self.width)
        colours = (colours[..., :: -1 if self.is_blue_first else 1] - self.mean) / self.spread
        patch = self.patch or network.named_patch
        maps = network.feature_maps(colours, patch, self.first_token)
        # A convolutional network's grid may be coarser than the patches.
        cells_per_patch = min(maps.shape[2] * patch / self.width, 1)
        blur, step = _BLUR * cells_per_patch, 2 if cells_per_patch == 1 else 1
        blurred = scipy.ndimage.gaussian_filter(maps, (0, blur, blur, 0))
        return blurred[:, ::step, ::step].reshape(len(maps), -1)

    def describe(self) -> str:
        return f"images as seen by the network {self.source[0].partition('@')[0]}"

    def output_shape(self, shape: Shape) -> Shape:
        return (self.n_features,)

    def is_sound(self, shape: Shape) -> bool:
        is_sized = all(0 < side <= _LONGEST_SIDE for side in (self.height, self.width))
        is_scaled = self.black < self.white and len(self.mean) == 3 and (self.spread > 0).all()
        is_named = len(self.source) == len(self.digest) == 1
        return bool(
            ImageLayout.of(shape) and is_sized and is_scaled and is_named and self.patch >= 0
        )

    def _in_colour(self, images: Floats) -> Floats:
        """Red, green and blue, from about 0 to 1."""
        colours = np.clip((images[..., :3] - self.black) / (self.white - self.black), -1, 2)
        if images.shape[3] == 4 and self.opaque > 0:  # Over grey, on which black and white show.
            return 0.5 + (colours - 0.5) * np.clip(images[..., 3:] / self.opaque, 0, 1)
        if images.shape[3] == 2:
            return np.concatenate([colours, colours.mean(axis=3, keepdims=True)], axis=3)
        return np.broadcast_to(colours, (*colours.shape[:3], 3))

    def _network(self, beside: Beside) -> Network:
        weights, device = Weights.find(self.source[0]), beside.device
        if weights.digest != self.digest[0]:
            raise InputError(
                f"The model was fitted with other weights than {weights.source} holds now: their "
                f"SHA-256 began with {self.digest[0][:12]}, and now with {weights.digest[:12]}. "
                "Put the earlier weights back, or fit again."
            )
        if not is_available(device):  # A model may be used where there is no GPU.
            notice = "torch cannot use ", Setting("device", device), ", so it ran on the CPU."
            beside.notices.append(Message(*notice))
            device = "cpu"
        return Network.of(weights, device)


@contextmanager
def _refusing(view: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, RuntimeError, TypeError, ValueError) as error:
        why = f" gives no features for the patches of a colour image: {error}"
        raise InputError(Setting("view", view), why) from error


def _opened(source: str, beside: Beside) -> tuple[Weights, Network]:
    if not is_available(beside.device):
        raise DeviceError(
            "The network cannot run on ",
            Setting("device", beside.device),
            ", since torch sees no such GPU. Install torch with CUDA, or use ",
            Setting("device", "cpu"),
            ".",
        )
    beside.progress("loading the network")
    weights = Weights.find(source)
    return weights, Network.of(weights, beside.device)


def _input_size(images: ImageLayout, network: Network) -> tuple[int, int]:
    """Whole patches, in nearly the images' proportions."""
    aspect = images.height / images.width
    rows, columns = np.clip(np.sqrt([_PATCHES * aspect, _PATCHES / aspect]), 2, _PATCHES / 2)
    return round(rows) * network.patch, round(columns) * network.patch


def _black_and_white(colours: Floats) -> tuple[float, float]:
    """From the values and not their type, since few 16-bit images fill their range."""
    darkest, brightest = colours.min(axis=(1, 2, 3)), colours.max(axis=(1, 2, 3))
    black, white = np.quantile(darkest, _BEYOND_RANGE), np.quantile(brightest, 1 - _BEYOND_RANGE)
    if black == white:
        black, white = darkest.min(), brightest.max()
    return float(black), float(white if white > black else black + max(abs(black), 1))
