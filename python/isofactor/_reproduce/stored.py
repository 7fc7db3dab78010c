"""Manifolds from the files that `isofactor gan sample` writes."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .._util.types import Floats
from ..gan._manifold_file import read_manifold
from .settings import MANIFOLDS, Manifold, Setting

# Fewer leave too few held-out samples to score.
_FEWEST_SAMPLES = 100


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
    _, X, Z, components = read_manifold(path)
    if len(X) < _FEWEST_SAMPLES:
        raise ValueError(f"{path} holds {len(X)} samples, and a study needs {_FEWEST_SAMPLES}.")
    digest = hashlib.sha256(np.ascontiguousarray(X).data)
    digest.update(Z.data)
    source = f"{len(X):,} images of {X.shape[2]}x{X.shape[1]}, SHA-256 {digest.hexdigest()[:16]}"

    def sample(setting: Setting, seed: int) -> tuple[Floats, Floats]:
        # Read again, so that one manifold at a time is in memory.
        _, images, factors, _ = read_manifold(path)
        order = np.random.RandomState(seed).permutation(len(images))
        return images[order], factors[order]

    # The name goes into paths, tables and figures.
    name = re.sub(r"[^\w.-]+", "-", path.stem).strip(".-") or "manifold"
    return Manifold(name, tuple(f"component {number}" for number in components), sample, source)
