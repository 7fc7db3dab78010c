import sys
from fractions import Fraction

import av
import numpy as np
import pytest
from made_films import moving_spot, silence, write_film

import isofactor as iso
from isofactor._input.options import ReadOptions
from isofactor._input.resizing import resize_stack
from isofactor._io.formats import read_samples

FRAMES = moving_spot()
CODECS = {
    **dict.fromkeys(["mp4", "MOV", "mkv", "ts", "flv"], "libx264"),
    **{"avi": "mpeg4", "webm": "libvpx-vp9", "mpg": "mpeg2video", "wmv": "wmv2"},
}


def assert_alike(values, frames, mean_error=2.5):
    assert (values.shape, values.dtype) == (frames.shape, frames.dtype)
    assert np.abs(values - frames.astype(float)).mean() < mean_error


@pytest.mark.parametrize(("suffix", "codec"), [*CODECS.items(), ("avi", "libx264")])
def test_common_containers_give_their_frames_and_times(tmp_path, suffix, codec):
    samples = read_samples(write_film(tmp_path / f"a.{suffix}", FRAMES, codec))
    assert_alike(samples.values, FRAMES)
    np.testing.assert_allclose(samples.aside["time"], np.arange(12) / 25, atol=1e-3)
    assert (samples.ids, samples.notices) == (list(map(str, range(12))), [])


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_uneven_times_are_kept_beside_every_third_frame(tmp_path, suffix):
    ticks = np.cumsum([0, 1, 1, 5, 1, 2, 30, 1, 1, 3, 1, 9])
    path = write_film(tmp_path / f"a.{suffix}", FRAMES, CODECS[suffix], ticks=ticks.tolist())
    samples = iso.read(path, every=3)
    assert_alike(samples.values, FRAMES[::3])
    assert samples.ids == ["0", "3", "6", "9"]
    np.testing.assert_allclose(samples.aside["time"], ticks[::3] / 25)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_rotation_is_applied_before_resizing(tmp_path, degrees, mirrored):
    def turn(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    path = write_film(tmp_path / "a.mp4", FRAMES, prepare=turn)
    shown = np.rot90(FRAMES, degrees // 90, axes=(1, 2))[:, :, :: -1 if mirrored else 1]
    assert_alike(iso.read(path).values, shown)
    assert_alike(iso.read(path, resize=24).values, resize_stack(shown, 24, []))


def test_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    samples = read_samples(write_film(tmp_path / "a.mp4", FRAMES[:, :, ::2], prepare=widen))
    assert_alike(samples.values, FRAMES, mean_error=4)
    assert samples.notices == ["Made the pixels square, by scaling 24 columns to 48."]


@pytest.mark.parametrize(
    ("colour_range", "black", "spans"), [("MPEG", 16, (219, 224)), ("JPEG", 0, (255, 255))]
)
def test_the_stated_colour_space_and_range_are_used(tmp_path, colour_range, black, spans):
    def tag_as_bt709(stream):
        stream.codec_context.colorspace = 1
        stream.codec_context.color_range = av.video.reformatter.ColorRange[colour_range]

    red, green, blue = np.moveaxis(FRAMES / 255, -1, 0)
    luma = 0.2126 * red + 0.7152 * green + 0.0722 * blue
    chroma = 128 + spans[1] * np.array([(blue - luma) / 1.8556, (red - luma) / 1.5748])
    planes = np.stack([black + spans[0] * luma, *chroma], axis=1).round().astype(np.uint8)
    path = write_film(
        tmp_path / "a.mkv", planes, "ffv1", "yuv444p", given="yuv444p", prepare=tag_as_bt709
    )
    assert_alike(iso.read(path).values, FRAMES, mean_error=0.7)


@pytest.mark.parametrize("resize", [None, 24, 96])
@pytest.mark.parametrize(
    "pixels", ["yuv420p", "yuva420p", "yuv420p10le", "yuv422p10le", "yuva420p10le", "gbrp12le"]
)
def test_colours_are_right_at_any_depth_and_size(tmp_path, pixels, resize):
    path = write_film(tmp_path / "a.mkv", FRAMES, "ffv1", pixels)
    values = read_samples(path, ReadOptions(resize=resize)).values
    at_8_bits = np.round(values / (np.iinfo(values.dtype).max / 255)).astype(np.uint8)
    assert_alike(at_8_bits, resize_stack(FRAMES, resize or 48, []))


def test_10_bits_are_kept(tmp_path):
    ramp = np.broadcast_to(np.arange(20_000, 23_072, 64, np.uint16)[:, None], (3, 32, 48, 3))
    frames = ramp + np.uint16([0, 2000, 4000])
    path = write_film(tmp_path / "a.mkv", frames, "ffv1", "yuv444p10le", given="rgb48le")
    values = iso.read(path).values
    assert_alike(values, frames, mean_error=128)
    assert len(np.unique(values[0, 0, :, 1])) > 36  # Eight bits have 12 levels there.


@pytest.mark.parametrize(("pixels", "scale"), [("gray", np.uint8(1)), ("gray16le", np.uint16(251))])
def test_a_lossless_grey_film_is_exact(tmp_path, pixels, scale):
    frames = FRAMES[..., 0].astype(scale.dtype) * scale
    path = write_film(tmp_path / "a.mkv", frames, "ffv1", pixels, given=pixels)
    np.testing.assert_array_equal(iso.read(path).values, frames, strict=True)


def test_a_grey_film_that_is_stored_as_colour_is_grey(tmp_path):
    path = write_film(tmp_path / "a.mp4", FRAMES[..., [0, 0, 0]].copy())
    assert_alike(iso.read(path).values, FRAMES[..., 0])


def test_transparent_parts_are_laid_over_grey(tmp_path):
    frames = np.pad(FRAMES, [(0, 0)] * 3 + [(0, 1)])
    samples = read_samples(write_film(tmp_path / "a.mov", frames, "png", "rgba", given="rgba"))
    assert (samples.values == 128).all()
    assert "mid-grey" in samples.notices[0]


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_sound_that_outlasts_the_pictures_is_no_fault(tmp_path, suffix):
    assert_alike(
        iso.read(write_film(tmp_path / f"a.{suffix}", FRAMES, sound_seconds=2)).values, FRAMES
    )


@pytest.mark.parametrize("share", [0, 0.5, 0.8])
@pytest.mark.parametrize(
    ("suffix", "muxing"),
    [("mp4", {"movflags": "faststart"}), *((s, {}) for s in ["mp4", "mkv", "avi", "flv", "wmv"])],
)
def test_a_film_that_is_cut_off_is_refused(tmp_path, suffix, muxing, share):
    noise = np.random.default_rng(0).integers(0, 256, (30, 32, 48, 3), np.uint8)
    path = write_film(tmp_path / f"a.{suffix}", noise, CODECS[suffix], muxing=muxing)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match="cut off"):
        iso.read(path)


def test_sound_alone_is_refused(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        sound = container.add_stream("aac", 8000)
        container.mux([*sound.encode(silence(0.5)), *sound.encode()])
    with pytest.raises(ValueError, match="no video stream"):
        iso.read(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_is_not_followed(tmp_path, monkeypatch, playlist):
    monkeypatch.chdir(tmp_path)
    write_film(tmp_path / "other.ts", FRAMES)
    (tmp_path / "a.mp4").write_text(playlist)
    with pytest.raises(ValueError, match="not a video"):
        iso.read("a.mp4")


def test_a_name_is_never_taken_for_a_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_film(tmp_path / "a.mp4", FRAMES).rename("concat:b%d.mp4")
    assert_alike(iso.read("concat:b%d.mp4").values, FRAMES)


def test_a_film_is_measured_after_thinning_and_resizing(tmp_path, monkeypatch):
    path = write_film(tmp_path / "a.mkv", FRAMES)
    monkeypatch.setattr("isofactor._util.runtime.memory_limit", lambda: 50_000)
    with pytest.raises(ValueError, match=r"GB of memory.*--resize.*--every"):
        iso.read(path)
    assert iso.read(path, resize=24, every=2).values.shape == (6, 16, 24, 3)


def test_workers_are_refused(tmp_path):
    with pytest.raises(ValueError, match="Leave out --workers"):
        read_samples(write_film(tmp_path / "a.mp4", FRAMES), ReadOptions(in_blocks=True))


def test_a_missing_extra_says_how_to_install_it(tmp_path, monkeypatch):
    path = write_film(tmp_path / "a.mp4", FRAMES)
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(ModuleNotFoundError, match=r"needs av.*isofactor\[formats\]"):
        iso.read(path)


def test_frames_that_share_a_stamp_are_spread_out(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 25, width=48, height=32)
        for tick, image in zip([0, 0, 2, 3, 3, 3, 6, 7, 8, 9, 10, 10], FRAMES, strict=True):
            (packet,) = stream.encode(av.VideoFrame.from_ndarray(image, "rgb24"))
            packet.pts = packet.dts = tick
            container.mux(packet)
    samples = read_samples(tmp_path / "a.mkv")
    np.testing.assert_allclose(samples.aside["time"], np.arange(12) / 25, atol=1e-3)
    assert samples.notices == ["Spread out frames that repeat a timestamp: 4."]


def test_lost_frames_are_counted(tmp_path):
    ticks = [0, 1, 2, 3, 7, 8, 9, 10, 11, 13, 14, 15]
    (notice,) = read_samples(write_film(tmp_path / "a.mkv", FRAMES, ticks=ticks)).notices
    assert "lost or held frames: 4, first after frame 3" in notice


def test_a_title_that_is_not_utf8_is_no_fault(tmp_path):
    path = write_film(
        tmp_path / "a.avi", FRAMES, "mpeg4", prepare=lambda own: own.metadata.update(title="Cafe")
    )
    assert b"Cafe" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Cafe", "Café".encode("latin-1")))
    assert_alike(iso.read(path).values, FRAMES)
