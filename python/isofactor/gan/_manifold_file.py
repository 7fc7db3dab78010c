"""A manifold's file: an .npz archive whose only array is the images, so that `fit` takes it."""

import json
import os
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from .._util.archive import FilePath
from .._util.errors import within
from .._util.libraries import parsing
from .._util.runtime import require_memory
from .._util.types import Floats

FORMAT, VERSION = "isofactor-manifold", 1
_HEADER, _FACTORS, _IMAGES = "header.json", "factors.csv", "images.npy"
_KIND = "a manifold that `isofactor gan sample` wrote"

Header = dict[str, Any]


def load_manifold(path: FilePath) -> tuple[Floats, Floats]:
    """The images and the true factors in a file that ``isofactor gan sample`` wrote.

    Examples
    --------
    After ``isofactor gan sample stylegan2.pt --components 0 1 -o manifold.npz``:

    >>> import isofactor as iso
    >>> X, Z = iso.gan.load_manifold("manifold.npz")
    >>> X.ndim, Z.shape == (len(X), 2)
    (4, True)
    """
    _, images, factors = read_manifold(path)
    return images, factors


def write_manifold(
    path: Path, header: Header, factors: Floats, shape: tuple[int, ...], parts: Iterable[Floats]
) -> None:
    """`parts` holds the images of this `shape` in order, so they need not all be in memory."""
    names = [f"component_{number}" for number in header["settings"]["components"]]
    rows: list[Any] = [["id", *names], *([i, *row.tolist()] for i, row in enumerate(factors))]
    described = {"descr": "<f4", "fortran_order": False, "shape": (len(factors), *shape)}
    with open(path, "wb") as file:
        # A bare ZipInfo carries no time, so equal manifolds are equal files.
        with ZipFile(file, "w") as archive:
            versioned = {"format": FORMAT, "version": VERSION, **header}
            archive.writestr(ZipInfo(_HEADER), json.dumps(versioned))
            table = "".join(",".join(map(str, row)) + "\n" for row in rows)
            archive.writestr(ZipInfo(_FACTORS), table)
            with archive.open(ZipInfo(_IMAGES), "w", force_zip64=True) as member:
                npy.write_array_header_1_0(member, described)
                for part in parts:
                    member.write(part.astype("<f4").tobytes())
        file.flush()
        os.fsync(file.fileno())


def read_manifold(path: FilePath) -> tuple[Header, Floats, Floats]:
    with open(os.fspath(path), "rb") as file, within(source=path):
        with parsing(_KIND):
            archive = ZipFile(file)
        return _read(archive)


def _read(archive: ZipFile) -> tuple[Header, Floats, Floats]:
    size = sum(member.file_size for member in archive.infolist())
    require_memory(size, "reading it", "Make a manifold of fewer or smaller images.")
    with parsing(_KIND):
        header = json.loads(archive.read(_HEADER).decode("utf-8-sig"))
        if header["format"] != FORMAT:
            raise ValueError(f"its format is {header['format']!r}")
    if header.get("version") != VERSION:
        raise ValueError(
            f"it has version {header.get('version')!r} of the manifold format, and this isofactor "
            f"reads version {VERSION}. Upgrade isofactor."
        )
    with parsing(_KIND):
        components = [int(number) for number in header["settings"]["components"]]
        table = np.loadtxt(BytesIO(archive.read(_FACTORS)), delimiter=",", skiprows=1, ndmin=2)
        with archive.open(_IMAGES) as member:
            images = npy.read_array(member, allow_pickle=False)
        if images.ndim != 4 or images.dtype != np.float32:
            raise ValueError(f"{_IMAGES} does not hold float32 images")
        if table.shape != (len(images), 1 + len(components)):
            raise ValueError(f"{_FACTORS} does not hold each image's factors")
        if (table[:, 0] != np.arange(len(images))).any():
            raise ValueError(f"the rows of {_FACTORS} are out of order")
        if not (np.isfinite(images).all() and np.isfinite(table).all()):
            raise ValueError("it holds NaN or infinity")
    return header, images, table[:, 1:].copy()
