"""Lists of the user's names, for messages."""

from collections.abc import Sequence
from difflib import get_close_matches


def name_some(names: Sequence[str], limit: int = 5) -> str:
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"


def no_such(noun: str, name: str, available: Sequence[str]) -> ValueError:
    folded = {other.casefold(): other for other in available}
    close = [folded[match] for match in get_close_matches(name.casefold(), folded)]
    shown = [f'"{other}"' for other in dict.fromkeys([*close, *available]) if other]
    choices = f"There are {name_some(shown, limit=12)}." if shown else "None has a name."
    return ValueError(f'there is no {noun} "{name}". {choices}')
