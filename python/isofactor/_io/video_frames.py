"""The frames of a video as a player shows them, scaled by FFmpeg while they are decoded."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from .._input.pixels import Pixels, over_grey, turned
from .._util.libraries import parsing
from .video_container import count_frames, video_streams

# libswscale's flags, which the last PyAV for Python 3.10 does not all name.
_BILINEAR, _FULL_CHR_H_INT, _ACCURATE_RND = 0x2, 0x2000, 0x40000
# FFmpeg's names, by the number of channels and the pixel type. Deep colour is planar, because its
# accurate conversion from 4:2:0 to rgb48le gives wrong colours. PyAV returns either as RGB.
_PIXEL_FORMATS = {
    (1, "uint8"): "gray",
    (1, "uint16"): "gray16le",
    (3, "uint8"): "rgb24",
    (3, "uint16"): "gbrp16le",
    (4, "uint8"): "rgba",
    (4, "uint16"): "gbrap16le",
}


class VideoFrames:
    """They can be read once."""

    def __init__(self, path: Path, opened: ExitStack) -> None:
        self.count = count_frames(video_streams(path, opened)[0])
        stream, *others = video_streams(path, opened)  # Not every container can be rewound.
        self.remarks = {f"Read the first of {1 + len(others)} video streams"} if others else set()
        self.times: list[float] = []
        rest = _decoded(stream)
        if (first := next(rest, None)) is None:
            raise ValueError("no frame of the film can be decoded.")
        self._frames = chain([first], rest)
        self._stored_size = (first.width, first.height)
        self._turn = _turn_of(first, self.remarks)
        width = max(1, round(first.width * (stream.sample_aspect_ratio or 1)))
        if width != first.width:
            self.remarks.add(f"Made the pixels square, by scaling {first.width} columns to {width}")
        self.size = (first.height, width) if self._turn[0] else (width, first.height)
        components = first.format.components
        self._has_opacity = any(component.is_alpha for component in components)
        self.channels = 1 if len(components) == 1 and not first.format.has_palette else 3
        self.pixel_type = "uint16" if components[0].bits > 8 else "uint8"

    def read(self, numbers: Sequence[int], size: tuple[int, int] | None) -> Iterator[Pixels]:
        from av.video.reformatter import VideoReformatter

        width, height = (size or self.size)[:: -1 if self._turn[0] else 1]
        target = {
            "width": width,
            "height": height,
            "format": _PIXEL_FORMATS[4 if self._has_opacity else self.channels, self.pixel_type],
            # The default rounds coarsely, and gives two columns one colour.
            "interpolation": _BILINEAR | _ACCURATE_RND | _FULL_CHR_H_INT,
            "dst_color_range": "JPEG",
            "threads": 1,
        }
        scaler: Any = VideoReformatter()
        wanted, times = set(numbers), []
        for number, frame in enumerate(self._frames):
            times.append(frame.time)
            if number not in wanted:
                continue
            if (frame.width, frame.height) != self._stored_size:
                self.remarks.add("The frames change in size, and were scaled to that of the first")
            with parsing("a video"):
                scaled = scaler.reformat(frame, src_color_range=frame.color_range, **target)
                pixels = np.atleast_3d(scaled.to_ndarray())
            pixels = over_grey(pixels, self.remarks) if self._has_opacity else pixels
            yield turned(pixels, *self._turn)
        if len(times) != self.count:
            self.remarks.add(f"The film's {self.count:,} packets gave {len(times):,} frames")
        if None not in times:
            # Frames arrive in the order of showing, but AVI stamps them in that of decoding.
            self.times = (np.sort(times) - min(times)).round(9).tolist()


def _decoded(stream: Any) -> Iterator[Any]:
    with parsing("a video"):
        for number, frame in enumerate(stream.container.decode(stream)):
            if frame.is_corrupt:
                raise ValueError(f"frame {number} has errors")
            yield frame


def _turn_of(frame: Any, remarks: set[str]) -> tuple[bool, bool, bool]:
    """The arguments of `turned`. PyAV's own `rotation` would take a mirroring for a half turn."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return False, False, False
    # The stored pixel (x, y) is shown at (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if (a or d) and (b or c):
        remarks.add(f"Took the film's rotation of {frame.rotation} degrees to a quarter turn")
    return (True, b < 0, c < 0) if abs(b) > abs(a) else (False, d < 0, a < 0)
