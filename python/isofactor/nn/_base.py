"""The estimator that all four autoencoders are."""

from collections import OrderedDict
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass
from math import prod
from numbers import Integral
from typing import Any, TypeVar, cast

import numpy as np
import torch
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from .._blocks import is_lazy
from .._estimator import Estimator, has_feature_names
from .._input.loaders import as_array
from .._mapping.kinds import Kinds
from .._numerics.matrix import SampleMatrix
from .._util.archive import NETWORK_FORMAT, Archive, FilePath, write_model
from .._util.checks import check_choice, check_components, check_integer, check_number, seed_from
from .._util.runtime import thread_count
from .._util.types import Bools, Floats, Seed
from ._archive import VERSION, put_tensors, tensors_under
from ._arguments import MOST_STEPS, check_outputs, check_own_modules
from ._batches import fit_standardise, take_rows, usable_device
from ._checkpoint import Checkpoint
from ._fixed_layers import Restore, Standardise, ToCode, has_channels_first
from ._networks import LEARNING_RATES, build_networks, network_shape
from ._objectives import Objective
from ._training import Training

_Self = TypeVar("_Self", bound="NetworkEstimator")

_ENTRIES_AT_ONCE = 1 << 20
# They say where and how a run happens, not what it computes.
_CIRCUMSTANCES = ("checkpoint", "device", "verbose")


