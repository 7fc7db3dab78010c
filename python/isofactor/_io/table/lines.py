"""Decode a text file."""

import codecs
from pathlib import Path

from ..compression import read_unpacked

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DOS_END_OF_FILE = "\x1a"


def read_lines(path: Path, notices: list[str]) -> list[str]:
    text = _decode(read_unpacked(path), notices).rstrip(_DOS_END_OF_FILE)
    if "\0" in text:
        raise ValueError("the file is binary, not a text table. Export it as CSV.")
    # Joined files carry byte-order marks in the middle, and CRLF translated twice is CR CR LF.
    for old, new in (("\ufeff", ""), ("\r\r\n", "\n"), ("\r\n", "\n"), ("\r", "\n")):
        text = text.replace(old, new)
    return text.split("\n")


def _decode(data: bytes, notices: list[str]) -> str:
    encoding = _unicode_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding != "utf-8":
            raise ValueError(f"the file is cut off or is not {encoding.upper()} text.") from error
    notices.append(
        "The file is not UTF-8, so it was read as Windows-1252. "
        "If the IDs look wrong, save it as UTF-8."
    )
    return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")


def _unicode_encoding(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    # In UTF-16 without a mark, every other byte of a digit is zero.
    start = data[:4096]
    even, odd = (start[offset::2].count(0) > len(start) / 4 for offset in (0, 1))
    if even != odd:
        return "utf-16-be" if even else "utf-16-le"
    return "utf-8"
