"""The user's names and labels as text."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np


def as_label(item: Any) -> str:
    """3, 3.0 and b"3" are one label. MATLAB stores whole numbers as floats."""
    if isinstance(item, bytes):
        return item.decode("utf-8", "replace")
    is_whole = isinstance(item, float | np.floating) and float(item).is_integer()
    return str(int(item) if is_whole else item)


def as_text(items: Any) -> list[str]:
    return list(map(as_label, np.asarray(items).tolist()))


def name_some(names: Sequence[str], limit: int = 5) -> str:
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"


def no_such(noun: str, name: str, available: Sequence[str]) -> ValueError:
    folded = {other.casefold(): other for other in available}
    close = [folded[match] for match in get_close_matches(name.casefold(), folded)]
    shown = [f'"{other}"' for other in dict.fromkeys([*close, *available]) if other]
    choices = f"There are {name_some(shown, limit=12)}." if shown else "None has a name."
    return ValueError(f'there is no {noun} "{name}". {choices}')
