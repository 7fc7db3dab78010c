"""Choose the reader for a path."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._input.arrays import read_chosen, read_stored
from .._input.options import TEXT_OPTIONS, ReadOptions
from .._input.samples import Samples
from .._util.checks import check_missing
from .._util.errors import within
from .._util.labels import ROW_ORDER, as_names
from .._util.libraries import naming_the_input
from .._util.naming import name_some
from .._util.stamps import as_dates
from . import compression
from .companions import companions, is_mtx
from .count_folders import count_files
from .films import is_film, read_film
from .frames import is_image_name
from .gaps import with_codes_as_gaps
from .h5ad import is_h5ad, read_h5ad, read_mudata
from .image_folders import find_images
from .images import read_images
from .numpy_files import read_npz
from .pandas_stores import read_pandas, stored_frames
from .parquet import read_parquet
from .stores import datasets, dense_array, is_zarr, open_store
from .table import read_table, read_workbook
from .tenx import cell_ranger_groups, read_cell_ranger, read_mtx
from .video_container import is_video_name

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".tab")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_HDF5_SUFFIXES = (".h5", ".hdf5", ".h5ad", ".h5mu")
_READERS = {".npz": read_npz, ".parquet": read_parquet, ".pq": read_parquet}


def read(
    path: str | os.PathLike[str],
    *,
    key: str | None = None,
    id_column: str | None = None,
    aside: str | Sequence[str] = (),
    transpose: bool = False,
    resize: int | tuple[int, int] | None = None,
    missing: str | None = None,
    na_value: float | str | Sequence[float | str] = (),
    every: int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | int | None = None,
    time_format: str | None = None,
    columns: str | tuple[Any, Any] | None = None,
) -> Samples:
    r"""Read samples from a file or folder, as ``isofactor fit`` does.

    Parameters
    ----------
    path : str or path
        A folder of images, a film, a table, an array, or single-cell data.
    key : the array, sheet, or AnnData layer or representation to read, if there are several.
    id_column : the column that names the samples. By default it is detected.
    aside : columns that describe the samples and are not measurements.
        With "none" among them, those that only look like clocks or serial numbers are fitted.
    transpose : the samples are the file's columns, as in a genes x cells table.
    resize : the images' longer side, or their ``(width, height)``, in pixels.
    missing : "raise", or "fill" to read empty cells and spellings of NA as NaN.
    na_value : numbers or words that also stand for a gap, such as -200. It implies "fill".
    every : of a video, an animation or a TIFF stack, read one frame in this many.
    encoding, delimiter, decimal : those of a table, such as "cp1250", ";" and ",".
        By default they are detected. The delimiter " " is any run of spaces and tabs.
    header : the line of a table's column names, from 1, or whether it has any.
    time_format : a ``strftime`` pattern. Columns so written go aside as dates.
    columns : the first and the last column of measurements, as "400:700" or ``(400, 700)``.

    Returns
    -------
    Samples
        Each of its notices is also issued as a warning. A fault in the file is a ``ValueError``.

    Examples
    --------
    >>> from pathlib import Path
    >>> import isofactor as iso
    >>> _ = Path("cells.csv").write_text("cell,day,g1,g2\na,3,0.5,2.5\nb,7,1.5,4.5\n")
    >>> samples = iso.read("cells.csv", id_column="cell", aside="day")
    >>> samples.ids, samples.feature_names, samples.values.tolist()
    (['a', 'b'], ['g1', 'g2'], [[0.5, 2.5], [1.5, 4.5]])
    """
    codes = [str(code) for code in np.atleast_1d(np.array(na_value, object))]
    names = [aside] if isinstance(aside, str) else list(aside)
    span = ":".join(map(str, columns)) if isinstance(columns, tuple | list) else columns
    fills = check_missing(missing or ("fill" if codes else "raise"))
    given: dict[str, Any] = {"allows_gaps": fills, "na_value": codes, "columns": span}
    given.update(every=every, time_format=time_format)
    given.update(encoding=encoding, delimiter=delimiter, decimal=decimal, header=header)
    options = ReadOptions(key, id_column, names, transpose, resize, **given)
    samples = read_samples(Path(path), options.checked())
    for notice in samples.notices:
        warnings.warn(notice, stacklevel=2)
    return samples


def read_samples(
    path: Path, options: ReadOptions | None = None, *, progress: bool = False
) -> Samples:
    if not path.exists():
        raise ValueError(f"{path} does not exist.")
    with within(source=path), naming_the_input(path):
        options = options or ReadOptions()
        samples = with_codes_as_gaps(_read(path, options, progress), options)
        for name, cells in samples.aside.items():
            if options.time_format and (dates := as_dates(cells, options.time_format)) is not None:
                samples.aside[name] = dates
    if ROW_ORDER in as_names(options.time) and ROW_ORDER in samples.aside:
        samples.notices.append(f'Took the times from the column "{ROW_ORDER}", not from the order.')
    return replace(samples, _source=path.absolute(), _options=options)


def files_of(path: Path) -> Iterator[Path]:
    """Those that reading it would open."""
    with suppress(ValueError):  # Reading will name the fault.
        if is_zarr(path):
            yield from path.rglob("*")
        elif path.is_dir() and holds_images(path):
            yield from (path / name for name in find_images(path, defaultdict(list)))
        else:
            for file in count_files(path) if path.is_dir() else [path]:
                yield file
                lists = companions(file) if is_mtx(file) else ()
                yield from (file.with_name(own.name) for own in lists if own)
                if file.suffix.lower() in _HDF5_SUFFIXES and file.exists():
                    with open_store(file) as root:  # Its links may lead to other files.
                        yield from [Path(own.file.filename) for own in datasets(root).values()]


def holds_images(path: Path) -> bool:
    if path.is_dir():
        return not (is_zarr(path) or count_files(path))
    return is_image_name(path) or is_video_name(path)


def _read(path: Path, options: ReadOptions, progress: bool) -> Samples:
    suffix = path.suffix.lower()
    if suffix in _WORKBOOK_SUFFIXES:
        options.refuse("a workbook", "encoding", "delimiter", "resize")
    elif not _is_table(path):
        options.refuse("anything but a table of text", *TEXT_OPTIONS)
    if is_film(path, options):
        return read_film(path, options, progress)
    options.refuse("anything but a video, an animation or a TIFF stack", "every")
    if holds_images(path):
        return read_images(path, options, progress)
    if is_zarr(path) or (suffix in (".npy", *_HDF5_SUFFIXES) and not path.is_dir()):
        return _read_store(path, options)
    if path.is_dir():
        return _read_counts(path, options)
    if options.in_blocks:
        raise ValueError(
            "--workers and --scheduler read only Zarr stores, folders of images, TIFF stacks, and "
            ".npy, .h5 and .h5ad files. Convert the input, or leave the flag out."
        )
    if is_mtx(path):
        return read_mtx(path, options)
    if _is_table(path):
        return read_table(path, options, progress)
    if suffix in _WORKBOOK_SUFFIXES:
        return read_workbook(path, options, progress)
    if suffix == ".mat":
        from .matlab import read_mat  # SciPy's readers are slow to import.

        return read_mat(path, options)
    if suffix in _READERS:
        return _READERS[suffix](path, options)
    if suffix in compression.SUFFIXES:
        raise ValueError("only tables and .mtx files are read while compressed. Unpack it first.")
    raise ValueError(
        "this is not a kind of file that isofactor reads. Give a folder of images, a video such "
        "as an .mp4, an animation, a TIFF stack, a 10x folder, "
        f"a table ({', '.join(_TABLE_SUFFIXES)}, also as {', '.join(compression.SUFFIXES)}), "
        "a Zarr store, or an .xlsx, .parquet, .npy, .npz, .mat, .mtx, .h5, .h5ad or .h5mu file."
    )


def _is_table(path: Path) -> bool:
    inner_suffix = Path(compression.inner_name(path)).suffix.lower()
    is_packed = path.suffix.lower() in compression.SUFFIXES
    return inner_suffix in _TABLE_SUFFIXES or (is_packed and not inner_suffix)


def _read_counts(folder: Path, options: ReadOptions) -> Samples:
    first, *others = files = count_files(folder)
    if first.parent != folder:
        inner = name_some(sorted({str(file.parent) for file in files}))
        raise ValueError(f"the counts are in a subfolder. Give that: {inner}.")
    if others:
        names = name_some(sorted(file.name for file in files))
        raise ValueError(f"the folder holds several matrices. Give one of them: {names}.")
    samples = _read(first, options, progress=False)
    if not is_mtx(first):
        samples.notices.insert(0, f"Read {first.name}, and nothing else in the folder.")
    return samples


def _read_store(path: Path, options: ReadOptions) -> Samples:
    with open_store(path) as root:
        if hasattr(root, "dtype"):
            options.refuse("a file of one array", "key", "id_column", "aside")
            return read_stored(dense_array(path, "", root), options)
        if is_h5ad(root) or path.suffix.lower() == ".h5ad":
            return (read_mudata if "mod" in root else read_h5ad)(path, root, options)
        if path.is_file() and cell_ranger_groups(root):
            return read_cell_ranger(path, root, options)
        found = datasets(root, [options.key, options.id_column, *options.described])
        arrays = {name: dense_array(path, name, array) for name, array in found.items()}
        frames = stored_frames(root, arrays) if path.is_file() else {}
        if not frames or (options.key or "").strip("/") in arrays:
            return read_chosen(arrays, options)
    return read_pandas(path, frames, options)
