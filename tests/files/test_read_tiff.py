"""TIFF images and stacks, against the values that were written or against Pillow."""

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from isofactor._input import limits
from isofactor._input.options import ReadOptions
from isofactor._io.formats import read_samples

STACK = np.random.default_rng(0).integers(0, 256, (6, 10, 14, 3), np.uint8)
RGB, GREY = STACK[0], STACK[0, ..., 0]
GREYS = STACK[..., 0]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "a.tif"


def only_image(file):
    (image,) = read_samples(file.parent).values
    return image


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "i1", "i2", "i4", "f2", "f4", "f8"])
def test_values_are_kept_exactly(file, dtype, byteorder):
    span = np.finfo("f2") if dtype[0] == "f" else np.iinfo(dtype)
    image = np.linspace(float(span.min), float(span.max), 140).reshape(10, 14).astype(dtype)
    tifffile.imwrite(file, image, byteorder=byteorder, compression="zlib")
    np.testing.assert_array_equal(only_image(file), image)


@pytest.mark.parametrize(
    ("channels", "options"),
    [
        (3, {"photometric": "rgb", "planarconfig": "separate"}),
        (2, {"photometric": "minisblack", "planarconfig": "separate"}),
        (2, {"metadata": {"axes": "CYX"}}),
        (2, {"metadata": {"axes": "CYX"}, "imagej": True}),
        (2, {"metadata": {"axes": "CYX"}, "ome": True}),
    ],
)
def test_planes_become_channels(file, channels, options):
    image = RGB[..., :channels] * np.uint16(200)
    tifffile.imwrite(file, np.moveaxis(image, -1, 0), **options)
    np.testing.assert_array_equal(only_image(file), image)


@pytest.mark.parametrize("options", [{"planarconfig": "contig"}, {"metadata": {"axes": "YXC"}}])
def test_a_second_channel_is_not_opacity(file, options):
    tifffile.imwrite(file, RGB[..., :2], photometric="minisblack", **options)
    np.testing.assert_array_equal(only_image(file), RGB[..., :2])


@pytest.mark.parametrize(("kind", "white"), [("unassalpha", 255), ("assocalpha", 51)])
def test_opacity_is_laid_over_grey(file, kind, white):
    pixels = np.array([[[0, 255], [white, 51], [0, 0]]], np.uint8)
    tifffile.imwrite(file, pixels, photometric="minisblack", extrasamples=[kind])
    assert only_image(file).tolist() == [[0, 153, 128]]


@pytest.mark.parametrize("image", [GREY, GREY * np.uint16(257)])
def test_min_is_white_is_inverted(file, image):
    tifffile.imwrite(file, ~image, photometric="miniswhite")
    np.testing.assert_array_equal(only_image(file), image)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        ("RGB", "tiff_lzw"),
        ("RGB", "jpeg"),
        ("YCbCr", "jpeg"),
        ("L", "jpeg"),
        ("L", "packbits"),
        ("P", "tiff_lzw"),
        ("CMYK", "tiff_adobe_deflate"),
        ("LAB", "raw"),
        ("1", "raw"),
        ("1", "group3"),
        ("1", "group4"),
    ],
)
def test_what_pillow_writes_is_read_as_pillow_reads_it(file, mode, compression):
    if compression.startswith("group"):
        pytest.importorskip("imagecodecs", "2026.3.6")  # It needs Python 3.11.
    Image.fromarray(RGB).convert(mode).save(file, compression=compression)
    with Image.open(file) as image:
        expected = np.asarray(image.convert("L" if mode in ("1", "L") else "RGB"), int)
    np.testing.assert_allclose(only_image(file), expected, atol=2 * (compression == "jpeg"))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_undone(file, orientation):
    tifffile.imwrite(file, RGB, extratags=[(274, "H", 1, orientation)])
    image = Image.fromarray(RGB)
    image.getexif()[274] = orientation
    np.testing.assert_array_equal(only_image(file), ImageOps.exif_transpose(image))


def test_the_content_decides_and_not_the_suffix(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "1.tif", "PNG")
    Image.fromarray(RGB).save(tmp_path / "2.png", "TIFF")
    np.testing.assert_array_equal(read_samples(tmp_path).values, [RGB, RGB])


