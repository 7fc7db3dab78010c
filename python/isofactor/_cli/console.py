"""Results go to stdout; notes and errors go to stderr, one line each."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from tqdm import tqdm

from .._util.flags import with_flags


def result(text: str) -> None:
    _write(text, sys.stdout)


def record(fields: dict[str, Any]) -> None:
    result(json.dumps(fields, indent=2, allow_nan=False))


@contextmanager
def noting(notices: list[str]) -> Iterator[None]:
    """Print these notices now, and those that the block adds when it ends, even by an error."""
    n_printed = len(notices)
    for notice in notices:
        note(notice)
    try:
        yield
    finally:
        for notice in notices[n_printed:]:
            note(notice)


def note(text: str) -> None:
    _write(f"isofactor: {_one_line(with_flags(text))}", sys.stderr)


def error(text: str) -> None:
    note(f"error: {with_flags(text)}")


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
