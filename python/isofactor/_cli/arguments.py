"""The command's flags."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__
from .._reproduce.settings import MANIFOLDS, SETTINGS
from . import console
from .demo import run_demo
from .fit_flags import add_fit_flags, add_transform_flags
from .flag_values import integer_from, path
from .gan_flags import add_gan_flags
from .info import add_info_flags
from .reproduce import run_reproduce

_USAGE_ERROR = 2


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(**options, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        console.error(f"{message}. See `{self.prog} --help`.")
        raise SystemExit(_USAGE_ERROR)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="isofactor",
        description="Find the independent factors behind high-dimensional samples, with no labels.",
    )
    parser.add_argument("--version", action="version", version=f"isofactor {__version__}")
    commands = parser.add_subparsers(title="commands", required=True)
    fit = "find the factors in a folder of images, a table or an array"
    add_fit_flags(commands.add_parser("fit", help=fit, description=fit))
    transform = "give new samples the factors of a fitted model"
    add_transform_flags(commands.add_parser("transform", help=transform, description=transform))
    demo = "compare Hessian and Laplacian eigenmaps on images with known factors"
    _add_demo_flags(commands.add_parser("demo", help=demo, description=demo))
    reproduce = "run the paper's experiments, and write their table and figures (needs torch)"
    _add_reproduce_flags(commands.add_parser("reproduce", help=reproduce, description=reproduce))
    gan = "cut manifolds with known factors out of a StyleGAN2 (needs torch)"
    add_gan_flags(commands.add_parser("gan", help=gan, description=gan))
    info = "print the build, the BLAS and the devices; or a model's summary"
    add_info_flags(commands.add_parser("info", help=info, description=info))
    return parser


def _add_demo_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run_demo)
    parser.add_argument(
        "-o",
        dest="out",
        metavar="OUT",
        type=path,
        default="isofactor-demo",
        help="folder for contrast.png, which is replaced (default: isofactor-demo)",
    )


def _add_reproduce_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run_reproduce)
    parser.add_argument(
        "-o",
        dest="out",
        metavar="OUT",
        type=path,
        default="isofactor-reproduce",
        help="folder for the results; a study in it is resumed (default: isofactor-reproduce)",
    )
    parser.add_argument(
        "--setting",
        choices=SETTINGS,
        default="quick",
        help="quick takes minutes on a CPU (default); paper needs a GPU",
    )
    parser.add_argument(
        "--seeds", metavar="N", type=integer_from(1), default=1, help="repeats (default: 1)"
    )
    parser.add_argument(
        "--manifolds",
        metavar="NAME",
        nargs="+",
        type=_manifold,
        default=list(MANIFOLDS),
        help=f"any of {', '.join(MANIFOLDS)} (default: all), or .npz files from `gan sample`; "
        "the first also gets the sharpness study",
    )
    parser.add_argument("--device", default="cpu", help="where the networks train (default: cpu)")
    parser.add_argument(
        "--jobs", metavar="N", type=integer_from(1), help="threads (default: every core)"
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress and no summary")


def _manifold(text: str) -> str | Path:
    if text in MANIFOLDS:
        return text
    if Path(text).suffix.lower() == ".npz":
        return Path(text)
    raise argparse.ArgumentTypeError(
        f"needs one of {', '.join(MANIFOLDS)}, or an .npz file from `gan sample`, not {text!r}"
    )