def test_a_thumbnail_is_no_frame(file):
    with tifffile.TiffWriter(file) as tiff:
        tiff.write(RGB[::2, ::2], subfiletype=1, metadata=None)
        tiff.write(RGB, metadata=None)
    np.testing.assert_array_equal(only_image(file), RGB)


def test_unlike_channels_are_named(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", RGB)
    tifffile.imwrite(tmp_path / "b.tif", GREYS[:2], metadata={"axes": "CYX"})
    with pytest.raises(ValueError, match=r"b\.tif has 2 channel"):
        read_samples(tmp_path)


STACK_FORMS = [
    {},
    {"metadata": None, "compression": "lzw"},
    {"bigtiff": True, "byteorder": ">"},
    {"imagej": True, "metadata": {"axes": "TYX"}},
    {"imagej": True, "metadata": {"axes": "TYX"}, "truncate": True, "byteorder": ">"},
    {"ome": True, "metadata": {"axes": "ZYX"}},
    {"volumetric": True, "tile": (16, 16)},
]


@pytest.mark.parametrize("options", STACK_FORMS)
def test_a_stack_gives_its_frames(file, options):
    frames = GREYS * np.uint16(200)
    tifffile.imwrite(file, frames, **options)
    samples = read_samples(file, ReadOptions(every=2))
    np.testing.assert_array_equal(samples.values, frames[::2])
    assert (samples.ids, samples.notices, samples.aside) == (["0", "2", "4"], [], {})


@pytest.mark.parametrize("share", [0.01, 0.3, 0.6])
@pytest.mark.parametrize("options", STACK_FORMS)
def test_a_stack_that_is_cut_off_is_refused(file, options, share):
    tifffile.imwrite(file, GREYS * np.uint16(200), **options)
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    with pytest.raises(ValueError, match="cut off"):
        read_samples(file)


def test_pages_that_were_appended_form_a_stack(file):
    for image in STACK:
        tifffile.imwrite(file, image, append=True)
    np.testing.assert_array_equal(read_samples(file).values, STACK)
    tifffile.imwrite(file, GREY, append=True)
    with pytest.raises(ValueError, match="pages differ"):
        read_samples(file)


def test_a_hyperstack_keeps_its_channels_together(file):
    planes = np.moveaxis(STACK[..., :2], -1, 1).reshape(2, 3, 2, 10, 14)
    tifffile.imwrite(file, planes, imagej=True, metadata={"axes": "TZCYX"})
    samples = read_samples(file)
    np.testing.assert_array_equal(samples.values, STACK[..., :2])
    assert "T (2), Z (3)" in samples.notices[0]


def test_a_stack_is_measured_after_resizing(file, monkeypatch):
    tifffile.imwrite(file, STACK)
    monkeypatch.setattr(limits, "MOST_VALUES", 1000)
    with pytest.raises(ValueError, match=r"2,520 values.*--resize.*--every"):
        read_samples(file)
    assert read_samples(file, ReadOptions(resize=7)).values.shape == (6, 5, 7, 3)


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True, "metadata": {"axes": "CYX"}}])
def test_many_channels_and_no_other_axis_are_a_stack(file, options):
    tifffile.imwrite(file, GREYS, **options)
    samples = read_samples(file)
    np.testing.assert_array_equal(samples.values, GREYS)
    assert "channels as frames" in samples.notices[0]
    one = np.moveaxis(GREYS, 0, -1)
    np.testing.assert_array_equal(only_image(file), one)
    np.testing.assert_array_equal(read_samples(file, ReadOptions(most_channels=6)).values, [one])


def test_an_undefined_lzw_code_is_an_error_after_any_clear(file):
    """Noise fills the table of codes several times in one strip."""
    image = np.random.default_rng(0).integers(0, 256, (100, 100), np.uint8)
    tifffile.imwrite(file, image, compression="lzw")
    np.testing.assert_array_equal(only_image(file), image)
    with tifffile.TiffFile(file) as tiff:
        (start,) = tiff.pages[0].dataoffsets
    whole = file.read_bytes()
    for place in (1, 5409):
        at = start + place
        file.write_bytes(whole[:at] + b"\x7f\xff\xff" + whole[at + 3 :])
        with pytest.raises(ValueError, match="LZW codes are garbled"):
            only_image(file)
