"""Put finished files into an output folder, and nothing else."""

import errno
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .scratch import scratch_folder

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_output(
    folder: Path, names: Sequence[str], *, force: bool, inputs: Iterable[Path] = ()
) -> None:
    """Refuse, before any work is spent, a folder that cannot take these files. Leaves no trace."""
    # "new/.." leads nowhere now, but it will once "new" has been made.
    if ".." in folder.parts and not folder.exists():
        folder = folder.resolve()
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not existing.is_dir():
        raise ValueError(f"Cannot write to {folder}: {existing} is not a folder.")
    taken = [name for name in names if os.path.lexists(folder / name)]
    for name in taken:
        if (folder / name).is_dir():
            raise ValueError(f"Cannot write {folder / name}: a folder has that name.")
    # By the file and not by its name, which links and a disk that ignores case can vary.
    replaced = [folder / name for name in taken if (folder / name).exists()]
    for source in filter(Path.exists, inputs if replaced else ()):
        for path in filter(source.samefile, replaced):
            raise ValueError(f"Cannot write {path}: it is an input. Choose another place.")
    if taken and not force:
        place = "This folder" if folder == Path() else folder
        raise ValueError(
            f"{place} already holds {', '.join(taken)}. "
            "Choose another name after -o, or add --force to overwrite."
        )
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise ValueError(f"Cannot write to {folder}: {error.strerror}.") from error


@contextmanager
def staged_output(folder: Path, names: Sequence[str], *, force: bool) -> Iterator[Path]:
    """Yield a scratch folder; if the block succeeds, move the named files from it to ``folder``."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    unfinished = names[0] if len(names) == 1 else ""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Inside the folder, because a rename is atomic only within one file system.
        with scratch_folder(folder) as scratch:
            try:
                yield scratch
            except OSError as error:
                unfinished = _unfinished(error, scratch, names)
                raise
            # Another run may have written here since the first check.
            check_output(folder, names, force=force)
            for name in names:
                (scratch / name).replace(folder / name)
    except BaseException as error:
        name_if_full(error, folder / unfinished)
        with suppress(OSError):
            for path in created:
                path.rmdir()
        raise


def name_if_full(error: BaseException, path: Path) -> None:
    """A failed write names no file, or a scratch file that means nothing to the user."""
    if isinstance(error, OSError) and error.errno in _NO_ROOM:
        error.filename = os.fspath(path)


def _unfinished(error: OSError, scratch: Path, names: Sequence[str]) -> str:
    """The file that was being written: the one that the error names, or else the newest."""
    if (named := Path(str(error.filename)).name) in names:
        return named
    begun = [name for name in reversed(names) if (scratch / name).exists()]
    return max(begun, key=lambda name: (scratch / name).stat().st_mtime_ns, default="")
