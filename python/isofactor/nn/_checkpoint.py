"""A checkpoint is a saved network, plus what training needs to go on exactly where it stopped."""

import hashlib
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
from torch import nn

from .._numerics.matrix import SampleMatrix
from .._util.archive import Archive, FilePath, read_archive, write_model
from .._util.beside import Batches
from .._util.output import check_output
from ._archive import check_format, put_tensors, tensors_under
from ._fixed_layers import ToCode
from ._training import Training

# The largest share of the run's time that writing may take.
_WRITING_SHARE = 0.05


class Checkpoint:
    def __init__(
        self, path: FilePath, samples: SampleMatrix, batch: Any, settings: dict[str, Any]
    ) -> None:
        """Read the file if there is one, and refuse it if it comes from another run."""
        self._path = Path(path)
        check_output(self._path.parent, [self._path.name], force=True)
        self._identity = {**settings, "X": _fingerprint(samples)}
        if batch is not None:
            codes = Batches.of(batch, len(samples)).codes
            self._identity["batch"] = hashlib.sha256(codes.tobytes()).hexdigest()
        self._next_write = 0.0
        self._stored = check_format(read_archive(path), path) if self._path.exists() else None
        if self._stored is None:
            return
        stored = self._stored.header.get("run")
        if not isinstance(stored, dict):
            raise self._refusal("is a finished model, not a checkpoint")
        # Newer settings are left out at their defaults, so either side may lack one.
        for name in self._identity | stored:
            if stored.get(name) != self._identity.get(name):
                raise self._refusal(f"comes from a run with another {name}")

    def resume(self, training: Training, networks: nn.Module, to_code: ToCode) -> None:
        if self._stored is None:
            return
        header = self._stored.header
        kinds = header.get("periodic"), header.get("n_classes", [])
        if kinds != (list(to_code.periodic), list(to_code.n_classes)):
            raise self._refusal("comes from a run that found other factors")
        try:
            networks.load_state_dict(tensors_under("weights/", self._stored))
            training.history, training.seed = header["history"], header["seed"]
            training.targets = tensors_under("targets", self._stored).get("")
            state = training.optimizer.state_dict()
            for number in state["param_groups"][0]["params"]:
                if moments := tensors_under(f"adam/{number}/", self._stored):
                    state["state"][number] = moments
            training.optimizer.load_state_dict(state)
        except (KeyError, RuntimeError, TypeError) as error:
            raise self._refusal("holds other networks than this run's") from error
        if training.epochs_done > training.epochs:
            raise self._refusal(
                f"has {training.epochs_done} epochs behind it, more than epochs={training.epochs}"
            )

    def update(self, training: Training, archive: Archive) -> None:
        start = monotonic()
        if start < self._next_write and training.epochs_done < training.epochs:
            return
        for number, moments in training.optimizer.state_dict()["state"].items():
            put_tensors(archive, f"adam/{number}/", moments)
        if training.targets is not None:
            put_tensors(archive, "", {"targets": training.targets})
        archive.header.update(run=self._identity, seed=training.seed)
        write_model(archive, self._path)
        self._next_write = start + (monotonic() - start) / _WRITING_SHARE

    def _refusal(self, fault: str) -> ValueError:
        return ValueError(
            f"The checkpoint {self._path} {fault}. Delete it to start again, or name another file."
        )


def _fingerprint(samples: SampleMatrix) -> str:
    digest = hashlib.sha256(repr(samples.sample_shape).encode())
    X = samples.values
    for part in (X.data, X.indices, X.indptr) if samples.is_sparse else (X,):
        digest.update(np.ascontiguousarray(part).data)
    return digest.hexdigest()
