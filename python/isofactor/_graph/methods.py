"""The table of embedding methods. A row here is all that a new one needs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .._util import _core
from .._util.checks import MOST_NEIGHBORS, check_integer
from .._util.errors import InputError
from .._util.messages import Message, Setting
from .._util.runtime import require_memory
from .._util.types import Floats
from . import embeddings
from .embeddings import Embedding
from .neighbor_graph import NeighborGraph


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    # Takes a connected graph, the number of factors, a seed and the eigensolver's tolerance.
    embed: Callable[[NeighborGraph, int, int, float], Embedding]
    # Fixes the axes that the method leaves open, where no ICA follows.
    orient: Callable[[Embedding, NeighborGraph], Floats] = lambda found, graph: found.vectors
    fewest_neighbors: Callable[[int], int] = lambda d: 2  # For d factors.
    fits_patches: bool = False
    is_hessian: bool = False  # Then twin points must be dropped.
    why_not_one_factor: str | None = None

    @property
    def fewest_factors(self) -> int:
        return 1 if self.why_not_one_factor is None else 2

    def check_factors(self, d: int) -> None:
        if d == 1 and self.why_not_one_factor is not None:
            raise InputError(self.why_not_one_factor)


HLLE = Method(
    "hlle",
    "Hessian eigenmaps",
    partial(embeddings.tangent_embedding, hessian=True),
    embeddings.null_space_along_axes,
    fewest_neighbors=partial(_core.fewest_neighbors, True),
    fits_patches=True,
    is_hessian=True,
    why_not_one_factor=Message(
        "Hessian eigenmaps cannot find a single factor: neighbouring points share their patches, "
        "which leaves about half of all functions unpenalised. Use LTSA (",
        Setting("method", "ltsa"),
        ").",
    ),
)
LTSA = Method(
    "ltsa",
    "Tangent space alignment (LTSA)",
    partial(embeddings.tangent_embedding, hessian=False),
    embeddings.null_space_along_axes,
    fewest_neighbors=partial(_core.fewest_neighbors, False),
    fits_patches=True,
)
LEM = Method("lem", "Laplacian eigenmaps", embeddings.laplacian_embedding)
GEODESIC = Method(
    "geodesic", "Geodesic embedding", embeddings.geodesic_embedding, embeddings.along_principal_axes
)
METHODS = {method.name: method for method in (HLLE, LTSA, LEM, GEODESIC)}


def fewest_neighbors(method: Method | None, d: int) -> int:
    """With no method named, some candidate runs on any connected graph."""
    return 2 if method is None else method.fewest_neighbors(d)


def check_neighbor_count(k: object, method: Method | None, d: int, n: int) -> int:
    """`n` counts distinct rows."""
    low, high = fewest_neighbors(method, d), min(n - 1, MOST_NEIGHBORS)
    if high < low:
        raise InputError(
            f"X has {n} distinct rows, which is too few: {d} factor(s) need ",
            Setting("n_neighbors"),
            f" of at least {low}, and so at least {low + 1} rows.",
        )
    k = check_integer("n_neighbors", k, low, high, f" for {d} factor(s) and {n} distinct rows")
    if method is not None and method.fits_patches:
        require_patch_memory(n, k, d)
    else:
        require_memory(80.0 * n * k, f"A graph of {n:,} rows and {k} neighbours")
    return k


def require_patch_memory(n: int, k: int, d: int) -> None:
    # A point shares a patch with about 2^d k others. Each pair takes an index and two values.
    pairs = min(n, k * min(1.7**d, k))
    per_point = 20 * pairs + 8 * k * (3 + d * (d + 3) / 2)
    require_memory(n * per_point, f"Fitting {d} factor(s) to {n:,} rows with {k} neighbours")
