"""The command's spelling of settings, which the report uses too."""

from shlex import quote

from .messages import Setting, spelled

_FLAGS = {
    "n_components": "-d",
    "n_neighbors": "-k",
    "n_jobs": "--jobs",
    "random_state": "--seed",
    "n_genes": "--genes",
    "n_pcs": "--pcs",
    "sample_size": "--sample-size",
    "method": "--method",
    "pieces": "--pieces",
    "view": "--view",
    "missing": "--missing",
    "na_value": "--na-value",
    "periodic": "--periodic",
    "batch": "--batch",
    "time": "--time",
    "trial": "--trial",
    "time_format": "--time-format",
    "columns": "--columns",
    "lags": "--lags",
    "aside": "--aside",
    "encoding": "--encoding",
    "delimiter": "--delimiter",
    "decimal": "--decimal",
    "header": "--header",
    "device": "--device",
    "outliers_": "the outlier column",
}


def with_flags(message: str) -> str:
    """``-d 3`` where Python has ``n_components=3``."""
    return spelled(message, _as_flag)


def _as_flag(setting: Setting) -> str:
    if setting.name not in _FLAGS:
        return str(setting)
    value = ("no", "yes")[setting.value] if isinstance(setting.value, bool) else setting.value
    return _FLAGS[setting.name] + ("" if value is None else f" {quote(str(value))}")
