"""Write a manifold's file through a folder of finished parts, so that a killed run can go on."""

import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from .._util.archive import Archive, read_archive, write_archive
from .._util.checksum import sha256_of
from .._util.output import check_output, name_if_full
from .._util.progress import progress_bar
from .._util.types import Floats
from ._design import Design
from ._generator import MOST_BATCH, Generator
from ._manifold_file import read_manifold, write_manifold
from ._pca import Plane, principal_components

_PART_FORMAT = {"format": "isofactor-manifold-part", "version": 1}
# No reader takes this suffix, so a part cannot pass for a data set.
_SUFFIX = ".part"
_PLANE, _WHOLE = "plane", "whole"


class Sampling:
    def __init__(self, out: Path, checkpoint: Path, design: Design, *, force: bool) -> None:
        """Refuse, before any work is spent, an output or earlier parts that are another run's."""
        self._out, self._design, self._force = out, design, force
        self._folder = out.with_name(f"{out.name}.unfinished")
        self._settings = {"checkpoint": sha256_of(checkpoint), **asdict(design)}
        self._part_header = {**_PART_FORMAT, "settings": self._settings}
        check_output(self._folder, [], force=force)
        check_output(out.parent, [out.name], force=True, inputs=[checkpoint])
        if foreign := [entry for entry in self._folder.glob("*") if not _is_ours(entry)]:
            raise ValueError(
                f"{self._folder} is needed for the parts, but holds {foreign[0].name}."
            )
        self.is_complete = not force and self._finds_whole_file()
        if not force:
            if not self.is_complete:
                check_output(out.parent, [out.name], force=False)
            self._check_parts()

    def run(self, generator: Generator, note: Callable[[str], None], verbose: bool) -> None:
        design, factors = self._design, self._design.factors()
        plane = self._plane(generator, verbose)
        starts = range(0, design.n, MOST_BATCH)
        missing = [start for start in starts if self._read(str(start)) is None]
        done = design.n - sum(min(MOST_BATCH, design.n - start) for start in missing)
        if done and verbose:
            note(f"Resuming after {done:,} of {design.n:,} images.")
        with progress_bar("Images", design.n, verbose, done) as bar:
            for start in missing:
                w = plane.styles(factors[start : start + MOST_BATCH])
                self._write(str(start), images=generator.render(w, design.size, bar.update))

        header = {name: values.tolist() for name, values in plane._asdict().items()}
        try:
            write_manifold(
                self._path(_WHOLE),
                {"settings": self._settings, **header},
                factors,
                generator.image_shape(design.size),
                (self._images(start) for start in starts),
            )
        except OSError as error:
            name_if_full(error, self._out)
            raise
        # Another run may have written there since the first check.
        check_output(self._out.parent, [self._out.name], force=self._force)
        self._path(_WHOLE).replace(self._out)
        self.discard_parts()

    def discard_parts(self) -> None:
        if self._folder.exists():
            shutil.rmtree(self._folder)

    def _finds_whole_file(self) -> bool:
        try:
            return read_manifold(self._out)[0]["settings"] == self._settings
        except (FileNotFoundError, ValueError):
            return False

    def _check_parts(self) -> None:
        if not self._path(_PLANE).exists():
            return
        try:
            header = read_archive(self._path(_PLANE)).header
        except ValueError:
            header = {}
        if header == self._part_header:
            return
        stored = header.get("settings", self._settings)
        changed = [name for name, value in self._settings.items() if stored.get(name) != value]
        fault = f"whose settings differ in: {', '.join(changed)}" if changed else "that is damaged"
        raise ValueError(
            f"{self._folder} holds an unfinished run {fault}. Repeat that run's command to go on, "
            "choose another name after -o, or add --force to start again."
        )

    def _plane(self, generator: Generator, verbose: bool) -> Plane:
        """It is kept, since a PCA on other threads or another device would differ by rounding."""
        if stored := self._read(_PLANE):
            return Plane(**stored.arrays)
        plane = principal_components(generator, verbose).plane(self._design.components)
        self.discard_parts()
        self._write(_PLANE, **plane._asdict())
        return plane

    def _images(self, start: int) -> Floats:
        if stored := self._read(str(start)):
            return stored.arrays["images"]
        raise RuntimeError(f"Something else changed {self._folder}. Repeat the command to go on.")

    def _read(self, name: str) -> Archive | None:
        """None for a part that has to be made: one that is absent, damaged or another run's."""
        try:
            part = read_archive(self._path(name))
        except (FileNotFoundError, ValueError):
            return None
        return part if part.header == self._part_header else None

    def _write(self, name: str, **arrays: Floats) -> None:
        write_archive(Archive(self._part_header, arrays), self._path(name))

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}{_SUFFIX}"


def _is_ours(entry: Path) -> bool:
    """Hidden entries are scratch folders of a killed run, or a file browser's."""
    return entry.suffix == _SUFFIX or entry.name.startswith(".")
