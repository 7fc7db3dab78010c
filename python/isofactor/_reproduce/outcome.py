"""One method on one manifold with one seed: its scores, and all that the figures need."""

import time
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._explain.models import kinds_of
from .._util.types import Floats
from .._verdict import VerdictWarning
from ..metrics import dci, factor_vae, local_isometry, mcc, mig
from ..plot._decoding import decode
from ..plot._walks import along_each
from .settings import HELD_OUT_SHARE, Manifold

COLLAPSED = "collapsed"
CODE_SCORES = ("mcc", "dci", "mig", "factor_vae", "local_isometry")
_EXAMPLES = 9
_LEAST_EXPLAINED = 0.01


class Run(NamedTuple):
    manifold: str
    seed: int
    method: str


@dataclass(frozen=True)
class Outcome:
    """Scores are of the held-out samples. What a method does not have is NaN or empty."""

    mcc: float
    dci: float
    """Its disentanglement."""
    mig: float
    factor_vae: float
    local_isometry: float
    reconstruction_error: float
    final_loss: float
    cpu_seconds: float
    wall_seconds: float
    verdict: str
    found: Floats
    true: Floats
    examples: Floats
    reconstructions: Floats
    traversals: Floats
    reconstruction_curve: Floats

    @property
    def headline(self) -> str:
        return COLLAPSED if self.verdict == COLLAPSED else f"MCC {self.mcc:.3f}"

    @classmethod
    def load(cls, path: Path, manifold: Manifold, method: str) -> "Outcome":
        """The stored codes are scored here, so that runs of any age share one table."""
        unscored: dict[str, Any] = dict.fromkeys(CODE_SCORES, np.nan)
        try:
            with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                values: dict[str, Any] = {name: arrays[name][()] for name in arrays}
            stored = cls(**unscored | values)
        except (BadZipFile, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged. Delete it, and that run is repeated.") from error
        if "VAE" in method and stored.reconstruction_error > 1 - _LEAST_EXPLAINED:
            # The scores ignore scale, and would rate the chance traces that are left in the means.
            return replace(stored, verdict=COLLAPSED, **unscored)
        return replace(stored, **code_scores(stored.found, stored.true, manifold))


def code_scores(found: Floats, true: Floats, manifold: Manifold) -> dict[str, Any]:
    kinds: dict[str, Any] = {"periodic": manifold.periodic, "categorical": manifold.categorical}
    scores = {
        "mcc": mcc(found, true, "spearman", **kinds),
        "dci": dci(found, true, **kinds).disentanglement,
        "mig": mig(found, true, **kinds),
        "factor_vae": np.nan,
    }
    with suppress(ValueError):  # It needs several factors, all with levels.
        scores["factor_vae"] = factor_vae(found, true, **kinds)
    return scores


def measure(model: Any, X: Floats, Z: Floats, *, resumed: bool) -> dict[str, Any]:
    """Fit on the first samples and encode the rest. A resumed fit has no meaningful time."""
    split = round(len(X) * (1 - HELD_OUT_SHARE))
    held_out = X[split:]
    start = np.array([time.process_time(), time.perf_counter()])
    with warnings.catch_warnings():
        # Some fits are meant to fail. The verdict goes into the results.
        warnings.simplefilter("ignore", VerdictWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(X[:split])
    cpu, wall = [np.nan] * 2 if resumed else [time.process_time(), time.perf_counter()] - start
    found = model.transform(held_out)
    decoded = model.inverse_transform(found).reshape(held_out.shape)
    history = getattr(model, "history_", {})
    kinds = kinds_of(model, found.shape[1])
    return {
        "local_isometry": local_isometry(held_out, kinds.euclidean(found)),
        "reconstruction_error": np.square(decoded - held_out).mean() / held_out.var(axis=0).mean(),
        "final_loss": history["loss"][-1] if history else np.nan,
        "cpu_seconds": cpu,
        "wall_seconds": wall,
        "verdict": model.diagnostics_.verdict if hasattr(model, "diagnostics_") else "",
        "found": found,
        "true": Z[split:],
        "examples": held_out[:_EXAMPLES],
        "reconstructions": decoded[:_EXAMPLES].astype(np.float32),
        "traversals": decode(model, along_each(model, found, _EXAMPLES)).astype(np.float32),
        "reconstruction_curve": np.array(history.get("reconstruction", [])),
    }
