"""What changes along each factor: the features that follow it most, or a strip of images."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import sparse
from scipy.stats import rankdata

from .._explain.factors import Column, Piece, feature_name
from .._explain.rows import Described
from .._explain.variance import Profile, profiles
from .._util.types import Floats
from ._charts import Chart, Mark, Scale, against
from ._images import Images, Pixels, are_images, mosaic, resized, visible
from ._names import LONGEST_NAME, shorten
from ._panels import draw_chart, name_axis

FRAMES, MOST_LEADERS = 7, 24
NO_LEADER = "No single feature follows this factor clearly."
_FEWEST_WAVELENGTHS = 7


def name_of(names: Sequence[Any] | None, index: int, limit: int = LONGEST_NAME) -> str:
    return feature_name(index) if names is None else shorten(names[index], limit)


def wavelengths(names: Sequence[Any] | None) -> Floats | None:
    """The columns' names, if they are numbers in order, and do not just count from 0."""
    places = pd.to_numeric([] if names is None else list(map(str, names)), errors="coerce") * 1.0
    is_ordered = abs(np.sign(np.diff(places)).sum()) == len(places) - 1 >= _FEWEST_WAVELENGTHS - 1
    return places if is_ordered and (places != np.arange(len(places))).any() else None


@dataclass(frozen=True)
class Followers:
    """The features of a table, against one factor of one piece."""

    factor: Column
    piece: Piece
    profile: Profile

    @classmethod
    def of(cls, described: Described, piece: Piece) -> list["Followers"]:
        bins = [factor.bins for factor in piece.factors]
        found = profiles(described.samples, piece.rows, bins, piece.classes)
        return [cls(own, piece, profile) for own, profile in zip(piece.factors, found, strict=True)]

    @property
    def leaders(self) -> list[int]:
        """Those that follow it better than noise could, best first."""
        shares = self.profile.shares
        clear = np.flatnonzero(shares > self.profile.luck)
        return clear[np.argsort(-shares[clear], kind="stable")[:MOST_LEADERS]].tolist()

    def charts(
        self, names: Sequence[Any] | None, columns: dict[int, Column], n: int
    ) -> list[Chart]:
        """Of the leaders; for spectra, first one of the share at each wavelength."""
        charts, shares = [], self.profile.shares
        if self.leaders and (places := wavelengths(names)) is not None:
            up = Scale(Column("Share by column, %", shares), -3, 103)
            across = Scale.over(Column("column", places))
            charts.append(Chart(across, up, [Mark("mean", places, 100 * shares)]))
        for j in self.leaders[: n - len(charts)]:
            column = columns[j].take(self.piece.rows)
            share = f"{shares[j]:.0%}" if shares[j] >= 0.01 else "<1%"
            charts.append(against(self.factor, column, share, self.piece.classes))
        return charts


def leading_columns(described: Described, found: list[Followers], n: int) -> dict[int, Column]:
    """Each factor's best, then second best, and so on. One visit, since it reads a whole CSR."""
    samples, leaders = described.samples, [own.leaders for own in found]
    indices = [*dict.fromkeys(best[k] for k in range(n) for best in leaders if k < len(best))]
    if sparse.issparse(samples):
        block = samples[:, indices].toarray()
    else:
        block = samples[(slice(None), *np.unravel_index(np.array(indices, int), samples.shape[1:]))]
    each = zip(indices, block.T.astype(np.float64), strict=True)
    return {j: Column(name_of(described.names, j), values) for j, values in each}


class Frame(NamedTuple):
    """A stretch of a factor: a real sample, and the mean image less the mean of all."""

    row: int
    place: str
    picture: Pixels
    change: Pixels


def strips(images: Images, piece: Piece, size: tuple[int, int]) -> list[list[Frame]]:
    """For each factor. Each sample is the most central in its stretch and in the other factors."""
    bins, found = [factor.cut(FRAMES) for factor in piece.factors], []
    ranks = np.column_stack([rankdata(factor.values) for factor in piece.factors]) / len(piece.rows)
    off_centre = (ranks - 0.5) ** 2
    for j, profile in enumerate(profiles(images.samples, piece.rows, bins, piece.classes)):
        factor, groups, frames = piece.factors[j], bins[j], []
        centres = np.bincount(groups, ranks[:, j]) / np.bincount(groups)
        cost = off_centre.sum(axis=1) - off_centre[:, j] + (ranks[:, j] - centres[groups]) ** 2
        changes = [visible(own.reshape(images.samples.shape[1:])) for own in profile.deviations]
        largest = np.quantile(np.abs(changes), 0.999) or np.abs(changes).max() or 1.0
        for group, change in enumerate(changes):
            at = np.where(groups == group, cost, np.inf).argmin()
            row, place = piece.rows[at], f"{factor.values[at]:.{0 if factor.levels else 2}f}"
            difference = resized(0.5 + change / (2 * largest), size)
            frames.append(Frame(row, place, images.picture(row, size), difference))
        found.append(frames)
    return found


def draw_features(figure: Figure, described: Described, piece: Piece, n: int) -> Figure:
    """A row for each factor."""
    d = len(piece.factors)
    if are_images(described.samples.shape[1:]):
        images = Images.scaled(described.samples, piece.rows)
        width, height = size = images.size(128)
        for j, frames in enumerate(strips(images, piece, size)):
            axes, factor = figure.add_subplot(d, 1, j + 1), replace(piece.factors[j], levels=())
            cells = np.array([(own.picture, own.change) for own in frames]).swapaxes(0, 1) / 255
            axes.imshow(mosaic(cells), extent=(0, len(frames), 2, 0), aspect=height / width)
            axes.set_xlabel(name_axis(axes.xaxis, Scale.over(factor)))
            axes.set_xticks(np.arange(len(frames)) + 0.5, [own.place for own in frames])
            axes.set_yticks([0.5, 1.5], ["sample", "mean\nchange"])
            axes.set(xlim=(0, len(frames)), frame_on=False)
        figure.set_size_inches(7, d * (0.6 + 1.75 * min(height / width, 2)))
        return figure
    found = Followers.of(described, piece)
    columns = leading_columns(described, found, n)
    rows = [own.charts(described.names, columns, n) for own in found]
    across = max(1, *map(len, rows))
    for j, charts in enumerate(rows):
        for at, chart in enumerate(charts, j * across + 1):
            remark = f"{chart.remark} explained" if chart.remark else found[j].factor.name
            draw_chart(figure.add_subplot(d, across, at), chart._replace(remark=remark))
        if not charts:
            axes = figure.add_subplot(d, 1, j + 1, frame_on=False, xticks=[], yticks=[])
            axes.text(0.5, 0.5, f"{found[j].factor.name}\n{NO_LEADER}", ha="center")
    figure.set_size_inches(max(2.7 * across, 4), 2.3 * d)
    return figure
