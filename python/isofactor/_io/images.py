"""Read a folder of images into one array of the smallest type that holds them all."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from .._util.notices import Tally
from .limits import check_values
from .options import ReadOptions
from .resizing import STRETCHED, is_stretched, resize_image, target_size
from .samples import Samples, reading_progress

_SUFFIXES = {
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "JPEG": (".jpg", ".jpeg", ".jfif"),
    "PNG": (".png",),
    "PPM": (".pbm", ".pgm", ".pnm", ".ppm"),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
}
# Black or white would hide a drawing of that colour on a clear background.
_BACKDROP = (128, 128, 128)
_8_TO_16_BITS = np.uint16(65535 // 255)


@dataclass(frozen=True)
class ImageSet:
    """What the images of one input have in common. The first sets the size."""

    folder: Path
    first_name: str
    shape: tuple[int, ...]  # The first image's as it is read: height, width and channels.
    dtype: np.dtype[Any]
    size: tuple[int, int] | None  # The width and height, if the images are resized.

    @classmethod
    def find(
        cls, path: Path, options: ReadOptions, noticed: dict[str, list[str]]
    ) -> tuple["ImageSet", list[str]]:
        """The images in a folder, or a single one; and their names."""
        options.refuse("images", "key", "id_column", "aside", "transpose", "na_value")
        folder, names = (
            (path, _find_images(path, noticed)) if path.is_dir() else (path.parent, [path.name])
        )
        if not names:
            raise ValueError(
                f"the folder holds no images ({', '.join(_SUFFIXES)}) and no .mtx file."
            )
        first = _read_image(folder / names[0], names[0], defaultdict(list))
        size = None if options.resize is None else target_size(first, options.resize)
        shape = (*(size[::-1] if size else first.shape[:2]), first.shape[2])
        return cls(folder, names[0], shape, first.dtype, size), names

    def no_pixels(self, forms: Iterable[tuple[int, str]] = ()) -> NDArray[Any]:
        """An empty stack that could hold the first image, and images of these forms."""
        stack = np.empty((0, *self.shape), self.dtype)
        for channels, pixel_type in forms:
            stack = _widen(stack, like=np.empty((0, channels), pixel_type))
        return stack

    def read(
        self, names: Iterable[str], stack: NDArray[Any], noticed: dict[str, list[str]]
    ) -> NDArray[Any]:
        """The stack filled with these images, and widened if they need it."""
        for index, name in enumerate(names):
            pixels = _read_image(self.folder / name, name, noticed)
            if self.size is not None:
                if is_stretched(pixels, self.size):
                    noticed[STRETCHED].append(name)
                pixels = resize_image(pixels, self.size)
            _check_alike(pixels, name, stack[0], self.first_name)
            stack = _widen(stack, like=pixels)
            stack[index] = _widen(pixels, like=stack)
        return stack


def read_images(path: Path, options: ReadOptions, *, progress: bool = False) -> Samples:
    noticed: dict[str, list[str]] = defaultdict(list)
    images, names = ImageSet.find(path, options, noticed)
    shape = (len(names), *images.shape)
    advice = "Shrink the images, for example with --resize 64, or add --workers 2."
    check_values(prod(shape), images.dtype.itemsize, advice)
    with reading_progress(names, len(names), "images", progress) as bar:
        stack = images.read(bar, np.zeros(shape, images.dtype), noticed)
    return image_samples(without_grey_axis(stack), names, noticed)


def image_samples(values: Any, names: list[str], noticed: dict[str, list[str]]) -> Samples:
    folders = [name.rpartition("/")[0] for name in names]
    aside = {"folder": np.array(folders)} if len(set(folders)) > 1 else {}
    return Samples(values, names, list(map(str, image_notices(noticed))), aside=aside)


def image_notices(noticed: dict[str, list[str]]) -> list[str]:
    return [Tally(f"{what}: {{rows}}.", len(names), names) for what, names in noticed.items()]


def without_grey_axis(stack: NDArray[Any]) -> NDArray[Any]:
    return stack if stack.shape[-1] == 3 else stack[..., 0]


def pixel_form(file: Path, name: str) -> tuple[int, str]:
    """The channels and the type that an image is read in, from its header alone."""
    with _opened(file, name) as image:
        return _form(image)


def match_images(images: NDArray[Any], shape: Sequence[int], pixel_type: str) -> NDArray[Any]:
    """New images in the channels and on the scale of brightness that a model was fitted on."""
    if images.shape[1:3] != tuple(shape[:2]):
        raise ValueError(
            f"The images are {images.shape[2]}x{images.shape[1]} pixels, but the model was fitted "
            f"on {shape[1]}x{shape[0]}. Add --resize {shape[1]}x{shape[0]}."
        )
    like = np.empty((0, 3 if len(shape) == 3 else 1), pixel_type)
    if images.dtype.kind != like.dtype.kind:
        raise ValueError(
            f"The images have {images.dtype} pixels and the model was fitted on {pixel_type}, "
            "so they have no common scale of brightness."
        )
    if images.ndim == 4 and len(shape) == 2:
        if (images != images[..., :1]).any():
            raise ValueError("The images are in colour, but the model was fitted on grey ones.")
        images = images[..., 0]
    stack = _widen(images.reshape(*images.shape[:3], -1), like)
    if stack.itemsize > like.itemsize:
        stack = np.divide(stack, _8_TO_16_BITS, dtype=np.float32)
    return stack.reshape(-1, *shape)


def _find_images(folder: Path, noticed: dict[str, list[str]]) -> list[str]:
    """Paths from the folder. A folder with none of its own gives those of its subfolders."""
    entries = sorted(folder.iterdir(), key=_natural_order)
    if not any(map(is_image_name, entries)):
        entries = [inner for entry in entries for inner in _contents(entry)]
    named = {entry.relative_to(folder).as_posix(): entry for entry in entries}
    if skipped := [name for name, entry in named.items() if not is_image_name(entry)]:
        noticed["Skipped, as not images"] = skipped
    return [name for name, entry in named.items() if is_image_name(entry)]


def _contents(entry: Path) -> list[Path]:
    is_subfolder = entry.is_dir() and not entry.name.startswith(".")
    return sorted(entry.iterdir(), key=_natural_order) if is_subfolder else [entry]


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if part.isdecimal() else part for part in parts], path.name


def is_image_name(path: Path) -> bool:
    # macOS leaves a hidden "._name.jpg" of metadata beside each file on foreign disks.
    is_known = any(path.suffix.lower() in suffixes for suffixes in _SUFFIXES.values())
    return is_known and not path.name.startswith(".") and not path.is_dir()


def _read_image(file: Path, name: str, noticed: dict[str, list[str]]) -> NDArray[Any]:
    """Upright pixels, ``(H, W, 1)`` or ``(H, W, 3)``, as uint8, uint16 or float32."""
    with _opened(file, name) as image:
        if image.mode in ("RGB", "RGBA") and any(";16" in str(tile[3]) for tile in image.tile):
            noticed["Read 16-bit colour at 8 bits (a .npy keeps all 16)"].append(name)
        channels, pixel_type = _form(image)
        upright = ImageOps.exif_transpose(image) or image
        if pixel_type != "uint8":
            return np.atleast_3d(np.asarray(upright, pixel_type))
        if upright.has_transparency_data:
            layer, upright = upright.convert("RGBA"), Image.new("RGB", upright.size, _BACKDROP)
            upright.paste(layer, mask=layer)
            if np.asarray(layer)[..., 3].min() < 255:
                noticed["Laid transparent parts over mid-grey"].append(name)
        return np.atleast_3d(np.asarray(upright.convert("L" if channels == 1 else "RGB")))


def _form(image: Image.Image) -> tuple[int, str]:
    if image.mode.startswith(("I", "F")):
        is_16_bit = image.mode.startswith("I;16") or (image.mode == "I" and image.format != "TIFF")
        return 1, "uint16" if is_16_bit else "float32"
    return 1 if image.mode in ("1", "L", "LA") else 3, "uint8"


@contextmanager
def _opened(file: Path, name: str) -> Iterator[Any]:
    try:
        with Image.open(file, formats=list(_SUFFIXES)) as image:
            # Cameras add a preview to a JPEG as a second frame, which makes it an MPO.
            if getattr(image, "is_animated", False) and image.format != "MPO":
                raise ValueError("it holds several frames; save each as a file of its own")
            yield image
    except UnidentifiedImageError as error:
        raise ValueError(f"{name} is broken or is not an image.") from error
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise ValueError(f"{name} cannot be read: {error}") from error


def _check_alike(pixels: NDArray[Any], name: str, first: NDArray[Any], first_name: str) -> None:
    if pixels.shape[:2] != first.shape[:2]:
        raise ValueError(
            f"{name} is {pixels.shape[1]}x{pixels.shape[0]} pixels but {first_name} is "
            f"{first.shape[1]}x{first.shape[0]}. Crop them to one size, or add --resize 64."
        )
    if pixels.dtype.kind != first.dtype.kind:
        raise ValueError(
            f"only one of {first_name} and {name} has 32-bit pixels, so they have no common scale "
            "of brightness. Save the images at one depth."
        )


def _widen(pixels: NDArray[Any], like: NDArray[Any]) -> NDArray[Any]:
    """Raise grey to colour and 8 bits to 16 where ``like`` has them, keeping the brightness."""
    if pixels.dtype == np.uint8 and like.dtype == np.uint16:
        pixels = np.multiply(pixels, _8_TO_16_BITS, dtype=np.uint16)
    if pixels.shape[-1] < like.shape[-1]:
        pixels = pixels.repeat(3, axis=-1)
    return pixels
