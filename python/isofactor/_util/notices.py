"""Notices about some of the rows, which add up when the rows are read block by block."""

from collections.abc import Iterable, Sequence
from typing import Any

_MOST_NAMES = 5


class Tally(str):
    """The wording, with "{rows}" replaced by the rows' names or else by their number."""

    wording: str
    n_rows: int
    names: tuple[str, ...]

    def __new__(cls, wording: str, n_rows: int, names: Sequence[str] = ()) -> "Tally":
        names = tuple(names[:_MOST_NAMES])
        more = f" and {n_rows - len(names)} more" * (n_rows > len(names))
        rows = ", ".join(names) + more if names else f"{n_rows:,}"
        tally = super().__new__(cls, wording.replace("{rows}", rows))
        tally.wording, tally.n_rows, tally.names = wording, n_rows, names
        return tally

    def __reduce__(self) -> Any:
        return Tally, (self.wording, self.n_rows, self.names)


def added_up(notices: Iterable[str]) -> list[str]:
    """Each notice once, as it would read for all the blocks together."""
    found: dict[str, str] = {}
    for notice in notices:
        key = notice.wording if isinstance(notice, Tally) else notice
        earlier = found.get(key)
        if isinstance(earlier, Tally) and isinstance(notice, Tally):
            notice = Tally(key, earlier.n_rows + notice.n_rows, earlier.names + notice.names)
        found[key] = notice
    return list(map(str, found.values()))
