"""The verdict as users get it."""

from dataclasses import dataclass
from typing import Any

VERDICTS = TRUSTED, DOUBTFUL, FAILED = "trusted", "doubtful", "failed"


class VerdictWarning(UserWarning):
    """The factors were found, but the data do not show that they are the true ones.

    Examples
    --------
    >>> import warnings
    >>> import numpy as np
    >>> import isofactor as iso
    >>> noise = np.random.default_rng(0).normal(size=(300, 20))
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", iso.VerdictWarning)
    ...     iso.Disentangler("auto").fit(noise).diagnostics_.verdict
    'failed'
    """


@dataclass(frozen=True)
class Diagnostics:
    """Whether a fit can be trusted, and why not. It prints as sentences.

    Attributes
    ----------
    verdict : {"trusted", "doubtful", "failed"}
        "trusted" if nothing is in doubt, and "failed" if a factor failed and none is trusted.
    reasons : list of str
        At most three, the cause first. Empty if trusted.
    measurements : dict
        The figures that the checks looked at; of the worst piece, if there are several.
    factors : tuple of str
        A verdict for each factor, in the order of `embedding_`.
    advice : dict or None
        Settings of `Disentangler` that were tried on a sample of the rows, and did better.
    confidence : tuple of float, or None
        For each factor, the expected rank correlation with the real cause that it follows, from 0
        to 1. It is None for a model from a release that did not estimate it.

    Examples
    --------
    >>> import isofactor as iso
    >>> diagnostics = iso.Disentangler(2).fit(iso.datasets.make_gene_sets(1000)[0]).diagnostics_
    >>> diagnostics.verdict, diagnostics.factors, diagnostics.reasons
    ('trusted', ('trusted', 'trusted'), [])
    """

    verdict: str
    reasons: list[str]
    measurements: dict[str, float | None]
    factors: tuple[str, ...] = ()
    advice: dict[str, Any] | None = None
    confidence: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        # Without verdicts of their own, as in the first files, the factors share the whole's.
        count = int(self.measurements.get("n_factors") or 0)
        vars(self).update(factors=tuple(self.factors) or (self.verdict,) * count)
        vars(self).update(confidence=self.confidence and tuple(self.confidence))
        # Users get plain text, which any serialiser takes. The command needs the settings in it.
        vars(self).update(_messages=self.reasons, reasons=list(map(str, self.reasons)))

    def __reduce__(self) -> tuple[Any, ...]:
        from .._storage.pickles import reduce_diagnostics

        return reduce_diagnostics(self)

    def __repr__(self) -> str:
        each = enumerate(zip(self.factors, self.confidence or (), strict=False), 1)
        own = [f"Factor {j} has confidence {rounded_down(c)} ({word})." for j, (word, c) in each]
        return "\n".join([" ".join([f"The verdict is {self.verdict}.", *self.reasons]), *own])


def rounded_down(confidence: float) -> str:
    """So that none seems to reach a verdict that it missed."""
    return f"{int(100 * confidence) / 100:.2f}"


def messages(diagnostics: Diagnostics) -> list[str]:
    """The reasons, with the settings that they name as parts."""
    return vars(diagnostics).get("_messages", diagnostics.reasons)
