"""Results go to stdout; notes and errors go to stderr, one line each."""

import os
import sys
from typing import TextIO

from tqdm import tqdm

from .._util.flags import with_flags


def result(text: str) -> None:
    _write(text, sys.stdout)


def note(text: str, label: str = "") -> None:
    _write(f"isofactor: {label}{_one_line(with_flags(text))}", sys.stderr)


def _one_line(text: str) -> str:
    # Names from the user's files must not reach the terminal as control codes.
    joined = " ".join(text.split())
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in joined)


def _write(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    try:
        tqdm.write(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)
        stream.flush()
    except BrokenPipeError:
        # The reader has left, as `| head` does. That must not fail a run that wrote its files.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
