"""The ``isofactor`` command."""

import warnings
from collections.abc import Sequence

from .._util.errors import message_of
from . import console
from .arguments import build_parser

__all__ = ["main"]

_FAILED = 1
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    try:
        arguments = build_parser().parse_args(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: console.note(str(message))
            arguments.run(arguments)
    except KeyboardInterrupt:
        console.error("interrupted.")
        return _INTERRUPTED
    except MemoryError as error:
        console.error(f"out of memory. Try fewer samples or smaller images. {error}")
        return _FAILED
    except OSError as error:
        console.error(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        return _FAILED
    except (ValueError, RuntimeError, ModuleNotFoundError) as error:
        console.error(message_of(error))
        return _FAILED
    return 0
