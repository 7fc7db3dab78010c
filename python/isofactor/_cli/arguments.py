"""The command's flags."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__
from .._preprocessing import COUNT_PCS
from .._reproduce.settings import MANIFOLDS, SETTINGS
from . import console
from .demo import run_demo
from .fit import run_fit
from .reproduce import run_reproduce
from .transform import run_transform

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
    _add_fit_flags(commands.add_parser("fit", help=fit, description=fit))
    transform = "give new samples the factors of a fitted model"
    _add_transform_flags(commands.add_parser("transform", help=transform, description=transform))
    demo = "compare Hessian and Laplacian eigenmaps on images with known factors"
    _add_demo_flags(commands.add_parser("demo", help=demo, description=demo))
    reproduce = "run the paper's experiments, and write their table and figures (needs torch)"
    _add_reproduce_flags(commands.add_parser("reproduce", help=reproduce, description=reproduce))
    return parser


def _add_fit_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run_fit)
    _add_input(parser)
    parser.add_argument(
        "-o",
        dest="out",
        metavar="OUT",
        type=_path,
        required=True,
        help="folder for factors.csv, factors.png, model.npz and report.html",
    )
    parser.add_argument(
        "-d",
        dest="n_components",
        metavar="D",
        type=_count_or_auto,
        default="auto",
        help="number of factors (default: auto)",
    )
    parser.add_argument(
        "--method",
        choices=("auto", "hlle", "ltsa", "lem", "geodesic"),
        default="auto",
        help="embedding to run before ICA (default: auto)",
    )
    parser.add_argument(
        "-k",
        dest="n_neighbors",
        metavar="K",
        type=_count_or_auto,
        default="auto",
        help="neighbours of each sample (default: auto)",
    )
    parser.add_argument(
        "--pieces",
        choices=("raise", "each"),
        default="raise",
        help="if the samples fall into separate groups: stop (default), or fit each group alone",
    )
    parser.add_argument(
        "--seed", metavar="S", type=_integer_from(0), default=0, help="random seed (default: 0)"
    )
    _add_run_flags(parser, "results in OUT")
    _add_reading_flags(parser.add_argument_group("reading INPUT"))
    _add_preprocessing_flags(parser.add_argument_group("preprocessing"))


def _add_transform_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run_transform)
    parser.add_argument("model", metavar="MODEL", type=_path, help="the model.npz of a fit")
    _add_input(parser)
    parser.add_argument(
        "-o", dest="out", metavar="FILE", type=_path, required=True, help="CSV file for the factors"
    )
    _add_run_flags(parser, "FILE")
    _add_reading_flags(parser.add_argument_group("reading INPUT (default: as in the fit)"))


def _add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        metavar="INPUT",
        type=_path,
        help="a folder of images, a 10x folder, a table (.csv, .tsv, .txt, .dat; may be "
        "compressed), or an .xlsx, .npy, .npz, .mat, .mtx, .h5 or .h5ad file",
    )


def _add_run_flags(parser: argparse.ArgumentParser, output: str) -> None:
    parser.add_argument(
        "--jobs", metavar="N", type=_integer_from(1), help="threads (default: every core)"
    )
    parser.add_argument("--force", action="store_true", help=f"overwrite {output}")
    parser.add_argument("--quiet", action="store_true", help="show no progress and no summary")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")


def _add_reading_flags(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--key",
        metavar="NAME",
        help="the array, sheet, or AnnData layer or representation (such as X_pca) to read",
    )
    group.add_argument(
        "--id-column", metavar="NAME", help="the column that names the samples (default: detected)"
    )
    group.add_argument(
        "--aside",
        metavar="NAME",
        nargs="+",
        action="extend",
        help="columns to leave out of the fit and to compare with the factors in the report",
    )
    group.add_argument(
        "--transpose",
        action=argparse.BooleanOptionalAction,
        help="the samples are the columns, as in a genes x cells table",
    )
    group.add_argument(
        "--resize",
        metavar="SIZE",
        type=_size,
        help="resize images to a longer side (64) or to a width and height (64x48)",
    )


def _add_preprocessing_flags(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--counts",
        action="store_true",
        help=f"raw counts: normalise depth, take log1p, keep {COUNT_PCS} principal components",
    )
    group.add_argument("--log", action="store_true", help="take log(1 + x) of every value")
    group.add_argument(
        "--genes",
        dest="n_genes",
        metavar="N",
        type=_integer_from(1),
        help="keep only the N most variable features",
    )
    group.add_argument(
        "--standardize", action="store_true", help="scale every feature to unit variance"
    )
    group.add_argument(
        "--pcs",
        dest="n_pcs",
        metavar="N",
        type=_integer_from(1),
        help="keep N principal components",
    )


def _add_demo_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run_demo)
    parser.add_argument(
        "-o",
        dest="out",
        metavar="OUT",
        type=_path,
        default="isofactor-demo",
        help="folder for contrast.png, which is replaced (default: isofactor-demo)",
    )


def _add_reproduce_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run_reproduce)
    parser.add_argument(
        "-o",
        dest="out",
        metavar="OUT",
        type=_path,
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
        "--seeds", metavar="N", type=_integer_from(1), default=1, help="repeats (default: 1)"
    )
    parser.add_argument(
        "--manifolds",
        metavar="NAME",
        nargs="+",
        choices=MANIFOLDS,
        default=list(MANIFOLDS),
        help="any of %(choices)s (default: all); the first also gets the sharpness study",
    )
    parser.add_argument("--device", default="cpu", help="where the networks train (default: cpu)")
    parser.add_argument(
        "--jobs", metavar="N", type=_integer_from(1), help="threads (default: every core)"
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress and no summary")


def _path(text: str) -> Path:
    # Path("") is the current folder, which an unset shell variable should not select.
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text)


def _integer_from(lowest: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not text.isdecimal() or int(text) < lowest:
            raise argparse.ArgumentTypeError(f"needs a whole number from {lowest} up, not {text!r}")
        return int(text)

    return integer


def _count_or_auto(text: str) -> int | str:
    return text if text == "auto" else _integer_from(1)(text)


def _size(text: str) -> int | tuple[int, ...]:
    if not re.fullmatch(r"[1-9]\d{0,4}([xX][1-9]\d{0,4})?", text):
        raise argparse.ArgumentTypeError(f"needs pixels, as in 64 or 64x48, not {text!r}")
    return int(text) if text.isdecimal() else tuple(map(int, text.lower().split("x")))
