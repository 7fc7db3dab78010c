"""The flags of `fit` and `transform`."""

import argparse
from functools import partial

from .._blocks.sampling import SAMPLE_SIZE, SMALLEST_SAMPLE
from .._fit.options import PIECES
from .._graph.methods import METHODS
from .._views.catalogue import NAMED
from .._views.preprocessing import COUNT_PCS
from .fit import run_fit
from .flag_values import (
    address,
    count_or_auto,
    header_line,
    image_size,
    integer_from,
    path,
    view_names,
)
from .transform import run_transform


def add_fit_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run_fit)
    _add_input(parser)
    parser.add_argument(
        "-o",
        dest="out",
        metavar="OUT",
        type=path,
        required=True,
        help="folder for factors.csv, factors.png, model.npz and report.html",
    )
    parser.add_argument(
        "-d",
        dest="n_components",
        metavar="D",
        type=count_or_auto,
        default="auto",
        help="number of factors (default: auto)",
    )
    parser.add_argument(
        "--method",
        choices=("auto", *METHODS),
        default="auto",
        help="embedding to run before ICA (default: auto)",
    )
    parser.add_argument(
        "-k",
        dest="n_neighbors",
        metavar="K",
        type=count_or_auto,
        default="auto",
        help="neighbours of each sample (default: auto)",
    )
    parser.add_argument(
        "--pieces",
        choices=PIECES,
        default="auto",
        help="if the samples fall into separate groups: decide from the data (auto, the default), "
        "stop (raise), fit each group alone (each), or give all one set of factors (align)",
    )
    parser.add_argument(
        "--view",
        metavar="NAME",
        type=view_names,
        action="extend",
        help=f"how samples are compared: {', '.join(NAMED)}, hub:NAME; or several, joined by "
        "commas (default: auto, which chooses; raw after any preprocessing flag)",
    )
    parser.add_argument(
        "--periodic",
        metavar="N",
        type=partial(count_or_auto, lowest=0),
        default="auto",
        help="how many of the factors are angles (default: auto)",
    )
    parser.add_argument(
        "--lags",
        metavar="N",
        type=partial(count_or_auto, lowest=0),
        default=0,
        help="join each row with N before and after it, or auto, so that a velocity or a phase "
        "shows; needs --time, unless the input is a video (default: 0)",
    )
    parser.add_argument(
        "--missing",
        choices=("raise", "fill"),
        help="at an empty cell, NA or NaN: stop (default), or fill it from the other columns",
    )
    parser.add_argument(
        "--known", metavar="NAME", nargs="+", action="extend", help="mostly empty columns to fill"
    )
    parser.add_argument(
        "--suggest", metavar="N", type=integer_from(1), help="name N samples to measure next"
    )
    parser.add_argument(
        "--seed", metavar="S", type=integer_from(0), default=0, help="random seed (default: 0)"
    )
    parser.add_argument(
        "--device", default="cpu", help="cpu (default), cuda or cuda:N; see `isofactor info`"
    )
    _add_run_flags(parser, "results in OUT")
    _add_reading_flags(parser.add_argument_group("reading INPUT"))
    _add_preprocessing_flags(parser.add_argument_group("preprocessing"))
    _add_cluster_flags(parser).add_argument(
        "--sample-size",
        metavar="N",
        type=integer_from(SMALLEST_SAMPLE),
        help=f"samples that are fitted; the workers place the rest (default: {SAMPLE_SIZE})",
    )


def add_transform_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run_transform)
    parser.add_argument("model", metavar="MODEL", type=path, help="the model.npz of a fit")
    _add_input(parser)
    parser.add_argument(
        "-o", dest="out", metavar="FILE", type=path, required=True, help="CSV file for the factors"
    )
    _add_run_flags(parser, "FILE")
    _add_reading_flags(parser.add_argument_group("reading INPUT (default: as in the fit)"))
    _add_cluster_flags(parser)


def _add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        metavar="INPUT",
        type=path,
        help="a folder of images, a video, an animation, a TIFF stack, a 10x folder, a Zarr store, "
        "a table (.csv, .tsv, .txt, .dat; may be compressed), or an .xlsx, .parquet, .npy, .npz, "
        ".mat, .mtx, .h5, .h5ad or .h5mu file",
    )


def _add_run_flags(parser: argparse.ArgumentParser, output: str) -> None:
    parser.add_argument(
        "--jobs", metavar="N", type=integer_from(1), help="threads (default: every core)"
    )
    parser.add_argument("--force", action="store_true", help=f"overwrite {output}")
    parser.add_argument("--quiet", action="store_true", help="show no progress and no summary")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")


def _add_cluster_flags(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("reading INPUT block by block, on a Dask cluster")
    either = group.add_mutually_exclusive_group()
    either.add_argument(
        "--workers", metavar="N", type=integer_from(1), help="start N workers on this machine"
    )
    either.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        type=address,
        help="use the cluster of this scheduler, whose workers must see INPUT under the same path",
    )
    return group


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
        help="columns to leave out of the fit and to compare with the factors in the report; "
        "the word none also fits columns that look like clocks or serial numbers",
    )
    group.add_argument(
        "--columns",
        metavar="FIRST:LAST",
        help="fit only this range of columns, by name, such as the wavelengths 400:700",
    )
    group.add_argument(
        "--batch",
        metavar="COLUMN",
        action="append",
        help="a column that labels batches, whose differences are removed; for images in "
        "subfolders, the word folder. May be repeated",
    )
    group.add_argument(
        "--time",
        metavar="COLUMN",
        action="append",
        help="the column of times or dates, or the word rows if the rows are evenly spaced and in "
        "order (default for a video: its frames' times). Repeat it to join a date and a clock",
    )
    group.add_argument(
        "--time-format",
        metavar="PATTERN",
        help="how the times are written, such as '%%y-%%m-%%d %%H:%%M' (default: detected)",
    )
    group.add_argument(
        "--trial",
        metavar="COLUMN",
        action="append",
        help="a column that labels trials or recordings, across which nothing is joined in time. "
        "May be repeated",
    )
    group.add_argument(
        "--na-value",
        metavar="CODE",
        action="append",
        help="a number or word that stands for a gap, such as -200; may be repeated. In a fit it "
        "implies --missing fill",
    )
    group.add_argument(
        "--transpose",
        action=argparse.BooleanOptionalAction,
        help="the samples are the columns, as in a genes x cells table",
    )
    group.add_argument(
        "--encoding", metavar="NAME", help="a table's encoding, such as cp1250 (default: detected)"
    )
    group.add_argument(
        "--delimiter",
        metavar="MARK",
        help="what parts a table's cells: a mark such as ';', or tab or space (default: detected)",
    )
    group.add_argument(
        "--decimal", metavar="MARK", help="a table's decimal mark, . or , (default: detected)"
    )
    group.add_argument(
        "--header",
        metavar="LINE",
        type=header_line,
        help="the line of a table's column names, from 1; or yes, or no (default: detected)",
    )
    group.add_argument(
        "--resize",
        metavar="SIZE",
        type=image_size,
        help="resize images or frames to a longer side (64) or to a width and height (64x48)",
    )
    group.add_argument(
        "--every",
        metavar="N",
        type=integer_from(1),
        help="read one frame in N of a video, an animation or a TIFF stack",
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
        type=integer_from(1),
        help="keep only the N most variable features",
    )
    group.add_argument(
        "--standardize", action="store_true", help="scale every feature to unit variance"
    )
    group.add_argument(
        "--pcs",
        dest="n_pcs",
        metavar="N",
        type=integer_from(1),
        help="keep N principal components",
    )
