"""The command's spelling of settings, which the report uses too."""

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
    "lags": "--lags",
    "device": "--device",
    "outliers_": "the outlier column",
}


def with_flags(message: str) -> str:
    """``-d 3`` where Python has ``n_components=3``."""
    return spelled(message, _as_flag)


def _as_flag(setting: Setting) -> str:
    if setting.name not in _FLAGS:
        return str(setting)
    return _FLAGS[setting.name] + ("" if setting.value is None else f" {setting.value}")
