"""Find the lists of barcodes and of features that go with a Matrix Market file."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

import scipy

from .._util.libraries import parsing
from .compression import inner_name
from .table.lines import read_lines

BARCODES = ("barcodes", "barcode", "cells", "cell", "cols")
FEATURES = ("features", "genes", "feature", "gene", "peaks", "rows")
_LIST_SUFFIXES = (".tsv", ".txt", ".csv", ".bed", ".mtx_cols", ".mtx_rows")


class Companion(NamedTuple):
    name: str
    rows: list[list[str]]
    notices: list[str]
    is_guessed: bool = False  # Its name is not Cell Ranger's.


def matrix_files(folder: Path) -> list[Path]:
    """One file for each matrix, even if it is there both packed and unpacked."""
    return list({inner_name(path): path for path in _files(folder)[::-1] if is_mtx(path)}.values())


def is_mtx(path: Path) -> bool:
    return inner_name(path).lower().endswith(".mtx") and not path.is_dir()


def companions(matrix: Path) -> list[Companion | None]:
    """The barcodes and the features."""
    with parsing("a Matrix Market file"):
        sides = list(scipy.io.mminfo(matrix)[:2])
    return [_companion(matrix, words, sides) for words in (BARCODES, FEATURES)]


def _companion(matrix: Path, words: tuple[str, ...], sides: list[int]) -> Companion | None:
    """Of the lists that one of `words` names, that whose name is most like the matrix's.

    One that is more like another matrix is that one's. Of equals, one as long as a side is chosen.
    """
    beside = {inner_name(path).lower(): path for path in _files(matrix.parent)}
    # Cell Ranger's own names come first. GEO puts the sample's name before all three files.
    for start in (re.sub(r"(matrix)?\.mtx$", "", inner_name(matrix).lower()), ""):
        for stem in ("barcodes",) if words == BARCODES else ("features", "genes"):
            if path := beside.get(f"{start}{stem}.tsv"):
                return _read(path)
    own, others = _words(matrix), [_words(path) for path in matrix_files(matrix.parent)]
    likeness = {}
    for name, path in beside.items():
        if not name.endswith(_LIST_SUFFIXES) or _role(path, own) != words:
            continue
        rest = set(_words(path)) - set(words)
        shared = len(rest.intersection(own))
        is_of_another_sample = any(re.fullmatch(r"gsm\d+", word) for word in rest - set(own))
        if not is_of_another_sample and all(len(rest.intersection(o)) <= shared for o in others):
            likeness[path] = shared
    best = max(likeness.values(), default=0)
    nearest = sorted((p for p in likeness if likeness[p] == best), key=lambda p: len(p.name))
    found = [_without_header(_read(path), sides) for path in nearest]
    return max(found, key=lambda companion: len(companion.rows) in sides, default=None)


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file() and path.name[0] != ".")


def _words(path: Path) -> list[str]:
    words = re.findall(r"[A-Z]?[a-z\d]+|[A-Z\d]+(?![a-z])", inner_name(path))
    return [word.lower() for word in words]


def _role(path: Path, matrix: list[str]) -> tuple[str, ...] | None:
    """The last word decides, as in cells_x_genes.barcodes.txt; the matrix's own count least."""
    own = _words(path)
    words = sorted(own, key=lambda word: own.count(word) > matrix.count(word))
    return next((role for w in words[::-1] for role in (BARCODES, FEATURES) if w in role), None)


def _read(path: Path) -> Companion:
    notices: list[str] = []
    try:
        lines = [line.strip() for line in read_lines(path, notices) if line.strip()]
        is_csv = inner_name(path).lower().endswith(".csv")
        rows = [next(csv.reader([line], delimiter="," if is_csv else "\t")) for line in lines]
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path.name}: {error}") from error
    if inner_name(path).lower().endswith(".bed"):
        rows = [["-".join(row[:3])] for row in rows]
    return Companion(path.name, rows, notices)


def _without_header(companion: Companion, sides: list[int]) -> Companion:
    """R and pandas write a header, and a column that counts the rows."""
    name, rows, notices, _ = companion
    is_one_too_long = len(rows) not in sides and len(rows) - 1 in sides
    if is_one_too_long or (_are_numbered(rows[1:]) and not _are_numbered(rows)):
        rows, notices = rows[1:], [*notices, f"Took the first line of {name} for a header."]
    rows = [row[1:] for row in rows] if _are_numbered(rows) else rows
    return Companion(name, rows, notices, is_guessed=True)


def _are_numbered(rows: list[list[str]]) -> bool:
    numbers = [row[0] if len(row) > 1 else "" for row in rows]
    counts = (list(map(str, range(first, first + len(rows)))) for first in (0, 1))
    return bool(rows) and numbers in counts
