"""The command's spelling of settings, which the report uses too."""

from collections.abc import Mapping
from shlex import quote
from typing import Any

from .messages import Setting, parts_of

# Any other setting's flag is its own name.
_FLAGS = {
    "n_components": "-d",
    "n_neighbors": "-k",
    "n": "-n",
    "n_jobs": "--jobs",
    "random_state": "--seed",
    "n_genes": "--genes",
    "n_pcs": "--pcs",
    "Calibrator": "--known",
    "outliers_": "the outlier column",
}


def with_flags(message: str) -> str:
    """``-d 3`` where Python has ``n_components=3``."""
    return "".join(_as_flag(p) if isinstance(p, Setting) else str(p) for p in parts_of(message))


def advised_settings(advice: Mapping[str, Any], *, as_flags: bool) -> str:
    """``-d 3 --view log,auto``, or ``n_components=3, view=['log', 'auto']``."""
    if not as_flags:
        return ", ".join(f"{name}={value!r}" for name, value in advice.items())
    values = (",".join(own) if isinstance(own, list) else own for own in advice.values())
    return " ".join(map(_as_flag, map(Setting, advice, values)))


def _as_flag(setting: Setting) -> str:
    flag = _FLAGS.get(setting.name, "--" + setting.name.replace("_", "-"))
    value = ("no", "yes")[setting.value] if isinstance(setting.value, bool) else setting.value
    return flag if value is None else f"{flag} {quote(str(value))}"
