"""Calls into other projects' readers, which may be missing and fail in ways of their own."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any


def import_extra(module: str, purpose: str, extra: str = "formats") -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"Reading {purpose} needs {error.name}. "
            f"Install it with: pip install 'isofactor[{extra}]'",
            name=error.name,
        ) from error


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Report whatever a library raises on a damaged file as a fault of that file."""
    try:
        yield
    except (MemoryError, ImportError, PermissionError):
        raise
    except Exception as error:
        raise ValueError(f"the file is cut off, damaged or not {kind} ({error}).") from error


@contextmanager
def naming_the_input(path: Path) -> Iterator[None]:
    """The system's own failures, such as a lack of memory, do not say what was being read."""
    try:
        yield
    except MemoryError as error:
        raise MemoryError(f"{path} is too large to read. {error}".strip()) from error
    except OSError as error:
        if error.errno is not None and error.filename is None:
            error.filename = str(path)
        raise
