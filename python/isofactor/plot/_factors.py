"""The figure that ``isofactor fit`` writes: the factors against each other, and against time."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from numpy.typing import NDArray
from PIL import Image

from ._images import are_images, visible
from ._over_time import draw_over_time
from ._traces import TimeAxis

_MAX_FACTORS = 5
_MAX_POINTS = 50_000
_TIME_INCHES = 9.0
_THUMBNAILS_ACROSS, _THUMBNAIL_POINTS = 5, 46
# Matplotlib's cycle without the red, which marks outliers.
_PIECE_COLOURS = np.array(["C0", "C1", "C2", "C4", "C5", "C6", "C7", "C8", "C9"])


def plot_factors(
    factors: NDArray[np.floating],
    *,
    outliers: NDArray[np.bool_],
    periodic: NDArray[np.bool_],
    pieces: NDArray[np.integer],
    samples: NDArray[Any],
    title: str,
    verdicts: Sequence[str] = (),
    time_axis: TimeAxis | None = None,
) -> Figure:
    """One panel per pair of factors, and one for each against time.

    Without time, a single factor is drawn against the row number.
    """
    n, d = factors.shape
    points = factors[:, :_MAX_FACTORS]
    labels = [_label(j, periodic[j], verdicts[j : j + 1]) for j in range(points.shape[1])]
    if d > _MAX_FACTORS:
        title += f"\nthe first {_MAX_FACTORS} of {d} factors"
    has_pairs = d > 1 or time_axis is None
    if n > _MAX_POINTS and has_pairs:
        title += f"\n{_MAX_POINTS:,} samples drawn at random" + " for the dots" * bool(time_axis)

    side = max(7.0, 2.6 * (len(labels) - 1))
    widths = [side] * has_pairs + [_TIME_INCHES] * (time_axis is not None)
    size = (sum(widths), side if has_pairs else 0.7 * side)
    figure = Figure(figsize=size, dpi=130, layout="constrained", facecolor="white")
    figure.suptitle(title)
    parts = figure.subfigures(1, len(widths), squeeze=False, width_ratios=widths)[0]
    if has_pairs:
        _draw_pairs(parts[0], points, labels, outliers, pieces, samples)
    if time_axis is not None:
        draw_over_time(parts[-1], time_axis, points, labels, periodic, ~outliers)
    if time_axis is not None and len(figure.axes) == 1 and are_images(samples.shape[1:]):
        places = np.column_stack([time_axis.time.values, points])
        _add_thumbnails(figure.axes[0], places, samples, np.flatnonzero(~outliers))
    return figure


def _label(index: int, is_angle: Any, verdict: Sequence[str]) -> str:
    remarks = ["radians"] * bool(is_angle) + [own for own in verdict if own != "trusted"]
    return f"factor_{index + 1}" + f" ({', '.join(remarks)})" * bool(remarks)


def _draw_pairs(
    figure: SubFigure,
    points: NDArray[np.floating],
    labels: list[str],
    outliers: NDArray[np.bool_],
    pieces: NDArray[np.integer],
    samples: NDArray[Any],
) -> None:
    n = len(points)
    if len(labels) == 1:
        points, labels = np.column_stack([points, np.arange(n)]), [*labels, "row of the input"]
    shown = np.random.default_rng(0).permutation(n) < _MAX_POINTS
    side = len(labels) - 1
    grid = figure.add_gridspec(side, side)
    for x, y in combinations(range(len(labels)), 2):
        axes = figure.add_subplot(grid[y - 1, x], xlabel=labels[x], ylabel=labels[y])
        _scatter(axes, points[shown][:, [x, y]], outliers[shown], pieces[shown])
        axes.label_outer()
    if len(figure.axes[0].collections) > 1:
        handles, names = figure.axes[0].get_legend_handles_labels()
        figure.legend(handles, names, loc="outside lower center", ncols=5, frameon=False)
    if side == 1 and are_images(samples.shape[1:]):
        _add_thumbnails(figure.axes[0], points, samples, np.flatnonzero(~outliers))


def _scatter(
    axes: Axes, points: NDArray[np.floating], outliers: NDArray[np.bool_], pieces: NDArray[Any]
) -> None:
    size = float(np.clip(12_000 / len(points), 1, 20))
    labels = np.unique(pieces[~outliers])
    for rank, (piece, colour) in enumerate(
        zip(labels, np.resize(_PIECE_COLOURS, len(labels)), strict=True)
    ):
        x, y = points[(pieces == piece) & ~outliers].T
        # Past the last distinct colour a legend would tell nothing apart.
        is_listed = len(labels) > 1 and rank < len(_PIECE_COLOURS)
        label = f"piece {piece}" if is_listed else None
        axes.scatter(x, y, s=size, color=colour, alpha=0.7, linewidths=0, label=label)
    if outliers.any():
        x, y = points[outliers].T
        axes.scatter(x, y, s=24, color="C3", marker="x", linewidths=1, label="outlier")
    axes.margins(0.07)
    axes.spines[["top", "right"]].set_visible(False)


def _add_thumbnails(
    axes: Axes, points: NDArray[np.floating], images: NDArray[Any], rows: NDArray[np.integer]
) -> None:
    """Show the images nearest to the nodes of a grid, so that the eye can name each factor."""
    spread = np.ptp(points[rows], axis=0)
    on_grid = (points[rows] - points[rows].min(axis=0)) / np.where(spread > 0, spread, 1)
    on_grid *= _THUMBNAILS_ACROSS - 1
    nodes = on_grid.round()
    chosen: list[int] = []
    for index in np.argsort(np.abs(on_grid - nodes).max(axis=1))[:5000]:
        if all(np.abs(on_grid[index] - on_grid[other]).max() > 0.7 for other in chosen):
            chosen.append(index)

    # One scale for all, or a factor that is brightness would not show.
    shown = {row: visible(images[row]) for row in rows[chosen]}
    lowest, span = np.min(list(shown.values())), np.ptp(list(shown.values())) or 1.0
    for row, image in shown.items():
        pixels = (image - lowest) * (255 / span)
        thumbnail = Image.fromarray(pixels.round().astype(np.uint8)).convert("RGB")
        thumbnail.thumbnail((128, 128))
        box = OffsetImage(np.asarray(thumbnail), zoom=_THUMBNAIL_POINTS / max(thumbnail.size))
        axes.add_artist(AnnotationBbox(box, tuple(points[row]), frameon=False))
