"""Writes the six files on which docs/experiments.md runs `isofactor reproduce`.

python benchmarks/comparison.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np

import isofactor as iso
from real_sets import DSPRITES, FOLDER, GENERATED_PAIRS, SCENES, generated


def write_files(out):
    out.mkdir(parents=True, exist_ok=True)
    with np.load(FOLDER / "dsprites.npz") as arrays:
        np.savez(out / "dsprites", X=arrays["X"], Z=arrays["Z"], **DSPRITES)

    X, Z = iso.datasets.make_scenes(5000)
    np.savez(out / "scenes", X=X.reshape(-1, 32, 32, 3), Z=Z, **SCENES)

    for (a, b), make in zip(GENERATED_PAIRS, generated().values(), strict=True):
        case = make()
        halved = case.X.reshape(-1, 32, 2, 32, 2, 3).mean(axis=(2, 4))
        np.savez(out / f"dcgan-{a}-{b}", X=halved, Z=case.Z)


if __name__ == "__main__":
    write_files(Path(sys.argv[1]))
