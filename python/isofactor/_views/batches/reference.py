"""Rows that are level already, and how well other rows lie on the surface that they sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._util import _core
from ..._util.types import Bools, Floats, Ints

_PATCH = 10
_RIDGE = 0.02  # Directions with less of a patch's variance count as normal to it.
_NOISY = 0.3  # The thickness in patch radii: about 0.1 on clean surfaces.
_TOLERANCE = 2.5  # A row half fits at this many times the misfit of the reference's own rows.


def neighbours(rows: Floats, queries: Floats | None, k: int, threads: int) -> tuple[Floats, Ints]:
    asked = None if queries is None else _core.Rows.dense(np.ascontiguousarray(queries))
    k = min(k, len(rows) - (queries is None))
    return _core.nearest_neighbors(_core.Rows.dense(np.ascontiguousarray(rows)), asked, k, threads)


@dataclass(frozen=True)
class Patches:
    """For each of some rows, the flat piece through its neighbours."""

    members: Ints
    distances: Floats
    centres: Floats
    radii: Floats  # The root mean square distance of the members from the centre.
    tangents: Floats  # T, such that T'T = C (C + ridge)^-1 for the patch's scatter C.

    @classmethod
    def near(cls, rows: Floats, queries: Floats | None, threads: int) -> "Patches":
        distances, members = neighbours(rows, queries, _PATCH, threads)
        centres = rows[members].mean(axis=1)
        spokes = rows[members] - centres[:, None]
        gram = spokes @ spokes.transpose(0, 2, 1)
        scatter = np.einsum("nii->n", gram)
        ridge = np.where(scatter > 0, _RIDGE * scatter, 1)
        gram += ridge[:, None, None] * np.eye(members.shape[1])
        tangents = np.linalg.inv(np.linalg.cholesky(gram)) @ spokes
        return cls(members, distances, centres, np.sqrt(scatter / members.shape[1]), tangents)

    def normal(self, vectors: Floats) -> Floats:
        """The part of each vector that leaves its patch."""
        along = np.einsum("nik,nk->ni", self.tangents, vectors)
        return vectors - np.einsum("nik,ni->nk", self.tangents, along)

    def directions(self) -> Floats:
        """A signature of each patch's slope, which no offset or common gain changes."""
        leading = self.tangents[:, :, :8]
        upper = np.triu_indices(leading.shape[2])
        return (leading.transpose(0, 2, 1) @ leading)[:, upper[0], upper[1]]


@dataclass(frozen=True)
class Contact:
    """How some rows meet the reference."""

    patches: Patches
    residuals: Floats
    misfits: Floats  # The residuals' lengths, over what is tolerated there.
    overhangs: Floats  # How far along its patch each row lies from the centre, in radii.
    is_mutual: Bools
    is_near: Bools  # Neither far from the reference nor beyond its edge.

    @property
    def misfit(self) -> float:
        """That of a typical row in the overlap."""
        return float(np.median(self.misfits[self.is_near])) if self.is_near.any() else np.inf

    @property
    def inside(self) -> Floats:
        """From 1 for a row on the surface to 0 for one that is off it or beyond it."""
        return (self.is_near & self.is_mutual) / (1 + self.misfits**2)

    @property
    def hovering(self) -> Floats:
        """Up to 1 for a row that is over the surface and not on it, as no true match leaves it."""
        return (self.is_near & (self.overhangs < 0.6)) * (1 - 1 / (1 + (self.misfits / 3) ** 4))

    @property
    def fits(self) -> Floats:
        return self.inside - 1.5 * self.hovering

    @property
    def alignment(self) -> Floats:
        """The mean projector on the patches. Where the surface is straight, an eigenvalue is 1."""
        flat = self.patches.tangents * np.sqrt(self.weights)[:, None, None]
        return np.tensordot(flat, flat, ((0, 1), (0, 1)))

    @property
    def weights(self) -> Floats:
        """For mutual neighbours that fit, or else for those that come closest. They sum to 1."""
        scale = max(2 * float(np.quantile(self.misfits, 0.1)), 1.0)
        weights = (self.is_mutual + 1e-9) / (1 + (self.misfits / scale) ** 2) ** 2
        weights /= 1 + (self.overhangs / 0.5) ** 4
        return weights / weights.sum()


@dataclass(frozen=True)
class Reference:
    centre: Floats
    axes: Floats
    scores: Floats
    threads: int

    @cached_property
    def patches(self) -> Patches:
        return Patches.near(self.scores, None, self.threads)

    @cached_property
    def bulges(self) -> Floats:
        """How each row lies off the patch of the others, through curvature and noise."""
        return self.patches.normal(self.scores - self.patches.centres)

    @cached_property
    def thickness(self) -> Floats:
        return np.linalg.norm(self.bulges, axis=1) + self._least

    @cached_property
    def own_misfit(self) -> float:
        """That of its typical row: about 0.4 in noise, and less on a clean curved surface."""
        members = self.patches.members
        lengths = np.linalg.norm(self.bulges - self.bulges[members].mean(axis=1), axis=1)
        tolerated = _TOLERANCE * self.thickness[members].mean(axis=1)
        return float(np.median((lengths + self._least) / tolerated))

    @cached_property
    def is_noisy(self) -> bool:
        return bool(np.median(self.thickness / (self.patches.radii + self._least)) > _NOISY)

    @cached_property
    def _least(self) -> float:
        """A length for patches of repeated rows, which have none."""
        return 1e-4 * float(self.scores.std()) or 1.0

    def meet(self, scores: Floats, strictness: float) -> Contact:
        patches = Patches.near(self.scores, scores, self.threads)
        spokes = scores - patches.centres
        normals = patches.normal(spokes)
        # Patches are chords: without the bulge, a shrunken batch would fit better than a true one.
        residuals = normals - self.bulges[patches.members].mean(axis=1)
        tolerated = _TOLERANCE * self.thickness[patches.members].mean(axis=1)
        back = neighbours(scores, self.scores[patches.members[:, 0]], _PATCH, self.threads)[1]
        is_mutual = (back == np.arange(len(scores))[:, None]).any(axis=1)
        overhangs = np.linalg.norm(spokes - normals, axis=1) / (patches.radii + self._least)
        reach = self.patches.distances[patches.members[:, 0], -1] + self._least
        is_near = (patches.distances[:, 0] <= reach) & (overhangs < 0.8)
        misfits = strictness * np.linalg.norm(residuals, axis=1) / tolerated
        return Contact(patches, residuals, misfits, overhangs, is_mutual, is_near)
