"""Runs a user's torch modules in evaluation mode, without importing torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def evaluating(*held: Any) -> Iterator[None]:
    """In training, dropout adds noise, and batch norms mix the samples and change their state.

    A method stands for its owner, and whatever is no module is passed over.
    """
    owners = [getattr(each, "__self__", each) for each in held]
    roots = [each for each in owners if hasattr(type(each), "named_modules")]
    training = [module for root in roots for module in root.modules() if module.training]
    for module in training:
        module.training = False
    try:
        yield
    finally:
        for module in training:
            module.training = True
