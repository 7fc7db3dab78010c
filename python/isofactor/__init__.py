"""Find the independent factors behind high-dimensional samples, with no labels."""

from importlib import import_module
from typing import Any

import lazy_loader

from ._storage import old_names as _old_names

# Each name in __init__.pyi is imported on its first use, so a program loads only what it needs.
_imported, _, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("_unpickle", "gan", "nn", "plot")]
_old_names.install()


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    return _imported(name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "__version__", "plot"})
