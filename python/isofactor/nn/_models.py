"""The Hessian autoencoder and its three baselines."""

import sys
from dataclasses import asdict, dataclass
from typing import Any

import torch
from sklearn.base import clone
from torch import Tensor, nn
from tqdm import tqdm

from .._disentangler import Disentangler
from .._util.archive import Archive
from .._util.checks import check_integer, check_number, is_auto
from .._verdict import Diagnostics
from .._views.catalogue import is_plain
from ._base import NetworkEstimator
from ._fixed_layers import ToCode
from ._objectives import HessianObjective, Objective, RankObjective, VariationalObjective
from ._targets import check_target_settings, finder_settings, recorded_view

_MOST_LINEAR_LAYERS = 100


class Autoencoder(NetworkEstimator):
    """A plain autoencoder, which minimises the reconstruction error alone.

    Parameters
    ----------
    n_components : number of factors in the code.
    epochs : passes over the samples.
    batch_size : the most samples in one step.
    learning_rate : Adam's peak rate. ``"auto"`` is 1e-2 for the small network, 1e-4 for the
        paper's, and 1e-3 with a module of your own.
    network : ``"small"`` or ``"paper"``. Images ``(n, H, W[, C])`` get convolutions; tables, and
        so flattened images, get dense layers.
    encoder, decoder : modules to train copies of, in place of the built-in ones. They see
        standardised float32 samples, ``(batch, features)`` or ``(batch, C, H, W)``.
    checkpoint : a file that is kept up to date during `fit`, and resumed from if it exists.
    device : a torch device, such as ``"cuda"``.
    random_state : seed of the weights, the batches and any noise.
    verbose : show a progress bar.

    Attributes
    ----------
    encoder_, decoder_ : torch modules that compute `transform` and `inverse_transform`.
    history_ : each epoch's mean ``"loss"`` and its unweighted terms. ``"reconstruction"`` is the
        squared error as a share of the data's variance.
    periodic_, categorical_ : whether each factor is an angle, or the number of a class. Only
        `HessianAutoencoder` finds such factors.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_gene_sets(64)
    >>> model = iso.nn.Autoencoder(2, epochs=2).fit(X)
    >>> model.inverse_transform(model.transform(X)).shape
    (64, 120)
    """


@dataclass(eq=False, repr=False, kw_only=True)
class IRMAE(NetworkEstimator):
    """The implicit rank-minimising autoencoder of Jing, Zbontar and LeCun (2020).

    It puts `n_linear_layers` square layers without bias between the encoder and the decoder.
    `Autoencoder` describes the other arguments and the attributes.

    References
    ----------
    Jing, L., Zbontar, J. and LeCun, Y. (2020). Implicit rank-minimizing autoencoder. Advances in
    Neural Information Processing Systems 33.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_gene_sets(64)
    >>> iso.nn.IRMAE(4, n_linear_layers=2, epochs=2).fit_transform(X).shape
    (64, 4)
    """

    n_linear_layers: int = 8

    def _objective(self, encoder: nn.Module, decoder: nn.Module, to_code: ToCode) -> Objective:
        depth = check_integer("n_linear_layers", self.n_linear_layers, 1, _MOST_LINEAR_LAYERS)
        return RankObjective(encoder, decoder, len(self.periodic_), depth)


@dataclass(eq=False, repr=False, kw_only=True)
class VAE(NetworkEstimator):
    """A variational autoencoder. `transform` gives the posterior means.

    At ``kl_weight=1`` it minimises the standard bound: the squared error of the standardised
    sample, summed over its features, plus the KL divergence, which `history_` holds as ``"kl"``.
    An encoder of your own gives the means and then the log-variances. `Autoencoder` describes the
    other arguments and the attributes.

    References
    ----------
    Kingma, D. P. and Welling, M. (2014). Auto-encoding variational Bayes. International Conference
    on Learning Representations.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_gene_sets(64)
    >>> sorted(iso.nn.VAE(2, kl_weight=0.5, epochs=2).fit(X).history_)
    ['kl', 'loss', 'reconstruction']
    """

    kl_weight: float = 1.0

    def _code_widths(self, to_code: ToCode) -> tuple[int, int]:
        return 2 * len(self.periodic_), len(self.periodic_)

    def _objective(self, encoder: nn.Module, decoder: nn.Module, to_code: ToCode) -> Objective:
        return VariationalObjective(encoder, decoder, check_number("kl_weight", self.kl_weight))


