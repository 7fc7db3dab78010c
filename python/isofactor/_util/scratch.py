"""A hidden folder for unfinished files, which does not outlive a run that is killed."""

import os
import shutil
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

_PREFIX = ".isofactor-unfinished-"
# Locks may not reach across machines, so another machine's folder is judged by its age.
_SECONDS_UNTIL_STALE = 24 * 3600


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Nothing can run after SIGKILL, so the next scratch folder in `parent` clears what it left."""
    for other in list(parent.glob(f"{_PREFIX}*")):
        with suppress(OSError):  # It is in use, or it has just gone.
            _remove_if_abandoned(other)
    with _unwinding_when_terminated(), ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        lock = stack.enter_context(open(folder / ".lock", "wb"))
        with suppress(OSError):  # Not every file system has locks.
            _take(lock)
            os.rename(lock.name, _lock_in(folder))  # Only now, so that it is never seen free.
        yield folder


def _lock_in(folder: Path) -> Path:
    return folder / f".lock-on-{socket.gethostname()}"


def _take(lock: IO[bytes]) -> None:
    """The system lets go of it when the process ends, however that happens."""
    try:
        import fcntl
    except ImportError as error:
        raise OSError("Windows has no flock") from error
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_if_abandoned(folder: Path) -> None:
    if _lock_in(folder).exists():
        with open(_lock_in(folder), "r+b") as lock:
            _take(lock)
    else:
        touched = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
        if time.time() - touched < _SECONDS_UNTIL_STALE:
            return
    shutil.rmtree(folder)


@contextmanager
def _unwinding_when_terminated() -> Iterator[None]:
    """A scheduler's SIGTERM or a closed terminal still ends the process, but after the cleanup."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    unhandled = [n for n in numbers if is_main and signal.getsignal(n) == signal.SIG_DFL]
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise SystemExit(128 + number)

    try:
        for number in unhandled:
            signal.signal(number, unwind)
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
