"""Checks of the arguments that several functions share."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from .errors import InputError
from .messages import Setting
from .types import Seed

MOST_COMPONENTS = 20
MOST_SOURCES = 256  # Of linear ICA.
MOST_NEIGHBORS = 1000


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def check_integer(
    name: str, value: Any, low: int, high: int, why: str = "", *, or_auto: bool = False
) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        shown = value if isinstance(value, Integral) else repr(value)
        kinds = '"auto" or an integer' if or_auto else "an integer"
        subject = Setting(name) if name.isidentifier() else name
        raise InputError(subject, f" must be {kinds} from {low} to {high}{why}, not {shown}.")
    return int(value)


def check_number(name: str, value: Any, high: float = np.inf, *, positive: bool = False) -> float:
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else np.nan
    if not (0 <= number <= high and np.isfinite(number)) or (positive and number == 0):
        span = "above 0" if positive else "of at least 0"
        span += f" and at most {high:.4g}" if high < np.inf else ""
        raise InputError(Setting(name), f" must be a finite number {span}, not {value!r}.")
    return number


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(f'"{choice}"' for choice in choices)
        raise InputError(Setting(name), f" must be one of {listed}, not {value!r}.")
    return value


def check_missing(value: Any) -> bool:
    """Whether gaps are to be filled."""
    return check_choice("missing", value, ("raise", "fill")) == "fill"


def check_components(
    value: Any,
    n_features: int,
    name: str = "n_components",
    *,
    or_auto: bool = False,
    most: int = MOST_COMPONENTS,
) -> int:
    d = check_integer(name, value, 1, most, or_auto=or_auto)
    if d > n_features:
        raise InputError(
            f"X has {n_features} feature(s), which is fewer than the {d} factors asked for. Use ",
            Setting(name, n_features),
            " or less.",
        )
    return d


def check_enough_rows(n: int, d: int) -> None:
    """`n` counts the distinct rows of one piece, which span one dimension fewer."""
    if n <= d:
        raise InputError(
            f"{n} distinct rows are too few for {d} factor(s), which need at least {d + 1}."
        )


def seed_from(random_state: Seed) -> int:
    from sklearn.utils import check_random_state  # The stages and the command start without it.

    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31 - 1))
    try:
        return int(check_random_state(random_state).randint(2**31 - 1))
    except ValueError as error:
        raise InputError(Setting("random_state"), f" cannot be a seed: {error}") from None
