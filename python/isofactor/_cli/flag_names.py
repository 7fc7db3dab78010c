"""Reword the estimator's messages for people who see only the command."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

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
    "device": "--device",
}
_COLUMNS = {"outliers_": "the outlier column", "piece_": "the piece column"}
_ASSIGNMENT = re.compile(rf"""\b({"|".join(_FLAGS)})=(["']?)([\w-]+)\2""")
# Alone, "method" and "pieces" are ordinary words.
_BARE_NAMES = {name: shown for name, shown in (_FLAGS | _COLUMNS).items() if "_" in name}


def with_flag_names(message: str) -> str:
    """Turn ``n_components=3`` into ``-d 3``, and ``pieces="each"`` into ``--pieces each``."""
    message = _ASSIGNMENT.sub(lambda match: f"{_FLAGS[match[1]]} {match[3]}", message)
    return re.sub(r"\w+", lambda match: _BARE_NAMES.get(match[0], match[0]), message)


@contextmanager
def errors_with_flag_names() -> Iterator[None]:
    try:
        yield
    except (ValueError, RuntimeError) as error:
        raise ValueError(with_flag_names(str(error))) from error
    except MemoryError as error:
        raise MemoryError(with_flag_names(str(error))) from error
