"""What the numbers in a TIFF's page mean: brightness, a palette's entries, inks or opacity."""

from typing import Any

import numpy as np
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from .._input.pixels import Pixels, over_grey

_GREY = (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK)
_PILLOW_MODES = {
    PHOTOMETRIC.PALETTE: "P",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.YCBCR: "YCbCr",
    PHOTOMETRIC.CIELAB: "LAB",
}
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)


def as_shown(stored: Pixels, page: Any, remarks: set[str]) -> Pixels:
    """A page's ``(H, W, samples)`` in one of the pixel types, with higher values brighter."""
    if stored.dtype.kind not in "biuf":
        raise ValueError(f"its pixels are {stored.dtype}, but real numbers are needed.")
    model = _colour_model(page)
    extras = list(page.extrasamples)
    if model == PHOTOMETRIC.RGB and stored.shape[-1] == 4 and not extras:
        extras = [EXTRASAMPLE.UNASSALPHA]  # Old writers leave the tag out.
    first_extra = stored.shape[-1] - len(extras)
    opacities = [first_extra + i for i, kind in enumerate(extras) if kind][:1]
    others = np.delete(stored, opacities, axis=-1) if opacities else stored
    colour = _colour(others, model, page, remarks)
    if not opacities:
        return colour
    opacity = _in_pixel_type(stored[..., opacities], page)
    if opacity.dtype != colour.dtype:
        raise ValueError("its opacity and its colours differ in depth. Save it as RGB.")
    premultiplied = EXTRASAMPLE.ASSOCALPHA in extras
    return over_grey(np.dstack([colour, opacity]), remarks, premultiplied)


def _colour_model(page: Any) -> Any:
    if "PhotometricInterpretation" not in page.tags:
        return PHOTOMETRIC.MINISBLACK
    is_decoded_to_rgb = page.compression in _JPEG and page.planarconfig == PLANARCONFIG.CONTIG
    if page.photometric == PHOTOMETRIC.YCBCR and is_decoded_to_rgb:
        return PHOTOMETRIC.RGB
    if page.photometric not in (*_GREY, *_PILLOW_MODES):
        name = getattr(page.photometric, "name", page.photometric)
        raise ValueError(f"its colour model, {name}, is not read. Save it as grey or RGB.")
    return page.photometric


def _colour(stored: Pixels, model: Any, page: Any, remarks: set[str]) -> Pixels:
    if model == PHOTOMETRIC.MINISWHITE:
        stored = _inverted(stored, page.bitspersample)
    if model in _GREY:
        return _in_pixel_type(stored, page)
    if stored.shape[-1] > (n_colours := Image.getmodebands(_PILLOW_MODES[model])):
        remarks.add("Left out unnamed channels beside the colours")
        stored = stored[..., :n_colours]
    if model == PHOTOMETRIC.PALETTE:
        # The format asks for 16-bit entries, but some writers store 8.
        palette = page.colormap >> 8 if page.colormap.max() > 255 else page.colormap
        return palette.T.astype(np.uint8)[stored[..., 0].astype(np.intp)]
    pixels = _in_pixel_type(stored, page)
    return pixels if model == PHOTOMETRIC.RGB else _as_rgb(pixels, _PILLOW_MODES[model], remarks)


def _inverted(stored: Pixels, bits: int) -> Pixels:
    if stored.dtype.kind == "u":
        return stored.dtype.type(2**bits - 1) - stored
    return -stored if stored.dtype.kind == "f" else ~stored


def _in_pixel_type(stored: Pixels, page: Any) -> Pixels:
    if stored.dtype.kind not in "bu" or stored.itemsize > 2:
        return stored.astype(np.result_type(stored.dtype, np.float32))
    if isinstance(page.bitspersample, int) and page.bitspersample < 8:
        return (stored * (255 / (2**page.bitspersample - 1))).round().astype(np.uint8)
    return stored.astype(f"u{stored.itemsize}")


def _as_rgb(pixels: Pixels, mode: str, remarks: set[str]) -> Pixels:
    if pixels.dtype.kind != "u":
        raise ValueError(f"{mode} is read only at 8 or 16 bits. Save it as RGB.")
    if pixels.dtype == np.uint16:
        remarks.add(f"Read 16-bit {mode} at 8 bits")
        pixels = (pixels >> 8).astype(np.uint8)
    image = Image.frombytes(mode, (pixels.shape[1], pixels.shape[0]), pixels.tobytes())
    return np.asarray(image.convert("RGB"))
