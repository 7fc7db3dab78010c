import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image

from isofactor._io.formats import read_samples

GREY = np.arange(24, dtype=np.uint8).reshape(4, 6) * 10
RGB = np.dstack([GREY, 255 - GREY, GREY // 2])


@pytest.fixture
def save(tmp_path):
    return lambda name, pixels, **options: Image.fromarray(pixels).save(tmp_path / name, **options)


def test_images_come_in_natural_order_and_other_files_are_noticed(tmp_path, save):
    names = ["1.bmp", "img2.JPG", "Img3.tif", "img10.png"]
    for level, name in enumerate(names):
        save(name, np.full((8, 8), 50 * level, np.uint8))
    (tmp_path / "Thumbs.db").write_bytes(b"x")
    (tmp_path / "._img2.JPG").write_bytes(b"x")
    (tmp_path / "old.png").mkdir()
    samples = read_samples(tmp_path)
    assert samples.ids == names
    assert (samples.values.shape, samples.values.dtype) == ((4, 8, 8), np.uint8)
    assert samples.values[:, 0, 0].tolist() == [0, 50, 100, 150]
    assert samples.notices == ["Skipped, as not images: ._img2.JPG, old.png, Thumbs.db."]


def test_grey_palette_and_opaque_rgba_join_colour_images(tmp_path, save):
    save("1.png", GREY)
    save("2.png", RGB)
    save("3.png", np.dstack([RGB, np.full_like(GREY, 255)]))
    colours, indices = np.unique(RGB.reshape(-1, 3), axis=0, return_inverse=True)
    paletted = Image.fromarray(indices.reshape(GREY.shape).astype(np.uint8))
    paletted.putpalette(colours.tobytes())
    paletted.save(tmp_path / "4.png")
    samples = read_samples(tmp_path)
    np.testing.assert_array_equal(samples.values, [np.dstack([GREY] * 3), RGB, RGB, RGB])
    assert (samples.values.dtype, samples.notices) == (np.uint8, [])


def test_black_and_white_both_show_on_a_clear_background(tmp_path, save):
    save("a.png", np.array([[[0, 255], [255, 255], [9, 0]]], np.uint8))
    samples = read_samples(tmp_path)
    assert samples.values.tolist() == [[[0, 255, 128]]]
    assert "a.png" in samples.notices[0]


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_16_bits_are_kept_and_8_bits_get_the_same_brightness(tmp_path, save, suffix):
    deep = GREY.astype(np.uint16) * 257
    save("1.png", GREY)
    save(f"2.{suffix}", deep + 1)
    save("3.png", GREY)
    np.testing.assert_array_equal(read_samples(tmp_path).values, [deep, deep + 1, deep])


def test_16_bit_colour_is_kept_in_a_tiff(tmp_path):
    (tmp_path / "deep.tif").write_bytes(tiff_of_one_16_bit_pixel())
    samples = read_samples(tmp_path)
    assert (samples.values.tolist(), samples.notices) == ([[[[0x0100, 0x0200, 0xFFFF]]]], [])


def test_16_bit_colour_is_noticed_in_a_png(tmp_path):
    pixel = np.array([[[0x0100, 0x0200, 0xFFFF]]], np.uint16)
    (tmp_path / "deep.png").write_bytes(imagecodecs.png_encode(pixel))
    samples = read_samples(tmp_path)
    assert samples.values.tolist() == [[[[1, 2, 255]]]]
    assert "at 8 bits" in samples.notices[0]


def tiff_of_one_16_bit_pixel():
    """Pillow cannot write 16-bit colour."""
    tags = {256: 1, 257: 1, 258: 16, 262: 2, 273: 8, 277: 3, 279: 6}
    entries = [word for tag, value in tags.items() for word in (tag, 3, 1, 0, value, 0)]
    words = [0x4949, 42, 14, 0, 0x0100, 0x0200, 0xFFFF, len(tags), *entries, 0, 0]
    return np.array(words, "<u2").tobytes()


def test_float_images_keep_their_values(tmp_path, save):
    save("a.tif", np.float32(GREY) / 7)
    np.testing.assert_array_equal(read_samples(tmp_path).values[0], np.float32(GREY) / 7)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_exif_rotation_is_undone(tmp_path, save, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    save("1.png", RGB)
    save(f"2.{suffix}", np.rot90(RGB), exif=exif)
    np.testing.assert_array_equal(read_samples(tmp_path).values, [RGB, RGB])


@pytest.mark.parametrize(
    ("pixels", "options", "message"),
    [
        (GREY.T, {}, r"b\.tif is 4x6 pixels but a\.png is 6x4"),
        (np.float32(GREY), {}, r"b\.tif has 32-bit"),
        (GREY, {"save_all": True, "append_images": [Image.new("L", (6, 4))]}, r"b\.tif .* frames"),
    ],
)
def test_an_image_unlike_the_rest_is_named(tmp_path, save, pixels, options, message):
    save("a.png", GREY)
    save("b.tif", pixels, **options)
    with pytest.raises(ValueError, match=message):
        read_samples(tmp_path)


@pytest.mark.parametrize("kept", [0, 20, 48])
def test_a_broken_image_is_named(tmp_path, save, kept):
    save("a.png", RGB)
    (tmp_path / "b.png").write_bytes((tmp_path / "a.png").read_bytes()[:kept])
    with pytest.raises(ValueError, match=r"b\.png"):
        read_samples(tmp_path)


def test_a_folder_without_images_is_refused(tmp_path):
    with pytest.raises(ValueError, match="no images"):
        read_samples(tmp_path)


def test_subfolders_of_any_depth_name_their_groups(tmp_path, save):
    names = ["ann/1.png", "bo/left/1.png", "bo/right/near/1.png"]
    for name in [*names, "ann/thumbnails/1.png", ".cache/1.png"]:
        (tmp_path / name).parent.mkdir(parents=True)
        save(name, GREY)
    (tmp_path / "bo" / "top").symlink_to(tmp_path)
    samples = read_samples(tmp_path)
    assert samples.ids == names
    assert samples.aside["folder"].tolist() == ["ann", "bo/left", "bo/right/near"]
    assert samples.notices == [
        "Skipped, as not images: .cache, bo/top.",
        "Skipped, as subfolders of a folder that has images of its own: ann/thumbnails.",
    ]


def test_a_folder_of_films_asks_for_one(tmp_path):
    (tmp_path / "a.mp4").touch()
    with pytest.raises(ValueError, match=r"Give one of its films: a\.mp4"):
        read_samples(tmp_path)


@pytest.mark.parametrize(
    "stems",
    [
        ["0.0", "0.05", "0.125", "0.5", "1", "1.5", "10.25"],
        ["tilt_-10", "tilt_-2.5", "tilt_0", "tilt_2.25", "tilt_2.5"],
        ["well1.2", "well1.9", "well1.10", "well1.11", "well2.1"],
        ["shot-2", "shot-10"],
    ],
)
def test_numbers_in_names_are_ordered_by_value(tmp_path, stems):
    for stem in stems:
        Image.new("L", (2, 2)).save(tmp_path / f"{stem}.png")
    assert read_samples(tmp_path).ids == [f"{stem}.png" for stem in stems]
