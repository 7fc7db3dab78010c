"""Put the sections, the style and the script together, within a budget of bytes."""

import json
from base64 import b64encode
from dataclasses import asdict
from hashlib import sha256
from importlib.resources import files
from math import prod
from string import Template

import numpy as np

from .._explain.factors import Column, Piece
from .._util.subsets import random_subset
from ..plot._images import Images, are_images
from ..plot._names import shorten
from . import aside, features, strips, summary
from .data import ReportData
from .known import known_section
from .markup import Html, counted, join, note, tag
from .over_time import time_section
from .points import pack_points
from .thumbnails import Sheet, thumbnail_sheet

_MOST_BYTES = 9_800_000
_FEATURE_VALUES_IN_ALL = 400_000
_MOST_PIECES, _MOST_PANELS = 6, 20
_SCRIPTS = ("unpack", "dates", "scales", "scatter", "tooltip", "export", "explorer", "main")


def render_report(data: ReportData) -> str:
    """The whole page. As UTF-8 it is under 10 MB, and it makes no request."""
    described, samples, n = data.described, data.described.samples, len(data.ids)
    pieces = described.pieces[: np.clip(_MOST_PANELS // len(described.factors), 1, _MOST_PIECES)]
    order = random_subset(n, n, 0)  # Any first part is a fair sample, and no group hides another.

    sheet: Sheet | None = None
    colours: list[Column] = []
    if are_images(samples.shape[1:]):
        images = Images.scaled(samples, np.flatnonzero(~described.outliers))
        sheet = thumbnail_sheet(images, order)
        panels = strips.strip_panels(images, list(data.ids), pieces)
        channels = prod(images.samples.shape[3:])
        mean = f" Every picture shows the mean of the {channels} channels."
        introduction = strips.INTRODUCTION + mean * (channels not in (1, 3))
    else:
        room = _FEATURE_VALUES_IN_ALL // n
        panels, colours = features.feature_panels(described, pieces, room)
        full = f" There is room to colour the samples by {counted(room, 'feature')}."
        introduction = features.INTRODUCTION + full * (len(colours) == room)
    articles = [_titled(data, *own) for own in zip(pieces, panels, strict=True)]
    columns, aside_section = _aside_section(data, pieces)

    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    parts = {
        "title": join(shorten(data.title)),
        "style": _asset("page.css"),
        "script": script,
        "script_hash": b64encode(sha256(script.encode()).digest()).decode(),
        "verdict": summary.verdict_section(data),
        "factors": join(note(introduction), _by_piece(data, pieces, articles)),
        "known": known_section(data.known),
        "time": time_section(data),
        "aside": aside_section,
        "candidates": summary.candidates_section(data.model),
        "settings": summary.settings_section(data),
        "sheet": json.dumps(sheet and asdict(sheet)),
    }
    spent = len(_fill(**parts, points="", subset="").encode())
    points, shown = pack_points(data, columns, colours, order, _MOST_BYTES - spent)
    subset = _subset(described.n_given, shown, sheet)
    # With no "<" in it, JSON cannot end its script element.
    return _fill(**parts, points=points.replace("<", "\\u003c"), subset=subset)


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _fill(**parts: str) -> str:
    page = Template(_asset("page.html")).substitute(parts)
    # File names that are not valid Unicode would make the page impossible to write.
    return page.encode(errors="replace").decode()


def _titled(data: ReportData, piece: Piece, panels: list[Html]) -> Html:
    each = zip(piece.factors, summary.badges(data.model), panels, strict=True)
    return join(*(tag("article", tag("h3", f.label, " ", badge), own) for f, badge, own in each))


def _by_piece(data: ReportData, pieces: list[Piece], panels: list[Html]) -> Html:
    if (total := len(data.described.pieces)) == 1:
        return panels[0]
    remark = (
        "The pieces were aligned on one set of factors, which is shown within each."
        if data.model._map.is_aligned
        else "Each piece was fitted alone, so its factors are its own."
    )
    if len(pieces) < total:
        remark += f" Of {total:,} pieces, this section covers the {len(pieces)} with most samples."
    titles = (tag("summary", f"Piece {p.number}: {counted(len(p.rows), 'sample')}") for p in pieces)
    folds = (tag("details", *own, open="") for own in zip(titles, panels, strict=True))
    return join(note(remark), *folds)


def _aside_section(data: ReportData, pieces: list[Piece]) -> tuple[list[Column], Html]:
    if not data.aside:
        return [], join()
    kept, panels = aside.compare_columns(data.aside, pieces)
    heading = tag("h2", "The factors against the columns kept aside")
    body = _by_piece(data, pieces, panels)
    return kept, tag("section", heading, note(aside.INTRODUCTION), body, id="aside")


def _subset(n: int, shown: int, sheet: Sheet | None) -> Html:
    remarks = []
    if shown < n:
        remarks.append(f"The plot shows {shown:,} of the {n:,} samples, drawn at random.")
    if sheet is not None and sheet.count < shown:
        remarks.append(
            f"{sheet.count:,} samples, drawn at random, have a thumbnail; "
            "the others show the nearest of those."
        )
    return join(" ".join(remarks))
