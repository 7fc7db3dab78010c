"""The one path from a matrix and options to a result. Every nonlinear estimator takes it."""

from typing import Any

from .._numerics.backend import Backend
from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .._util.progress import Progress
from .._util.types import Floats
from .._views.chain import ViewChain
from .factors import find_factors
from .options import FitOptions
from .prepare import prepare
from .publish import publish
from .result import FitResult


def fit(
    samples: SampleMatrix,
    options: FitOptions,
    beside: Beside,
    backend: Backend,
    progress: Progress,
    neighbors: Any = None,
    off_axes: Floats | None = None,
) -> FitResult:
    views, viewed = ViewChain(samples.sample_shape).extended(options.views, samples, beside)
    progress("finding neighbours")
    prepared = prepare(viewed, options, backend, neighbors, off_axes)
    findings = find_factors(prepared, options, progress)
    progress("preparing the model")
    placement, draft = publish(prepared, findings.interpolators, backend.threads)
    return FitResult(views, placement, draft, findings)
