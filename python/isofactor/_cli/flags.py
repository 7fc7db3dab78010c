"""The flags of each subcommand. Those of `fit` import no part of the library, so help is quick."""

from argparse import ArgumentParser, BooleanOptionalAction, _ActionsContainer
from functools import partial
from pathlib import Path
from typing import Any

from . import values
from .values import integer, path

_INPUT = (
    "a folder of images, a video, an animation, a TIFF stack, a 10x folder, a Zarr store, a table "
    "(.csv, .tsv, .txt, .dat; may be compressed), or an .xlsx, .parquet, .npy, .npz, .mat, .mtx, "
    ".h5, .h5ad or .h5mu file"
)
_VIEW = (
    "how samples are compared: raw, standardize, rank, log, sqrt, cosine, correlation, hellinger, "
    "counts, angles, spectrum, derivative, points, precomputed, transport, edges, outlined, "
    "dinov2, hub:NAME, log1p, log-counts, genes:N, pcs:N; or several, joined by commas (default: "
    "auto, unless a step below is given)"
)
_PIECES = (
    "if the samples fall into separate groups: decide from the data (auto), stop (raise), fit each "
    "group alone (each), or give all one set of factors (align)"
)
_ASIDE = (
    "columns to leave out of the fit and to compare with the factors in the report; the word none "
    "also fits columns that look like clocks or serial numbers"
)
_DETECTED = "A table's form, its IDs and the form of its dates are detected unless they are given."
_TIME = (
    "the column of times or dates, or the word rows if the rows are evenly spaced and in order "
    "(default for a video: its frames' times). Repeat it to join a date and a clock"
)


def _add(flags: _ActionsContainer, usage: str, text: str, read: Any = None, **more: Any) -> None:
    """`usage` is that of the manual: "--force", "--key NAME", "--aside NAME..." or "INPUT"."""
    name, _, value = usage.partition(" ")
    if not name.startswith("-"):
        name, value = name.lower(), name
    if value.endswith("..."):
        more["nargs"] = "+"
    if value:
        more.update(metavar=value.removesuffix("..."), type=read)
    elif "choices" not in more:
        more.setdefault("action", "store_true")
    flags.add_argument(name, help=text + " (default: %(default)s)" * ("default" in more), **more)


def fit(parser: ArgumentParser) -> None:
    add, count = partial(_add, parser), integer(1, "auto")
    methods, ways = ("auto", "hlle", "ltsa", "lem", "geodesic"), ("auto", "raise", "each", "align")
    add("INPUT", _INPUT, path())
    add("-o OUT", "folder for the factors, model and report", path(), dest="out", required=True)
    add("-d D", "number of factors", count, dest="n_components", default="auto")
    add("--method", "embedding to run before ICA", choices=methods, default="auto")
    add("-k K", "neighbours of each sample", count, dest="n_neighbors", default="auto")
    add("--pieces", _PIECES, choices=ways, default="auto")
    add("--view NAME", _VIEW, values.view_names, action="extend")
    add("--periodic N", "how many of the factors are angles", integer(0, "auto"), default="auto")
    lags = "join each row with N before and after it in --time, or auto, so that a velocity shows"
    add("--lags N", lags, integer(0, "auto"), default=0)
    missing = "at an empty cell, NA or NaN: stop (default), or fill it from the other columns"
    add("--missing", missing, choices=("raise", "fill"))
    add("--known NAME...", "columns known for a few samples, to predict for all", action="extend")
    add("--suggest N", "name N samples to measure next", integer())
    add("--seed S", "random seed", integer(0), default=0)
    add("--device DEVICE", "cpu, cuda or cuda:N; see `isofactor info`", default="cpu")
    cluster = _reading(parser, "results in OUT", "reading INPUT")
    sampled = "samples that are fitted; the workers place the rest (default: 20000)"
    _add(cluster, "--sample-size N", sampled, integer(100))

    add = partial(_add, parser.add_argument_group("steps that come before --view, in this order"))
    add("--counts", "raw counts: normalise depth, take log1p, keep 30 principal components")
    add("--log", "take log(1 + x) of every value")
    add("--genes N", "keep only the N most variable features", integer(), dest="n_genes")
    add("--standardize", "scale every feature to unit variance")
    add("--pcs N", "keep N principal components", integer(), dest="n_pcs")


def transform(parser: ArgumentParser) -> None:
    _add(parser, "MODEL", "the model.npz of a fit", path())
    _add(parser, "INPUT", _INPUT, path())
    _add(parser, "-o FILE", "CSV file for the factors", path(), dest="out", required=True)
    _reading(parser, "FILE", "reading INPUT (default: as in the fit)")


