"""The corpus: other people's data with recorded factors, and the facts that each owner knows."""

import json
import runpy
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

import isofactor as iso
from real_score import mixed_mcc

FOLDER = Path(__file__).parents[2] / "shared" / "data"
GENERATED_PAIRS = ((0, 1), (2, 3), (4, 5), (6, 7))


def described(*names, angles):
    """The factors' names and kinds, as `isofactor reproduce` reads them from a file."""
    names = np.array(names)
    return {"names": names, "periodic": np.isin(names, angles), "categorical": names == "shape"}


HUES = ("floor hue", "wall hue", "object hue")
SCENES = described(*HUES, "scale", "shape", "turn", angles=HUES)
DSPRITES = described("shape", "scale", "orientation", "x", "y", angles=["orientation"])


@dataclass(frozen=True)
class Case:
    X: np.ndarray
    Z: np.ndarray
    is_angle: np.ndarray  # For each column of Z.
    settings: dict = field(default_factory=dict)  # Of Disentangler.
    beside: dict = field(default_factory=dict)  # Of its fit: batch and time.

    @classmethod
    def open(cls, X, Z):
        return cls(X, Z, np.zeros(Z.shape[1], bool))

    def take(self, rows):
        beside = {name: values[rows] for name, values in self.beside.items()}
        return replace(self, X=self.X[rows], Z=self.Z[rows], beside=beside)

    def smaller(self):
        """Half of the rows, and at most 450. A recording keeps a stretch of up to 1,500."""
        n, random = len(self.X), np.random.default_rng(1)
        if "time" in self.beside:
            return self.take(np.arange(n)[-min(n // 2 + 200, 1500) :])
        return self.take(np.sort(random.permutation(n)[: np.clip(n // 2, 70, 450)]))

    def fitted(self, **settings):
        settings = {"n_components": self.Z.shape[1], **self.settings, **settings}
        return iso.Disentangler(**settings).fit(self.X, **self.beside)

    def score(self, factors, is_angle, rows=slice(None)):
        return mixed_mcc(factors, is_angle, self.Z[rows], self.is_angle)


def stored(path):
    with np.load(path) as arrays:
        settings = json.loads(str(arrays["settings"])) if "settings" in arrays else {}
        beside = {name: arrays[name] for name in ("batch", "time") if name in arrays}
        return Case(arrays["X"], arrays["Z"], arrays["periodic"], settings, beside)


def corpus(folder=FOLDER):
    """A function that loads each set, by name. It is empty if the folder is absent."""
    return {path.stem: partial(stored, path) for path in sorted(folder.glob("real/*.npz"))}


def set_aside(names):
    """Every third set, which is for confirming a change and not for finding one."""
    return set(sorted(names)[2::3])


def generated(folder=FOLDER):
    """Manifolds of pairs of principal directions in a trained generator, if there is one."""
    script = folder.parent / "dcgan.py"

    @cache
    def space():
        return iso.gan.GANSpace(runpy.run_path(str(script))["Faces"](), n_samples=10_000)

    def make(pair):
        return Case.open(*space().make_manifold(pair))

    pairs = GENERATED_PAIRS if script.exists() else ()
    return {f"generator {a}, {b}": partial(make, (a, b)) for a, b in pairs}