# The fields are the arguments, so subclasses need not repeat them.
@dataclass(eq=False, repr=False)
class NetworkEstimator(Estimator):
    n_components: Any = 2
    _: KW_ONLY
    epochs: int = 100
    batch_size: int = 32
    learning_rate: float | str = "auto"
    network: str = "small"
    encoder: nn.Module | None = None
    decoder: nn.Module | None = None
    checkpoint: FilePath | None = None
    device: str | torch.device = "cpu"
    random_state: Seed = 0
    verbose: bool = False
    _as_array = staticmethod(as_array)  # For the plots, which do not import torch.

    @property
    def categorical_(self) -> Bools:
        """Whether each factor is a category."""
        return Kinds.of(self.periodic_, map(bool, self._n_classes())).categorical

    def fit(self: _Self, X: Any, y: Any = None) -> _Self:
        """Train on a table ``(n, features)``, or on images ``(n, H, W[, C])`` or ``(n, C, H, W)``.

        Here and in `transform`, `X` may be a torch ``Dataset`` or ``DataLoader``. Its items are
        tensors, or tuples that begin with one, and are read once, unshuffled.
        """
        self._fit(X)
        return self

    def transform(self, X: Any) -> Floats:
        """Encode samples: ``(n, n_components_)`` factors."""
        samples = self._read(as_array(X), thread_count(None), fitting=False)
        return self._apply(self.encoder_, samples).astype(np.float64)

    def inverse_transform(self, Z: Any) -> Floats:
        """Decode factors into samples, in the shape and the units of the training samples."""
        return self._apply(
            self.decoder_, SampleMatrix(self._read_factors(Z).astype(np.float32), ())
        )

    def save(self, path: FilePath) -> None:
        """Write the fitted model to one file, which `isofactor.nn.load` reads."""
        check_is_fitted(self)
        write_model(self._contents(), path)

    def _fit(self, X: Any, neighbors: Any = None, batch: Any = None) -> None:
        samples = self._read(as_array(X), thread_count(None), fitting=True)
        self._check_arguments()
        network_shape(samples.sample_shape)
        device, seed = usable_device(self.device), seed_from(self.random_state)
        standardise = fit_standardise(samples).to(device)
        checkpoint = None
        if self.checkpoint is not None:
            checkpoint = Checkpoint(self.checkpoint, samples, batch, self._run_settings())
        # A view of the user's own may pick columns by name.
        shaped = X if has_feature_names(X) and not is_lazy(X) else samples.shaped
        if has_channels_first(samples.sample_shape):
            shaped = np.moveaxis(shaped, 1, -1)
        to_code, targets = self._find_targets(shaped, neighbors, batch)

        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            objective = self._assemble(standardise, to_code, seed)
            check_outputs(objective, standardise, samples, *self._code_widths(to_code))
            schedule = int(self.epochs), int(self.batch_size), self._learning_rate()
            training = Training(objective, standardise, samples, targets, *schedule, seed)
            if checkpoint:
                checkpoint.resume(training, self._both_networks(), to_code)
            self.history_ = training.history

            def after_epoch() -> None:
                if checkpoint:
                    checkpoint.update(training, self._contents())

            training.run(type(self).__name__, self.verbose, after_epoch)
        self.n_components_ = len(self.periodic_)

    def _check_arguments(self) -> None:
        check_integer("epochs", self.epochs, 1, MOST_STEPS)
        check_integer("batch_size", self.batch_size, 1, MOST_STEPS)
        check_choice("network", self.network, LEARNING_RATES)
        check_own_modules(self.encoder, self.decoder)
        self._learning_rate()

    def _learning_rate(self) -> float:
        if not (isinstance(self.learning_rate, str) and self.learning_rate == "auto"):
            return check_number("learning_rate", self.learning_rate, positive=True)
        is_built_in = self.encoder is None and self.decoder is None
        return LEARNING_RATES[self.network] if is_built_in else 1e-3

    def _find_targets(self, X: Any, neighbors: Any, batch: Any) -> tuple[ToCode, Tensor | None]:
        """The kinds of the factors, and the values that the encoder should give the rows."""
        d = check_components(self.n_components, prod(self._sample_shape))
        return ToCode([False] * d), None

    def _code_widths(self, to_code: ToCode) -> tuple[int, int]:
        """The columns that the encoder gives, and those that the decoder takes."""
        return sum(to_code.widths), sum(to_code.widths)

    def _n_classes(self) -> tuple[int, ...]:
        return cast(ToCode, self.decoder_.from_factors).n_classes

    def _objective(self, encoder: nn.Module, decoder: nn.Module, to_code: ToCode) -> Objective:
        return Objective(encoder, decoder)

    def _assemble(self, standardise: Standardise, to_code: ToCode, seed: int) -> Objective:
        """Make untrained `encoder_` and `decoder_`, and the objective that shares their parts."""
        self.periodic_ = np.array(to_code.periodic, bool)
        encoder, decoder = deepcopy((self.encoder, self.decoder))
        if encoder is None or decoder is None:
            shape, generator = network_shape(self._sample_shape), torch.Generator()
            ours = build_networks(
                self.network, shape, *self._code_widths(to_code), generator.manual_seed(seed)
            )
            encoder = ours[0] if encoder is None else encoder
            decoder = ours[1] if decoder is None else decoder
        objective = self._objective(encoder, decoder, to_code)
        objective.to(standardise.mean.device, torch.float32)
        restore = Restore(standardise.mean, standardise.scale)
        self.encoder_ = nn.Sequential(
            OrderedDict(standardise=standardise, network=encoder, to_factors=objective.to_factors)
        )
        self.decoder_ = nn.Sequential(
            OrderedDict(from_factors=objective.from_factors, network=decoder, restore=restore)
        )
        self._both_networks().eval()
        return objective

    def _both_networks(self) -> nn.Module:
        return nn.ModuleDict({"encoder": self.encoder_, "decoder": self.decoder_})

    @torch.no_grad()
    def _apply(self, module: nn.Module, rows: SampleMatrix) -> Floats:
        # The user may have moved the module since the fit.
        device = next(module.buffers()).device
        step = max(1, min(_ENTRIES_AT_ONCE // self.n_features_in_, 1024))
        parts = np.split(np.arange(len(rows)), np.arange(step, len(rows), step))
        return np.concatenate([module(take_rows(rows, at, device)).cpu().numpy() for at in parts])

    def _settings(self) -> dict[str, Any]:
        """The arguments as plain values. Of a module, only its presence is kept."""
        settings = self.get_params(deep=False)
        for name in _CIRCUMSTANCES:
            del settings[name]
        for name in ("encoder", "decoder"):
            settings[name] = None if settings[name] is None else "own"
        if not isinstance(self.random_state, Integral):
            settings["random_state"] = None
        return settings

    def _run_settings(self) -> dict[str, Any]:
        """What a checkpoint must share with this run. More epochs may be added to it."""
        settings = {"class": self._kind(), **self._settings()}
        del settings["epochs"]
        return settings

    def _kind(self) -> str:
        """The built-in class that this one is or derives from."""
        return next(c for c in type(self).__mro__ if c.__module__.startswith(__package__)).__name__

    def _contents(self) -> Archive:
        header = {
            "format": NETWORK_FORMAT,
            "version": VERSION,
            "class": self._kind(),
            "settings": self._settings(),
            "periodic": self.periodic_,
            "n_classes": self._n_classes(),
            "feature_names": getattr(self, "feature_names_in_", None),
            "column_labels": self._labels_in,
            "history": self.history_,
        }
        put_tensors(archive := Archive(header), "weights/", self._both_networks().state_dict())
        return archive

    def _restore(self, archive: Archive) -> None:
        """The inverse of `_contents`, on an estimator made from the header's settings."""
        self._check_arguments()
        header = archive.header
        standardise = Standardise(**tensors_under("weights/encoder.standardise.", archive))
        self._sample_shape = tuple(standardise.mean.shape)
        self.n_features_in_ = standardise.mean.numel()
        if header["feature_names"] is not None:
            self.feature_names_in_ = np.array(header["feature_names"], object)
        if (labels := header.get("column_labels")) is not None:
            self._labels_in = [str(label) for label in labels]
        check_components(len(header["periodic"]), self.n_features_in_)
        to_code = ToCode(header["periodic"], header.get("n_classes", ()))
        with torch.random.fork_rng([]):
            self._assemble(standardise.to(self.device), to_code, seed=0)
        self._both_networks().load_state_dict(tensors_under("weights/", archive))
        self.history_ = header["history"]
        self.n_components_ = len(self.periodic_)
