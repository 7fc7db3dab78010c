"""Manifolds from files: a user's arrays, or what `isofactor gan sample` writes."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._numerics.matrix import as_matrix
from .._util.errors import within
from .._util.libraries import parsing
from .._util.types import Floats
from ..gan._manifold_file import read_manifold
from ..metrics._columns import Paired
from ..nn._fixed_layers import has_channels_first
from ..nn._networks import network_shape
from .settings import MANIFOLDS, Manifold, Setting

# Fewer leave too few held-out samples to score.
_FEWEST_SAMPLES = 100
_ARRAYS = ("X", "Z", "names", "periodic", "categorical")


def choose_manifolds(choices: Sequence[str | Path]) -> list[Manifold]:
    """Built-in ones by name, and stored ones by path."""
    chosen: dict[str, Manifold] = {}
    for choice in choices:
        manifold = MANIFOLDS[choice] if isinstance(choice, str) else _stored_manifold(choice)
        namesake = chosen.get(manifold.name) or MANIFOLDS.get(manifold.name, manifold)
        if namesake.source != manifold.source:
            raise ValueError(f'Another manifold is called "{manifold.name}". Rename {choice}.')
        chosen[manifold.name] = manifold
    return list(chosen.values())


def _stored_manifold(path: Path) -> Manifold:
    X, truth, names = _read(path)
    if len(X) < _FEWEST_SAMPLES:
        raise ValueError(f"{path} holds {len(X)} samples, and a study needs {_FEWEST_SAMPLES}.")
    digest = hashlib.sha256(X.data)
    digest.update(np.ascontiguousarray(truth.true).data)
    if truth.periodic.any():  # It changes the fits, and not only their scores.
        digest.update(truth.periodic.tobytes())
    what = f"rows of {X.shape[1]}" if X.ndim == 2 else f"images of {X.shape[2]}x{X.shape[1]}"
    source = f"{len(X):,} {what}, SHA-256 {digest.hexdigest()[:16]}"

    def sample(setting: Setting, seed: int) -> tuple[Floats, Floats]:
        # Read again, so that one manifold at a time is in memory.
        order = np.random.RandomState(seed).permutation(len(truth.true))
        return _read(path)[0][order], truth.true[order]

    # The name goes into paths, tables and figures.
    name = re.sub(r"[^\w.-]+", "-", path.stem).strip(".-") or "manifold"
    return Manifold(name, names, sample, source, truth.periodic, truth.categorical, X.ndim == 2)


def _read(path: Path) -> tuple[Floats, Paired, list[str]]:
    """The samples with any channels last, the checked true factors, and their names."""
    with open(path, "rb") as file, within(source=path), parsing("an .npz archive of numbers"):
        archive = np.lib.npyio.NpzFile(file)
        arrays: dict[str, Any] = {name: archive[name] for name in _ARRAYS if name in archive}
    if "header.json" in archive.files:
        header, X, Z = read_manifold(path)
        components = header["settings"]["components"]
        arrays = {"X": X, "Z": Z, "names": [f"component {number}" for number in components]}
    with within(source=path):
        if not {"X", "Z"} <= set(arrays):
            raise ValueError("it needs the samples in an array X, and their true factors in Z.")
        X, Z = as_matrix(arrays["X"], 1).shaped, arrays["Z"]
        truth = Paired.of(Z, Z, arrays.get("periodic"), arrays.get("categorical"), names=("Z", "Z"))
        n, d = truth.true.shape
        names = np.ravel(arrays.get("names", [f"factor {j + 1}" for j in range(d)]))
        if len(X) != n:
            raise ValueError(f"X has {len(X)} rows but Z has {n}; each needs one row per sample.")
        if len(names) != d:
            raise ValueError(f"names must hold one name for each of the {d} columns of Z.")
        network_shape(X.shape[1:])
    X = np.moveaxis(X, 1, -1) if has_channels_first(X.shape[1:]) else X
    return np.ascontiguousarray(X), truth, list(map(str, names))
