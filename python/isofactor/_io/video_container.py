"""Open a video file through PyAV, and see from its packets whether it is whole."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from .._util.libraries import import_extra, parsing

SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".ogv"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".mxf", ".y4m"),
)
_STATING_LENGTH = ("mov", "matroska", "asf", "flv", "mxf")
_DEMUXERS = (*_STATING_LENGTH, "avi", "ogg", "mpeg", "mpegts", "mpegvideo", "m4v", "yuv4mpegpipe")
# FFmpeg goes by a file's content, and would follow a playlist to other files and to URLs. So it is
# handed the open file, with no protocol to open another and no demuxer that would want one.
_ONLY_THIS_FILE = {"format_whitelist": ",".join(_DEMUXERS), "protocol_whitelist": "none"}
# Sound is padded to whole packets, so a whole film can end a little before its stated length.
_SLACK_SECONDS = 0.1


def is_video_name(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def video_streams(path: Path, opened: ExitStack) -> list[Any]:
    """The file's streams of moving pictures, of which there is at least one."""
    av = import_extra("av", "video")
    file = opened.enter_context(path.open("rb"))
    # Before version 19, which drops this argument, PyAV refuses a title that is not UTF-8.
    lenient = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
    with parsing("a video"):
        container = av.open(file, container_options=_ONLY_THIS_FILE, **lenient)
    cover = av.stream.Disposition.attached_pic
    streams = [
        s for s in opened.enter_context(container).streams.video if not s.disposition & cover
    ]
    if not streams:
        raise ValueError("the file holds no video stream.")
    if streams[0].codec_context is None:
        raise ValueError("PyAV has no decoder for this video. Convert it to H.264.")
    return streams


def count_frames(stream: Any) -> int:
    """Without decoding, and not from the header, which may give no count or a wrong one."""
    count, starts, end, is_damaged = 0, [], 0.0, False
    with parsing("a video"):
        for packet in stream.container.demux():
            is_frame = packet.stream.index == stream.index and packet.size > 0
            count += is_frame and not packet.is_discard
            is_damaged |= is_frame and packet.is_corrupt
            if (tick := packet.dts if packet.pts is None else packet.pts) is not None:
                end = max(end, float((tick + (packet.duration or 0)) * packet.time_base))
                starts += [float(tick * packet.time_base)] if is_frame else []
    # Not every container says for how long the last frame is shown.
    slack = _SLACK_SECONDS + np.diff(np.sort(starts)).max(initial=0)
    if (stated := _stated_seconds(stream)) > end + slack:
        raise ValueError(f"the film is cut off: it ends after {end:.2f} of {stated:.2f} seconds.")
    if is_damaged:
        raise ValueError("the film is cut off or damaged: a frame is incomplete.")
    return count


def _stated_seconds(stream: Any) -> float:
    """0 where FFmpeg only estimates the length, from what is there."""
    demuxer = stream.container.format.name.split(",")[0]
    if demuxer == "avi":
        return float(stream.frames * stream.time_base)
    return (stream.container.duration or 0) / 1e6 if demuxer in _STATING_LENGTH else 0
