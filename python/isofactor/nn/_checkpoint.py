"""A checkpoint is a saved network, plus what training needs to go on exactly where it stopped."""

import hashlib
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
from torch import Tensor, nn

from .._numerics.matrix import SampleMatrix
from .._util.archive import FilePath
from .._util.beside import Batches
from .._util.output import check_output
from ._archive import Header, named_under, read_network, write_network
from ._fixed_layers import ToCode
from ._training import Training

# The largest share of the run's time that writing may take.
_WRITING_SHARE = 0.05


class Checkpoint:
    def __init__(
        self,
        path: FilePath,
        samples: SampleMatrix,
        batches: Batches | None,
        settings: dict[str, Any],
    ) -> None:
        """Read the file if there is one, and refuse it if it comes from another run."""
        self._path = Path(path)
        check_output(self._path.parent, [self._path.name], force=True)
        self._identity = {**settings, "X": _fingerprint(samples)}
        if batches is not None:
            self._identity["batch"] = hashlib.sha256(batches.codes.tobytes()).hexdigest()
        self._next_write = 0.0
        self._stored = read_network(path) if self._path.exists() else None
        if self._stored is None:
            return
        stored = self._stored[0].get("run")
        if not isinstance(stored, dict):
            raise self._refusal("is a finished model, not a checkpoint")
        # Newer settings are left out at their defaults, so either side may lack one.
        for name in self._identity | stored:
            if stored.get(name) != self._identity.get(name):
                raise self._refusal(f"comes from a run with another {name}")

    def resume(self, training: Training, networks: nn.Module, to_code: ToCode) -> None:
        if self._stored is None:
            return
        header, tensors = self._stored
        kinds = header.get("periodic"), header.get("n_classes", [])
        if kinds != (list(to_code.periodic), list(to_code.n_classes)):
            raise self._refusal("comes from a run that found other factors")
        try:
            networks.load_state_dict(named_under("weights/", tensors))
            training.history, training.seed = header["history"], header["seed"]
            training.targets = tensors.get("targets")
            state = training.optimizer.state_dict()
            for number in state["param_groups"][0]["params"]:
                if moments := named_under(f"adam/{number}/", tensors):
                    state["state"][number] = moments
            training.optimizer.load_state_dict(state)
        except (KeyError, RuntimeError) as error:
            raise self._refusal("holds other networks than this run's") from error
        if training.epochs_done > training.epochs:
            raise self._refusal(
                f"has {training.epochs_done} epochs behind it, more than epochs={training.epochs}"
            )

    def update(self, training: Training, header: Header, tensors: dict[str, Tensor]) -> None:
        start = monotonic()
        if start < self._next_write and training.epochs_done < training.epochs:
            return
        tensors = dict(tensors)
        for number, moments in training.optimizer.state_dict()["state"].items():
            tensors |= {f"adam/{number}/{name}": value for name, value in moments.items()}
        if training.targets is not None:
            tensors["targets"] = training.targets
        write_network(self._path, {**header, "run": self._identity, "seed": training.seed}, tensors)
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
