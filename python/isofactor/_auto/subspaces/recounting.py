"""The number of factors, with the noise set aside."""

import numpy as np

from ..._numerics.backend import Backend
from ..._util.subsets import random_subset
from .. import settings
from ..counting import count_factors
from ..statistics.dimension import LocalSpectra
from .parts import Part, graph_of
from .signal import Signal
from .sources import Sources


def count_above_noise(signal: Signal, sources: Sources, seed: int, backend: Backend) -> int | None:
    """Without the noise's axes, on a sample so thin that its patches outgrow the noise.

    None if the noise is not known, or if patches of all the rows outgrow it already.
    """
    # Narrow rows have too few axes to show a floor, but their Gaussian sources tell it.
    noise = signal.noise or min(sources.strengths[sources.gaussian], default=0)
    if not sources.groups or noise == 0 or sources.has_one_strong_gaussian(signal):
        return None
    points = Part.spanned(signal, sources.unmixing[:, np.hstack(sources.groups)]).points
    ids = random_subset(len(points), len(points), seed)
    graph = whole = graph_of(points, np.sort(ids), backend)
    while len(graph) >= 2 * settings.FEWEST_COUNTED_ROWS:
        if LocalSpectra.of(graph, seed).thickness(0) ** 2 > settings.PATCH_OVER_NOISE * noise:
            break
        graph = graph_of(points, np.sort(ids[: len(graph) // 2]), backend)
    return None if graph is whole else count_factors(graph, seed)
