"""Readers for the values of flags."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import NoReturn


def address(text: str) -> str:
    if not text.strip():  # Dask would then start a cluster of its own.
        raise ArgumentTypeError("the address is empty")
    return text.strip()


def path(*suffixes: str) -> Callable[[str], Path]:
    def read(text: str) -> Path:
        if not text:  # An unset shell variable should not select the current folder.
            raise ArgumentTypeError("the path is empty")
        if suffixes and Path(text).suffix.lower() not in suffixes:
            refuse(f"a name that ends in {' or '.join(suffixes)}", text)
        return Path(text)

    return read


def integer(lowest: int = 1, *words: str) -> Callable[[str], int | str]:
    def read(text: str) -> int | str:
        if text.isdecimal() and int(text) >= lowest:
            return int(text)
        return text if text in words else refuse(f"a whole number from {lowest} up", text)

    return read


def positive_number(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < inf:
            return float(text)
    refuse("a number above 0", text)


def header_line(text: str) -> bool | int:
    answers = {"yes": True, "true": True, "no": False, "false": False, "none": False}
    if text.lower() not in answers and not re.fullmatch(r"[1-9]\d{0,8}", text):
        refuse("yes, no or a line counted from 1", text)
    return answers[text.lower()] if text.isalpha() else int(text)


def image_size(text: str) -> int | tuple[int, ...]:
    if not re.fullmatch(r"[1-9]\d{0,4}([xX][1-9]\d{0,4})?", text):
        refuse("pixels, as in 64 or 64x48", text)
    return int(text) if text.isdecimal() else tuple(map(int, text.lower().split("x")))


def view_names(text: str) -> list[str]:
    from .._views.catalogue import NAMED

    for name in (names := [name.strip() for name in text.split(",")]):
        if name not in ("auto", *NAMED) and not re.fullmatch(r"hub:.+|(genes|pcs):\d+", name):
            refuse(f"auto or any of {', '.join(NAMED)}, genes:N, pcs:N, hub:NAME", name)
    return names


def refuse(wanted: str, text: str) -> NoReturn:
    raise ArgumentTypeError(f"needs {wanted}, not {text!r}")
