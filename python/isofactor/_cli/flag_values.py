"""Readers for the values of flags."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

from .._views.catalogue import NAMED, names_a_network


def path(text: str) -> Path:
    # Path("") is the current folder, which an unset shell variable should not select.
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text)


def address(text: str) -> str:
    # Given no address, Dask would start a cluster of its own.
    if not text.strip():
        raise argparse.ArgumentTypeError("the address is empty")
    return text.strip()


def integer_from(lowest: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not text.isdecimal() or int(text) < lowest:
            raise argparse.ArgumentTypeError(f"needs a whole number from {lowest} up, not {text!r}")
        return int(text)

    return integer


def count_or_auto(text: str, lowest: int = 1) -> int | str:
    return text if text == "auto" else integer_from(lowest)(text)


def header_line(text: str) -> bool | int:
    answers = {"yes": True, "true": True, "no": False, "false": False, "none": False}
    if text.lower() not in answers and not re.fullmatch(r"[1-9]\d{0,8}", text):
        raise argparse.ArgumentTypeError(f"needs yes, no or a line counted from 1, not {text!r}")
    return answers[text.lower()] if text.isalpha() else int(text)


def view_names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    for name in names:
        if name not in ("auto", *NAMED) and not names_a_network(name):
            raise argparse.ArgumentTypeError(
                f"needs auto or any of {', '.join(NAMED)}, hub:NAME, not {name!r}"
            )
    return names


def image_size(text: str) -> int | tuple[int, ...]:
    if not re.fullmatch(r"[1-9]\d{0,4}([xX][1-9]\d{0,4})?", text):
        raise argparse.ArgumentTypeError(f"needs pixels, as in 64 or 64x48, not {text!r}")
    return int(text) if text.isdecimal() else tuple(map(int, text.lower().split("x")))
