"""A progress line for long fits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from tqdm import tqdm

# Called with the name of each step as it begins.
Progress: TypeAlias = Callable[[str], None]


@contextmanager
def progress_line(verbose: bool) -> Iterator[Progress]:
    """The number of steps depends on the data, so the line counts up and has no end."""
    layout = "Finding factors [{elapsed}] step {n}: {desc}"
    with tqdm(disable=not verbose, delay=1, leave=False, miniters=1, bar_format=layout) as line:

        def announce(step: str) -> None:
            line.set_description_str(step, refresh=False)
            line.update()

        yield announce
