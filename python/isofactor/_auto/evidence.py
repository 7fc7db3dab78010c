"""The measurements that a verdict rests on."""

from dataclasses import dataclass

import numpy as np

from .._graph.neighbor_graph import NeighborGraph
from .._mapping.kinds import Kinds
from .._util.types import Floats
from . import settings
from .statistics.arc_length import by_arc_length
from .statistics.dimension import LocalSpectra
from .statistics.geometry import Geometry
from .statistics.independence import dependence, rotation_contrast


@dataclass(frozen=True)
class Evidence:
    """docs/verdict.md defines each measurement. None means that it does not apply."""

    n_points: int
    n_factors: int
    detached_share: float
    local_dimension: int
    dimension_margin: float
    overlap: float
    tearing: float
    roughness: float
    noise: float
    shear: float
    stretch: float
    misfit: float
    dependence: float
    rotation_contrast: float | None
    agreement: float | None


@dataclass(frozen=True)
class Measured:
    """Factors by arc length."""

    factors: Floats
    kinds: Kinds
    extents: Floats  # Each factor's standard deviation, in the data's units.
    geometry: Geometry

    @classmethod
    def of(cls, factors: Floats, kinds: Kinds, graph: NeighborGraph, seed: int) -> "Measured":
        lengths, radii = by_arc_length(factors, kinds, graph)
        extents = np.where(kinds.periodic, radii * np.pi / np.sqrt(3), lengths.std(axis=0))
        return cls(
            lengths,
            kinds,
            np.maximum(extents, 1e-300),
            Geometry(graph, lengths, kinds, radii, seed),
        )


def gather(
    measured: Measured, graph: NeighborGraph, spectra: LocalSpectra, agreement: float | None
) -> Evidence:
    n, d = measured.factors.shape
    geometry, gaps = measured.geometry, spectra.gaps()
    sizes = np.bincount(graph.nearest(settings.WEAK_LINK_NEIGHBORS).pieces())
    return Evidence(
        n_points=n,
        n_factors=d,
        detached_share=float(1 - sizes.max() / n) if d > 1 else 0.0,
        local_dimension=spectra.dimension(),
        dimension_margin=float(gaps.max() - gaps[d - 1]),
        overlap=geometry.overlap,
        tearing=geometry.tearing(),
        roughness=geometry.roughness(),
        noise=float(spectra.thickness(d) / measured.extents.min()),
        shear=geometry.shear(),
        stretch=geometry.stretch(),
        misfit=geometry.misfit(),
        dependence=dependence(geometry.ranks, measured.kinds),
        rotation_contrast=rotation_contrast(measured.factors[:, measured.kinds.open]),
        agreement=agreement,
    )
