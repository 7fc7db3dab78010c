"""The ``isofactor`` command. Nothing else is imported until the flags have been read."""

import sys
import warnings
from collections.abc import Sequence
from pkgutil import resolve_name

from .arguments import UsageError, parse

_FAILED, _WRONG_FLAG, _INTERRUPTED = 1, 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    try:
        arguments = parse(sys.argv[1:] if argv is None else argv)
        from . import console

        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: console.note(str(message))
            resolve_name(f"{__name__}.{arguments.run}")(arguments)
    except SystemExit as stop:  # After --help or --version.
        return int(stop.code or 0)
    except UsageError as error:
        return _failed(error, _WRONG_FLAG)
    except KeyboardInterrupt:
        return _failed("interrupted.", _INTERRUPTED)
    except MemoryError as error:
        return _failed(f"out of memory. Try fewer samples or smaller images. {error}")
    except OSError as error:
        return _failed(f"{error.filename}: {error.strerror}." if error.filename else error)
    except (ValueError, RuntimeError, ModuleNotFoundError) as error:
        return _failed(error)
    return 0


def _failed(error: Exception | str, status: int = _FAILED) -> int:
    from .._util.errors import message_of
    from . import console

    console.note(error if isinstance(error, str) else message_of(error), "error: ")
    return status
