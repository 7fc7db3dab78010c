"""The verdict's advice, spelled as the user would type it."""

from collections.abc import Mapping
from typing import Any

from .flags import with_flags
from .messages import Message, Setting


def advised_settings(advice: Mapping[str, Any], *, as_flags: bool) -> str:
    """``-d 3 --view log,auto``, or ``n_components=3, view=['log', 'auto']``."""
    if not as_flags:
        return ", ".join(f"{name}={value!r}" for name, value in advice.items())
    return " ".join(
        with_flags(Message(Setting(name, ",".join(value) if isinstance(value, list) else value)))
        for name, value in advice.items()
    )
