"""The flags of `gan components` and `gan sample`."""

import argparse
from collections.abc import Callable
from math import inf
from pathlib import Path

from ..datasets._gan_presets import DEFAULT_EXTENT, PRESETS
from .flag_values import integer_from, path
from .gan import run_components, run_sample


def add_gan_flags(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", required=True)
    components = "draw a sheet of images along each component, to choose them by"
    _add_components_flags(
        commands.add_parser("components", help=components, description=components)
    )
    sample = "write images with known factors for `fit` and `reproduce`; a stopped run is resumed"
    _add_sample_flags(commands.add_parser("sample", help=sample, description=sample))


def _add_components_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run_components, extent=DEFAULT_EXTENT)
    parser.add_argument(
        "-o",
        dest="out",
        metavar="FILE",
        type=_file_ending_in(".png", ".jpg", ".pdf"),
        default="components.png",
        help="the sheet, as .png, .jpg or .pdf (default: components.png)",
    )
    _add_component_numbers(parser, "(default: the first 16)")
    parser.add_argument(
        "--space",
        choices=("w", "z"),
        default="w",
        help="w (default), or for contrast the directions in z that best follow the components",
    )
    parser.add_argument(
        "--starts",
        metavar="N",
        type=integer_from(1),
        help="draw each direction through N random samples (default: the mean w; 2 samples in z)",
    )
    _add_shared_flags(parser)


def _add_sample_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run_sample)
    parser.add_argument(
        "-o",
        dest="out",
        metavar="FILE",
        type=_file_ending_in(".npz"),
        required=True,
        help="the .npz file for the images and their factors",
    )
    which = parser.add_mutually_exclusive_group(required=True)
    _add_component_numbers(which, "(one for each factor)")
    expected = ", ".join(f"{name} ({preset.checkpoint})" for name, preset in PRESETS.items())
    which.add_argument(
        "--preset",
        metavar="NAME",
        choices=PRESETS,
        help=f"one of the paper's manifolds, with the checkpoint that it expects: {expected}",
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument("-n", type=integer_from(1), help="random samples (default: 3000)")
    where.add_argument(
        "--grid", metavar="N", type=integer_from(2), help="N even steps along each component"
    )
    parser.add_argument(
        "--size",
        metavar="PIXELS",
        type=integer_from(1),
        default=64,
        help="the images' longer side after resizing (default: 64)",
    )
    _add_shared_flags(parser)


def _add_component_numbers(flags: argparse._ActionsContainer, remark: str) -> None:
    flags.add_argument(
        "--components",
        metavar="C",
        nargs="+",
        type=integer_from(0),
        help=f"the components' numbers, counted from 0 {remark}",
    )


def _add_shared_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "checkpoint",
        metavar="CHECKPOINT",
        type=path,
        help="a StyleGAN2 generator: a .pt file in rosinality's layout, or safetensors",
    )
    parser.add_argument(
        "--extent",
        metavar="SIGMAS",
        type=_positive_number,
        help="standard deviations on each side of the mean (default: 2, unless a preset sets it)",
    )
    parser.add_argument(
        "--seed",
        metavar="S",
        type=integer_from(0),
        default=0,
        help="seed of the samples; the components stay the same (default: 0)",
    )
    parser.add_argument("--device", default="cpu", help="where the generator runs (default: cpu)")
    parser.add_argument(
        "--jobs", metavar="N", type=integer_from(1), help="threads (default: every core)"
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="overwrite FILE, and an unfinished run of other settings",
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress and no summary")


def _file_ending_in(*suffixes: str) -> Callable[[str], Path]:
    def file(text: str) -> Path:
        if path(text).suffix.lower() not in suffixes:
            raise argparse.ArgumentTypeError(
                f"needs a name that ends in {' or '.join(suffixes)}, not {text!r}"
            )
        return Path(text)

    return file


def _positive_number(text: str) -> float:
    try:
        if 0 < float(text) < inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"needs a number above 0, not {text!r}")
