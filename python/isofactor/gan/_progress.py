"""The progress bar of the PCA and of drawing."""

from typing import Any

from tqdm import tqdm

from .._util.progress import bar_style


def progress_bar(what: str, total: int, verbose: bool, done: int = 0) -> "tqdm[Any]":
    return tqdm(desc=what, total=total, initial=done, **bar_style(verbose))