@dataclass(eq=False, repr=False, kw_only=True)
class HessianAutoencoder(NetworkEstimator):
    """An autoencoder whose code is trained to equal the factors that `Disentangler` finds.

    `Autoencoder` describes the arguments and attributes that are not listed here.

    Parameters
    ----------
    n_components : number of factors, or ``"auto"``.
    view : how samples are compared to find the targets, as in `Disentangler`. The networks still
        take and give the samples themselves. ``"auto"`` leaves the view to `disentangler`.
    disentangler : a `Disentangler` whose settings find the targets; by default, the automatic
        one. A clone of it is fitted, with this model's `n_components` and `random_state`.
    hlle_weight : weight of `hlle_loss`, which `history_` holds as ``"hlle"``.
    head_start : the share of training over which the decoder's input moves from the targets to
        the encoder's output. With 0 the decoder has to wait for the encoder.

    Attributes
    ----------
    diagnostics_ : the verdict on the targets. One other than trusted also issues a warning.

    References
    ----------
    Horan, D., Richardson, E. and Weiss, Y. (2021). When is unsupervised disentanglement possible?
    Advances in Neural Information Processing Systems 34, 5150-5161.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_gene_sets(600)
    >>> model = iso.nn.HessianAutoencoder(2, epochs=1).fit(X)
    >>> model.diagnostics_.verdict
    'trusted'
    >>> model.inverse_transform([[0.0, 1.0]]).shape
    (1, 120)
    """

    # Whether the targets overlook some of the samples' variation, through a view or batches.
    _has_nuisance = False

    view: Any = "auto"
    disentangler: Disentangler | None = None
    hlle_weight: float = 1.0
    head_start: float = 0.5

    def fit(
        self, X: Any, y: Any = None, *, neighbors: Any = None, batch: Any = None
    ) -> "HessianAutoencoder":
        """Find the targets, then train. `neighbors` and `batch` are passed to `Disentangler.fit`.

        The encoder learns to overlook the batches, so `transform` needs no labels.
        """
        self._fit(X, neighbors, batch)
        return self

    def _check_arguments(self) -> None:
        super()._check_arguments()
        check_number("hlle_weight", self.hlle_weight)
        check_number("head_start", self.head_start, 1)
        check_target_settings(self.view, self.disentangler)

    def _find_targets(self, X: Any, neighbors: Any, batch: Any) -> tuple[ToCode, Tensor]:
        finder = clone(self.disentangler or Disentangler(verbose=self.verbose))
        finder.view = finder.view if is_auto(self.view) else self.view
        finder.set_params(n_components=self.n_components, random_state=self.random_state)
        finder.fit(X, neighbors=neighbors, batch=batch)
        if finder._has_unrelated_pieces:
            raise ValueError(
                f"The samples fall into {finder.piece_.max() + 1} pieces with separate factors, "
                "which one decoder cannot tell apart. Train one HessianAutoencoder on each piece."
            )
        self.diagnostics_ = finder.diagnostics_
        self._has_nuisance = batch is not None or not is_plain(finder.view_)
        if self.verbose:
            tqdm.write(f"Verdict on the targets: {self.diagnostics_.verdict}", sys.stderr)
        n_classes = (finder.embedding_.max(axis=0).astype(int) + 1) * finder.categorical_
        to_code = ToCode(finder.periodic_.tolist(), n_classes.tolist())
        return to_code, torch.tensor(finder.embedding_, dtype=torch.float32)

    def _objective(self, encoder: nn.Module, decoder: nn.Module, to_code: ToCode) -> Objective:
        weight, head_start = float(self.hlle_weight), float(self.head_start)
        return HessianObjective(encoder, decoder, to_code, weight, head_start, self._has_nuisance)

    def _settings(self) -> dict[str, Any]:
        settings = super()._settings()
        # Left out at its default, so that a checkpoint from before it still matches.
        if not is_auto(view := settings.pop("view")):
            settings["view"] = recorded_view(view)
        if self.disentangler is not None:
            settings["disentangler"] = finder_settings(self.disentangler)
        return settings

    def _contents(self) -> Archive:
        archive = super()._contents()
        archive.header["diagnostics"] = asdict(self.diagnostics_)
        return archive

    def _restore(self, archive: Archive) -> None:
        if (settings := archive.header["settings"]["disentangler"]) is not None:
            self.disentangler = Disentangler(**settings)
        super()._restore(archive)
        self.diagnostics_ = Diagnostics(**archive.header["diagnostics"])
