import numpy as np
import pytest
from PIL import Image

from isofactor._input.options import ReadOptions
from isofactor._io.formats import read_samples

FRAMES = np.zeros((5, 12, 16, 3), np.uint8)
for _number, _frame in enumerate(FRAMES):
    _frame[2:8, 2 * _number : 2 * _number + 4] = (250, 40 * _number, 10)
FORMATS = ["gif", "png", "webp"]


def save(path, frames=FRAMES, **options):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, lossless=True, **options)
    return path


@pytest.mark.parametrize("suffix", FORMATS)
def test_frames_come_whole_and_with_their_times(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", duration=[100, 20, 300, 50, 70])
    samples = read_samples(path)
    np.testing.assert_array_equal(samples.values, FRAMES)
    np.testing.assert_allclose(samples.aside["time"], [0, 0.1, 0.12, 0.42, 0.47])
    samples = read_samples(path, ReadOptions(every=3, resize=8))
    assert (samples.ids, samples.values.shape) == (["0", "3"], (2, 6, 8, 3))
    np.testing.assert_allclose(samples.aside["time"], [0, 0.42])


def test_a_grey_gif_without_delays_is_grey_and_has_no_times(tmp_path):
    samples = read_samples(save(tmp_path / "a.gif", FRAMES[..., 0]))
    np.testing.assert_array_equal(samples.values, FRAMES[..., 0])
    assert samples.aside == {}


def test_the_poster_of_an_apng_is_no_frame(tmp_path):
    path = save(tmp_path / "a.png", default_image=True, duration=40)
    np.testing.assert_array_equal(read_samples(path).values, FRAMES[1:])


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
@pytest.mark.parametrize("suffix", FORMATS)
def test_an_animation_that_is_cut_off_is_refused(tmp_path, suffix, share):
    path = save(tmp_path / f"a.{suffix}", duration=40)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=r"cut off|broken"):
        read_samples(path)


def test_a_gif_that_is_cut_off_between_frames_is_noticed(tmp_path):
    path = save(tmp_path / "a.gif", duration=40)
    assert read_samples(path).notices == []
    path.write_bytes(path.read_bytes().rpartition(b"\x21\xf9\x04")[0])  # The last frame's start.
    samples = read_samples(path)
    assert (len(samples.ids), "may be cut off" in samples.notices[0]) == (4, True)