def _reading(parser: ArgumentParser, output: str, title: str) -> _ActionsContainer:
    """The flags that `fit` and `transform` share. It returns the group of those for a cluster."""
    _running(parser)
    _add(parser, "--force", f"overwrite {output}")
    _add(parser, "--json", "print the summary as JSON")

    add = partial(_add, parser.add_argument_group(title, _DETECTED))
    each = partial(add, action="append")
    add("--key NAME", "the array, sheet, or AnnData layer or representation (such as X_pca)")
    add("--id-column NAME", "the column that names the samples")
    add("--aside NAME...", _ASIDE, action="extend")
    add("--columns FIRST:LAST", "fit only this range of columns, such as the wavelengths 400:700")
    each("--batch COLUMN", "labels of batches to level, or for images the word folder; may repeat")
    each("--time COLUMN", _TIME)
    add("--time-format PATTERN", "how the times are written, such as '%%y-%%m-%%d %%H:%%M'")
    each("--trial COLUMN", "labels of trials, across which nothing is joined in time; may repeat")
    each("--na-value CODE", "a code for a gap, such as -200; implies --missing fill; may repeat")
    add("--transpose", "the samples are the columns", action=BooleanOptionalAction)
    add("--encoding NAME", "a table's encoding, such as cp1250")
    add("--delimiter MARK", "what parts a table's cells: a mark such as ';', or tab or space")
    add("--decimal MARK", "a table's decimal mark, . or ,")
    add("--header LINE", "the line of the column names, from 1; or yes, or no", values.header_line)
    add("--resize SIZE", "a longer side (64), or a width and height (64x48)", values.image_size)
    add("--every N", "read one frame in N of a video, an animation or a TIFF stack", integer())

    cluster = parser.add_argument_group("reading INPUT block by block, on a Dask cluster")
    add = partial(_add, cluster.add_mutually_exclusive_group())
    add("--workers N", "start N workers on this machine", integer())
    add("--scheduler ADDRESS", "its workers must see INPUT under the same path", values.address)
    return cluster


def _running(parser: ArgumentParser) -> None:
    _add(parser, "--jobs N", "threads (default: every core)", integer())
    _add(parser, "--quiet", "show no progress and no summary")


def info(parser: ArgumentParser) -> None:
    _add(parser, "MODEL", "print this model's summary instead", path(), nargs="?")


def demo(parser: ArgumentParser) -> None:
    folder = "folder for contrast.png, which is replaced"
    _add(parser, "-o OUT", folder, path(), dest="out", default="isofactor-demo")


def reproduce(parser: ArgumentParser) -> None:
    from .._reproduce.settings import MANIFOLDS, METHODS, SETTINGS

    def manifold(text: str) -> str | Path:
        if text not in MANIFOLDS and Path(text).suffix.lower() != ".npz":
            values.refuse(f"one of {', '.join(MANIFOLDS)}, or an .npz file", text)
        return text if text in MANIFOLDS else Path(text)

    add, folder = partial(_add, parser), "folder for the results; a study in it is resumed"
    add("-o OUT", folder, path(), dest="out", default="isofactor-reproduce")
    add("--setting", "quick suits a CPU; paper needs a GPU", choices=SETTINGS, default="quick")
    add("--seeds N", "repeats", integer(), default=1)
    which = (
        f"any of {', '.join(MANIFOLDS)} (default: all), or .npz files with samples X and true "
        "factors Z (and perhaps names, periodic, categorical), or from `gan sample`; the first "
        "also gets the sharpness study"
    )
    add("--manifolds NAME...", which, manifold)
    methods = f"any of {', '.join(METHODS)} (default: all)"
    add("--methods NAME...", methods, str.lower, choices=METHODS)
    add("--device DEVICE", "where the networks train", default="cpu")
    parser.set_defaults(manifolds=list(MANIFOLDS), methods=list(METHODS))
    _running(parser)


def gan(parser: ArgumentParser) -> None:
    from ..datasets._gan_presets import DEFAULT_EXTENT, PRESETS

    commands = parser.add_subparsers(title="commands", required=True)
    numbers = "the components' numbers, counted from 0"
    about = "draw a sheet of images along each component, to choose them by"
    sheet = commands.add_parser("components", help=about, description=about)
    add, picture = partial(_add, sheet), path(".png", ".jpg", ".pdf")
    add("-o FILE", "a .png, .jpg or .pdf", picture, dest="out", default="components.png")
    add("--components C...", f"{numbers} (default: the first 16)", integer(0))
    add("--space", "z shows what best follows the components", choices=("w", "z"), default="w")
    starts = "draw each direction through N random samples (default: the mean w; 2 samples in z)"
    add("--starts N", starts, integer())
    _generating(sheet)
    sheet.set_defaults(run="gan:run_components", extent=DEFAULT_EXTENT)

    about = "write images with known factors for `fit` and `reproduce`; a stopped run is resumed"
    sample = commands.add_parser("sample", help=about, description=about)
    add = partial(_add, sample)
    add("-o FILE", "file for the images and their factors", path(".npz"), dest="out", required=True)
    which = partial(_add, sample.add_mutually_exclusive_group(required=True))
    which("--components C...", f"{numbers} (one for each factor)", integer(0))
    presets = ", ".join(f"{name} ({preset.checkpoint})" for name, preset in PRESETS.items())
    which("--preset NAME", f"one of the paper's, with its checkpoint: {presets}", choices=PRESETS)
    where = partial(_add, sample.add_mutually_exclusive_group())
    where("-n N", "random samples (default: 3000)", integer())
    where("--grid N", "N even steps along each component", integer(2))
    add("--size PIXELS", "the images' longer side after resizing", integer(), default=64)
    _generating(sample)
    sample.set_defaults(run="gan:run_sample")


def _generating(parser: ArgumentParser) -> None:
    add = partial(_add, parser)
    add("CHECKPOINT", "a StyleGAN2: a .pt file in rosinality's layout, or safetensors", path())
    extent = "standard deviations on each side of the mean (default: 2, unless a preset sets it)"
    add("--extent SIGMAS", extent, values.positive_number)
    add("--seed S", "seed of the samples; the components stay the same", integer(0), default=0)
    add("--device DEVICE", "where the generator runs", default="cpu")
    add("--force", "overwrite FILE, and an unfinished run of other settings")
    _running(parser)
