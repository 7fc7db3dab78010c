"""Progress bars, and a progress line for long fits."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from tqdm import tqdm

# Called with the name of each step as it begins, or with a search's round and its most rounds.
Progress: TypeAlias = Callable[[str | tuple[int, int]], None]
_SECONDS_BETWEEN_LOGGED = 30


class _Log:
    """Writes each state of a bar as a line of its own."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.replace("\x1b[A", "").strip(), file=sys.stderr, flush=True)


def bar_style(show: bool, stays: bool = False) -> dict[str, Any]:
    """tqdm's settings. A terminal or a notebook redraws one line; a log gets a few plain ones."""
    style = {"disable": not show or sys.stderr is None, "leave": stays, "delay": 0 if stays else 1}
    if style["disable"] or sys.stderr.isatty() or "ipykernel" in sys.modules:
        return style
    seconds = _SECONDS_BETWEEN_LOGGED
    delay = 0 if stays else seconds
    return style | {"file": _Log(), "delay": delay, "mininterval": seconds, "position": 0}


def progress_bar(what: str, total: int, verbose: bool, done: int = 0) -> "tqdm[Any]":
    return tqdm(desc=what, total=total, initial=done, **bar_style(verbose))


@contextmanager
def progress_line(verbose: bool) -> Iterator[Progress]:
    """A search stops at the first round that settles it, so the total is an upper bound."""
    layout = "Finding factors [{elapsed}] {desc}"
    counted = "Finding factors [{elapsed}] |{bar:10}| round {n} of at most {total}: {desc}"
    with tqdm(miniters=0, bar_format=layout, **bar_style(verbose)) as line:

        def announce(step: str | tuple[int, int]) -> None:
            if isinstance(step, str):
                line.set_description_str(step, refresh=False)
            else:
                (line.n, line.total), line.last_print_n, line.bar_format = step, 0, counted
            line.update(0)

        yield announce
