"""One method on one manifold with one seed: its scores, and all that the figures need."""

import time
import warnings
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._mapping.kinds import Kinds
from .._util.output import staged_output
from .._util.types import Floats
from .._verdict import VerdictWarning
from ..metrics import dci, local_isometry, mcc, mig
from ..plot._decoding import decode
from ..plot._walks import along_each
from .settings import HELD_OUT_SHARE

_EXAMPLES = 9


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

    def save(self, path: Path) -> None:
        with staged_output(path.parent, [path.name], force=True) as scratch:
            np.savez_compressed(scratch / path.name, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Outcome":
        try:
            with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                values: dict[str, Any] = {name: arrays[name][()] for name in arrays}
            if "dci" not in values:  # Version 0.1.0 had neither these scores nor angles.
                values |= _separation(values["found"], values["true"], None)
            return cls(**{field.name: values[field.name] for field in fields(cls)})
        except (BadZipFile, KeyError, ValueError) as error:
            raise ValueError(f"{path} is damaged. Delete it, and that run is repeated.") from error


def measure(model: Any, X: Floats, Z: Floats, periodic: list[bool], *, resumed: bool) -> Outcome:
    """Fit on the first samples and score on the rest. A resumed fit has no meaningful time."""
    split = round(len(X) * (1 - HELD_OUT_SHARE))
    held_out, true = X[split:], Z[split:]
    start = np.array([time.process_time(), time.perf_counter()])
    with warnings.catch_warnings():
        # Some fits are meant to fail. The verdict goes into the results.
        warnings.simplefilter("ignore", VerdictWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(X[:split])
    cpu, wall = [np.nan] * 2 if resumed else [time.process_time(), time.perf_counter()] - start
    found = model.transform(held_out)
    decoded = model.inverse_transform(found)
    history = getattr(model, "history_", {})
    kinds = Kinds.of(getattr(model, "periodic_", [False] * found.shape[1]))
    return Outcome(
        mcc=mcc(found, true, method="spearman", periodic=periodic),
        **_separation(found, true, periodic),
        local_isometry=local_isometry(held_out, kinds.euclidean(found)),
        reconstruction_error=np.square(decoded - held_out).mean() / held_out.var(axis=0).mean(),
        final_loss=history["loss"][-1] if history else np.nan,
        cpu_seconds=cpu,
        wall_seconds=wall,
        verdict=model.diagnostics_.verdict if hasattr(model, "diagnostics_") else "",
        found=found,
        true=true,
        examples=held_out[:_EXAMPLES],
        reconstructions=decoded[:_EXAMPLES].astype(np.float32),
        traversals=decode(model, along_each(model, found, _EXAMPLES)).astype(np.float32),
        reconstruction_curve=np.array(history.get("reconstruction", [])),
    )


def _separation(found: Floats, true: Floats, periodic: list[bool] | None) -> dict[str, Any]:
    return {
        "dci": dci(found, true, periodic=periodic).disentanglement,
        "mig": mig(found, true, periodic=periodic),
    }
