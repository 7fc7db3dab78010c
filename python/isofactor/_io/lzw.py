"""Check a TIFF's LZW codes. On one that is not yet defined, imagecodecs can kill the process."""

from typing import Any

import numpy as np
from imagecodecs import bitorder_decode

_CLEAR, _END = 256, 257
# After a CLEAR, each code defines one more, so a code's place gives its width and its bound.
_LARGEST = _END + np.arange(4800)
_WIDTHS = np.minimum(np.log2(_LARGEST + 1).astype(int) + 1, 12)
_ENDS = np.cumsum(_WIDTHS)


def check_lzw(page: Any) -> None:
    for data, _ in page.parent.filehandle.read_segments(page.dataoffsets, page.databytecounts):
        if data and not _is_sound(bitorder_decode(data) if page.keyframe.fillorder == 2 else data):
            raise ValueError("its LZW codes are garbled")


def _is_sound(data: Any) -> bool:
    # The four bytes from each byte on, as one number.
    words = np.ndarray(len(data), ">u4", bytes(data) + bytes(3), strides=(1,))
    if words[0] >> 23 != _CLEAR:
        return False
    start = 9
    while count := np.searchsorted(_ENDS, 8 * len(data) - start, "right"):
        ends, widths = start + _ENDS[:count], _WIDTHS[:count]
        firsts = (ends - widths) // 8
        codes = (words[firsts] >> (32 + 8 * firsts - ends)) & ((1 << widths) - 1)
        last = np.argmax(np.r_[(codes == _CLEAR) | (codes == _END), True])
        if last == len(_ENDS) or (codes[:last] > _LARGEST[:last]).any():
            return False
        if last == count or codes[last] == _END:
            break
        start = ends[last]
    return True
