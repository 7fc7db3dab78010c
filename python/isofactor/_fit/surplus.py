"""Keeps the true factors whole when more were asked for."""

from dataclasses import replace

import numpy as np

from .._auto import settings
from .._auto.subspaces.parts import Part
from .._auto.subspaces.signal import Signal
from .._auto.subspaces.splitting import joined
from .._auto.verdict.culprits import agreement
from .._mapping.additive import Additive
from .._mapping.kinds import Kinds
from .._mapping.subspace_map import Subspace
from .result import Findings


def padded(sound: Findings, asked: Findings) -> Findings:
    """The sound fit's factors, and then those of the larger one that are least like them."""
    [own], [other] = sound.interpolators, asked.interpolators
    d, theirs = len(own.kinds), asked.factors_of(own.ids)
    likeness = agreement(theirs, own.kinds.euclidean(own.coordinates), False).max(axis=1)
    spare = np.sort(np.argsort(likeness, kind="stable")[: len(other.kinds) - d])
    kinds = Kinds.joined([own.kinds, Kinds.all_open(len(spare))])
    known = replace(own, coordinates=np.hstack([own.coordinates, theirs[:, spare]]), kinds=kinds)
    return replace(
        sound,
        interpolators=[known],
        attributes=sound.attributes | {"periodic": kinds.periodic},
    ).marked(known=known, spare=tuple(range(d, len(kinds))))


def strongest_remainder(signal: Signal, parts: list[Part]) -> Part:
    """A line along the strongest direction of what the parts leave, to stand after them."""
    stronger, left = Additive.fit(*joined(parts), signal.scores, settings.KNOTS)
    axis = np.linalg.eigh(left.T @ left)[1][:, -1:]
    return Part(Subspace(axis, axis.T, None, stronger), left @ axis, left @ axis, np.zeros(1))
