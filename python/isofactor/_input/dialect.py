"""Check and spell alike the options that override a guess about a table."""

import codecs
from numbers import Integral
from typing import Any

from .._util.errors import InputError
from .._util.messages import Setting
from .options import SPACES

_DELIMITERS = {"tab": "\t", r"\t": "\t", "space": SPACES, r"\s+": SPACES}
_DELIMITERS |= {"comma": ",", "semicolon": ";"}


def checked_dialect(encoding: Any, delimiter: Any, decimal: Any, header: Any) -> dict[str, Any]:
    """Those that are given, as fields of `ReadOptions`."""
    if encoding is not None:
        try:
            encoding = codecs.lookup(encoding).name.removesuffix("-sig")
        except (LookupError, TypeError, ValueError):
            raise _wrong("encoding", "a name such as utf-8 or cp1250", encoding) from None
    if delimiter is not None:
        mark = _DELIMITERS.get(delimiter, delimiter) if isinstance(delimiter, str) else ""
        if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"#.+-\r\n\0':
            raise _wrong("delimiter", 'one mark, such as ";", or "tab" or "space"', delimiter)
        delimiter = mark
    if decimal not in (None, ".", ","):
        raise _wrong("decimal", '"." or ","', decimal)
    if header is not None and not isinstance(header, bool):
        if not is_count(header):
            raise _wrong("header", "True, False or the header's line, counted from 1", header)
        header = int(header)
    given = {"encoding": encoding, "delimiter": delimiter, "decimal": decimal, "header": header}
    return {name: value for name, value in given.items() if value is not None}


def is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0


def _wrong(name: str, wanted: str, value: Any) -> InputError:
    return InputError(Setting(name), f" must be {wanted}, not {value!r}.")
