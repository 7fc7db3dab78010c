"""The main job: an embedding, then ICA."""

from typing import Any

import numpy as np

from ._chart import Chart
from ._checks import check_choice, check_components, seed_from
from ._cleaning import Distinct, describe_pieces, given_cloud, split
from ._cloud import Cloud
from ._manifold import ManifoldEstimator
from ._methods import check_method_suits, check_neighbor_count, embed
from ._runtime import check_device, serial_blas, thread_count
from ._types import Floats, Seed
from ._unmixing import ALGORITHMS, rotation, whiten


class Disentangler(ManifoldEstimator):
    """Find independent factors: an embedding by the named method, then ICA."""

    def __init__(
        self,
        n_components: int = 2,
        *,
        method: str = "ltsa",
        n_neighbors: int = 12,
        ica: str = "entropy",
        pieces: str = "raise",
        n_jobs: int | None = None,
        device: str = "cpu",
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.n_neighbors = n_neighbors
        self.ica = ica
        self.pieces = pieces
        self.n_jobs = n_jobs
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    @serial_blas()
    def fit(self, X: Any, y: Any = None, *, neighbors: Any = None) -> "Disentangler":
        check_device(self.device)
        method = check_choice("method", self.method, ("hlle", "ltsa", "lem", "geodesic"))
        ica = check_choice("ica", self.ica, ALGORITHMS)
        threads, seed = thread_count(self.n_jobs), seed_from(self.random_state)
        samples = self._read(X, threads, fitting=True)
        d = check_components(self.n_components, samples.width)
        check_method_suits(method, d)
        distinct = Distinct.among(samples, threads)
        k = check_neighbor_count(self.n_neighbors, method, d, len(distinct.ids))
        if neighbors is None:
            pieces, stragglers = split(Cloud.search(samples, distinct.ids, k, threads))
        else:
            pieces, stragglers = split(given_cloud(samples, distinct, neighbors, k, threads))
        if len(pieces) > 1 and self.pieces == "raise":
            raise ValueError(f'{describe_pieces(pieces, distinct)} Use pieces="each".')
        charts = []
        for cloud in pieces:
            white = whiten(embed(cloud, method, d, seed))
            factors = white @ rotation(white, ica, seed, threads)
            charts.append(Chart(samples, cloud.ids, factors, np.zeros(d, bool), k))
        self.piece_ = self._publish(charts, distinct, stragglers, threads)
        self.method_, self.n_neighbors_, self.periodic_ = method, k, charts[0].periodic
        return self

    def inverse_transform(self, Z: Any) -> Floats:
        return self._lift(self._read_factors(Z), 0)
