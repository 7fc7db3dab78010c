"""Small videos, written on the spot."""

from fractions import Fraction

import av
import numpy as np


def moving_spot(n=12, height=32, width=48):
    """RGB frames in which an orange spot crosses the upper part of a blue ground."""
    rows, columns = np.mgrid[:height, :width]
    centres = np.linspace(0.2, 0.8, n)[:, None, None] * width
    spot = np.exp(-((columns - centres) ** 2 + (rows - height / 3) ** 2) / 60)[..., None]
    return np.uint8((20, 40, 110) + spot * (220, 120, -80))


def write_film(path, frames, codec="libx264", pixels="yuv420p", *, given="rgb24", **settings):
    """`ticks` are the frames' times in 25ths of a second, and `prepare` may alter the stream."""
    with av.open(str(path), "w", options=settings.get("muxing")) as container:
        stream = container.add_stream(codec, 25, settings.get("encoding"))
        first = av.VideoFrame.from_ndarray(frames[0], given)
        stream.width, stream.height = first.width, first.height
        stream.pix_fmt, stream.bit_rate, stream.thread_count = pixels, 2_000_000, 1
        settings.get("prepare", id)(stream)
        sound = container.add_stream("aac", 8000) if "sound_seconds" in settings else None
        for tick, image in zip(settings.get("ticks", range(len(frames))), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(image, given).reformat(format=pixels)
            frame.pts, frame.time_base = tick, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if sound:
            container.mux([*sound.encode(silence(settings["sound_seconds"])), *sound.encode()])
    return path


def silence(seconds):
    samples = np.zeros((1, int(8000 * seconds)), np.float32)
    frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
    frame.sample_rate, frame.pts = 8000, 0
    return frame
