"""GANSpace (Härkönen, Hertzmann, Lehtinen and Paris, 2020), and the manifolds cut from it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .._util.checks import check_integer
from .._util.progress import progress_bar
from .._util.types import Floats, Seed
from ..datasets._gan_presets import DEFAULT_EXTENT
from ._design import check_seed, make_design
from ._generator import Generator
from ._pca import PCA_SAMPLES, PCA_SEED, principal_components
from ._traversals import Traversals

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PCA_SAMPLES = 10**9


class GANSpace:
    """The principal components of a generator's W. They are computed when this is made.

    Parameters
    ----------
    generator : anything with ``mapping(z) -> w`` and ``synthesis(w) -> (n, C, H, W)`` on torch
        tensors. In its images, -1 is black and 1 is white.
    z_dim : the length of z. By default, the generator's attribute of that name.
    n_samples : how many z are mapped, a batch at a time.
    random_state : the seed of those z. Components of nearly equal spread change with it.
    verbose : show progress, here and in the methods.

    Attributes
    ----------
    mean : ``(w_dim,)``, the mean w.
    directions : ``(components, w_dim)``, orthonormal, each with its largest entry positive.
        A w of over 2,048 values gets only the leading 128, by a close approximation.
    sigmas : the standard deviation of w along each direction, largest first.

    References
    ----------
    Härkönen, E., Hertzmann, A., Lehtinen, J. and Paris, S. (2020). GANSpace: discovering
    interpretable GAN controls. Advances in Neural Information Processing Systems 33, 9841-9850.

    Examples
    --------
    A linear generator of 4 x 4 grey images:

    >>> from types import SimpleNamespace
    >>> import isofactor as iso
    >>> generator = SimpleNamespace(
    ...     z_dim=16, mapping=lambda z: z.cumsum(1), synthesis=lambda w: w.reshape(-1, 1, 4, 4)
    ... )
    >>> space = iso.gan.GANSpace(generator, n_samples=1000)
    >>> X, Z = space.make_manifold((0, 1), 50, size=None)
    >>> X.shape, Z.shape
    ((50, 4, 4, 1), (50, 2))
    """

    def __init__(
        self,
        generator: Any,
        *,
        z_dim: int | None = None,
        n_samples: int = PCA_SAMPLES,
        random_state: Seed = PCA_SEED,
        verbose: bool = False,
    ) -> None:
        n = check_integer("n_samples", n_samples, 2, _MOST_PCA_SAMPLES)
        self._generator, self._verbose = Generator(generator, z_dim), verbose
        self._components = principal_components(
            self._generator, verbose, n, check_seed(random_state)
        )
        self.mean, self.directions, self.sigmas = self._components[:3]

    def make_manifold(
        self,
        components: Iterable[int] | str,
        n: int | None = None,
        *,
        grid: int | None = None,
        extent: float | None = None,
        size: int | None = 64,
        random_state: Seed = 0,
    ) -> tuple[Floats, Floats]:
        """Images in which the chosen components vary, and the others stay at the mean.

        Parameters
        ----------
        components : their numbers, counted from 0, or a name in `PRESETS`.
        n : how many samples are drawn uniformly at random. By default, 3,000.
        grid : in place of `n`, this many even steps along each component.
        extent : how many standard deviations a coefficient reaches on each side. By default 2,
            or the preset's.
        size : the images' longer side after resizing, or None to keep the generator's own.
        random_state : the seed of the coefficients.

        Returns
        -------
        X : ``(n, H, W, C)`` float32 images, in which 0 is black and 1 is white. They are not
            clipped, since that would bend the manifold.
        Z : ``(n, len(components))``, the true factors, in standard deviations.
        """
        design = make_design(components, n, grid, extent, size, random_state)
        design.check_against(self._generator)
        plane, Z = self._components.plane(design.components), design.factors()
        with progress_bar("Images", len(Z), self._verbose) as bar:
            return self._generator.render(plane.styles(Z), design.size, bar.update), Z

    def plot_components(
        self,
        components: Iterable[int] | None = None,
        *,
        space: str = "w",
        starts: int | None = None,
        extent: float = DEFAULT_EXTENT,
        random_state: Seed = 0,
    ) -> "Figure":
        """A pyplot figure with a row of images for each component, to choose them by.

        Parameters
        ----------
        components : their numbers. By default, the first 16.
        space : "w", or "z" for the directions in Z that best follow the components.
        starts : draw each direction through this many random samples. By default a direction in W
            passes through the mean, as manifolds do, and one in Z through two samples.
        extent : how many standard deviations a row reaches on each side.
        random_state : the seed of those samples.
        """
        from matplotlib import pyplot

        traversals = Traversals(components, space, starts, extent, random_state)
        return traversals.draw(self._generator, self._components, pyplot.figure, self._verbose)
