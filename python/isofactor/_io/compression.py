"""Read a file that may be compressed."""

import bz2
import gzip
import lzma
import re
import zipfile
from pathlib import Path
from typing import Any

from .._input.limits import check_text
from .._util.libraries import parsing
from .._util.naming import name_some

SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
# By content, because browsers and mail programs unpack a file and keep its name.
_OPENERS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_CHUNK_BYTES = 1 << 24


def inner_name(path: Path) -> str:
    """The file's name without the suffix of its compression."""
    return path.stem if path.suffix.lower() in SUFFIXES else path.name


def read_unpacked(path: Path) -> bytes:
    with path.open("rb") as file:
        start = file.read(10)
    opener = next((opener for mark, opener in _OPENERS.items() if re.match(mark, start)), None)
    if not opener and path.suffix.lower() != ".zip":
        check_text(path.stat().st_size)
        return path.read_bytes()
    chunks: list[bytes] = []
    with (opener or _open_only_member)(path) as stream:
        while not chunks or chunks[-1]:
            with parsing("a compressed table"):
                chunks.append(stream.read(_CHUNK_BYTES))
            check_text(sum(map(len, chunks)))
    return b"".join(chunks)


def _open_only_member(path: Path) -> Any:
    with parsing("a ZIP archive"), zipfile.ZipFile(path) as archive:
        # macOS adds hidden files of metadata.
        names = [name for name in archive.namelist() if not re.search(r"(^|/)(\.[^/]*)?$", name)]
        if len(names) == 1:
            return archive.open(names[0])  # It keeps the file open.
    held = name_some(names) or "nothing"
    raise ValueError(f"the archive must hold one table, but it holds {held}. Unpack it first.")
