"""Turn a text file into lines."""

from pathlib import Path

from charset_normalizer import from_bytes

from ..._input.options import ReadOptions
from ..._util.errors import InputError
from ..._util.messages import Message, Setting
from ..compression import read_unpacked

_UNICODE = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]


def read_lines(path: Path, notices: list[str], options: ReadOptions | None = None) -> list[str]:
    # With more code pages to choose from, tables of numbers are taken for Chinese or Arabic.
    pages = [options.encoding] if options and options.encoding else ["cp1252", "latin_1"]
    allowed = pages if options and options.stated("encoding") else _UNICODE + pages
    # Symbols count as garbling, hence the high threshold, and UTF-8 wins even with a worse score.
    matches = from_bytes(read_unpacked(path), cp_isolation=allowed, threshold=2)
    match = min(matches, key=lambda match: match.encoding not in ("ascii", "utf_8"), default=None)
    if match is None:
        raise InputError("the file is binary or cut off, or has another ", Setting("encoding"), ".")
    text = str(match).rstrip("\x1a")  # DOS ends a file with it.
    if "\0" in text:
        raise ValueError("the file holds zero bytes, so it is binary or cut off. Export it as CSV.")
    if match.encoding not in _UNICODE and len(pages) > 1:
        said = "The file was read as Windows-1252. If names look wrong, give "
        notices.append(Message(said, Setting("encoding"), ", such as cp1250 or shift_jis."))
    # Joined files carry byte-order marks in the middle, and CRLF translated twice is CR CR LF.
    for old, new in (("\ufeff", ""), ("\r\r\n", "\n"), ("\r\n", "\n"), ("\r", "\n")):
        text = text.replace(old, new) if old[0] in text else text
    return text.split("\n")
