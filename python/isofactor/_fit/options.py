"""What a fit is asked for."""

from dataclasses import dataclass
from typing import Any

from .._blocks import SAMPLE_SIZE
from .._graph.methods import Method
from .._util.checks import check_components, is_auto
from .._util.errors import InputError
from .._util.messages import Setting
from .._views.view import View

# What can be done with rows that fall into pieces.
PIECES = ("auto", "raise", "each", "align")


@dataclass(frozen=True)
class FitOptions:
    """The two counts are as the user gave them, since their ranges depend on the data."""

    n_components: Any
    n_neighbors: Any
    method: Method | None  # None leaves the choice open.
    seed: int
    ica: str | None = None  # None asks for the method's embedding alone, with no verdict.
    pieces: str = "raise"
    views: tuple[View, ...] = ()
    chooses_view: bool = False  # Whether views compete after those.
    n_angles: int | None = None  # None leaves their number open.
    sample_size: int = SAMPLE_SIZE
    feature_names: list[str] | None = None  # For a reason that names a column.
    is_declared_raw: bool = False  # Then the advice may be to let views compete.
    lags: int | None = 0  # None chooses.
    filters: bool = True  # Whether rows with times may yet be smoothed.
    scores_rows: bool = False  # While the rows are at hand in their view, which may be costly.

    @property
    def unmixes(self) -> bool:
        return self.ica is not None

    @property
    def counts_factors(self) -> bool:
        return self.unmixes and is_auto(self.n_components)

    @property
    def chooses_k(self) -> bool:
        return self.unmixes and is_auto(self.n_neighbors)

    @property
    def chooses(self) -> bool:
        """Whether candidates compete."""
        return self.method is None or self.chooses_k or bool(self.n_angles)

    @property
    def is_free(self) -> bool:
        return self.method is None and self.chooses_k

    def fewest_factors(self, width: int) -> int:
        """Until their number is known, the checks assume the fewest that the method takes."""
        fewest = 1 if self.method is None else self.method.fewest_factors
        given = max(fewest, self.n_angles or 0) if self.counts_factors else self.n_components
        return self._check_factors(check_components(given, width, or_auto=self.unmixes))

    def _check_factors(self, d: int) -> int:
        if self.n_angles is not None and self.n_angles > d:
            raise InputError(
                Setting("periodic", self.n_angles),
                f" asks for more angles than the {d} factor(s) of ",
                Setting("n_components", d),
                ".",
            )
        if self.method is not None:
            self.method.check_factors(d)
        return d
