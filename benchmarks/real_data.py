"""Readers for third-party data sets, which are not part of the project. Most return (X, Z)."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from PIL import Image
from scipy.io import loadmat


def located(folder, name):
    if not (folder / name).exists():
        pytest.skip(f"{name} is not in the folder given by --real-data")
    return folder / name


def camera_positions(names):
    """A light-field file is named out_ROW_COLUMN_Y_X.jpg."""
    return np.array(
        [[float(part) for part in name.removesuffix(".jpg").split("_")[-2:]] for name in names]
    )


def light_field(folder):
    files = sorted(located(folder, "lightfield").glob("*.jpg"))
    images = np.array([Image.open(file).reduce(4) for file in files], np.float32)
    return images.reshape(len(files), -1), camera_positions(file.name for file in files)


def faces(folder):
    arrays = loadmat(located(folder, "face_1024.mat"))
    return tuple(arrays[key].T for key in ("dataY", "dataT"))


def fly_embryo(folder):
    """The truth is the position along the embryo's two long axes."""
    genes, places = (
        np.genfromtxt(located(folder, "fly_embryo") / name, skip_header=1)
        for name in ("dge.txt", "geometry.txt")
    )
    return genes, places[: len(genes), ::2]


def coil_objects(folder):
    """Twenty objects, each turned through 72 steps of five degrees."""
    arrays = loadmat(located(folder, "COIL20.mat"))
    labels = arrays["Y"][:, 0]
    return [
        (arrays["X"][labels == label], np.radians(np.arange(0, 360, 5)))
        for label in np.unique(labels)
    ]


@dataclass(frozen=True)
class Measurements:
    X: np.ndarray
    Z: np.ndarray
    is_angle: np.ndarray  # For each column of Z.
    batch: np.ndarray | None

    def take(self, rows):
        batch = None if self.batch is None else self.batch[rows]
        return replace(self, X=self.X[rows], Z=self.Z[rows], batch=batch)


def measurements(folder, name):
    with np.load(located(folder, f"real/{name}.npz")) as arrays:
        return Measurements(arrays["X"], arrays["Z"], arrays["periodic"], arrays.get("batch"))
