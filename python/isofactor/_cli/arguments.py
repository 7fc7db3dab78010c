"""The subcommands, and the parser of their flags."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from .. import __version__
from . import flags

_ABOUT = "Find the independent factors behind high-dimensional samples, with no labels."
# For each: what it does, and its flags, which are made only if it is called.
_COMMANDS = {
    "fit": ("find the factors in a folder of images, a table or an array", flags.fit),
    "transform": ("give new samples the factors of a fitted model", flags.transform),
    "demo": ("compare Hessian and Laplacian eigenmaps on images with known factors", flags.demo),
    "reproduce": ("run the paper's experiments (needs torch)", flags.reproduce),
    "gan": ("cut manifolds with known factors out of a StyleGAN2 (needs torch)", flags.gan),
    "info": ("print the build, the BLAS and the devices; or a model's summary", flags.info),
}


class UsageError(Exception):
    """A wrong or missing flag."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(**options, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def parse(words: Sequence[str]) -> argparse.Namespace:
    """Its `run` names the function that carries the command out."""
    parser = _Parser(prog="isofactor", description=_ABOUT)
    parser.add_argument("--version", action="version", version=f"isofactor {__version__}")
    commands = parser.add_subparsers(title="commands", required=True)
    for name, (about, add_flags) in _COMMANDS.items():
        command = commands.add_parser(name, help=about, description=about)
        command.set_defaults(run=f"{name}:run_{name}")
        if name in words[:1]:
            add_flags(command)
    return parser.parse_args(words)
