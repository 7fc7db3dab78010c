"""Choose among the arrays in a file, and turn the chosen one into samples."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._blocks import Blocks, after_step
from .._util.libraries import parsing
from .._util.naming import as_text, name_some
from .limits import check_values
from .options import ReadOptions
from .resizing import resize_stack
from .samples import RowNumbers, Samples, row_numbers, within_span


class Stored(NamedTuple):
    """An array that has not been read yet."""

    shape: tuple[int, ...]
    load: Callable[[], Any]
    itemsize: int = 8
    entries: int | None = None
    """How many values a sparse array stores."""
    blocks: Callable[[bool], Blocks] | None = None
    """The array left in its file; transposed, if that is given True."""
    notices: Callable[[], list[str]] = list

    def read(self) -> Any:
        check_values(prod(self.shape) if self.entries is None else self.entries, self.itemsize)
        with parsing("an array of numbers"):
            return self.load()


def read_chosen(arrays: Mapping[str, Stored], options: ReadOptions) -> Samples:
    """The array named by the key, or the only one. Others can give IDs and columns aside."""
    lists = options.named_columns(list(arrays), "array")
    key = choose_key({name: own for name, own in arrays.items() if name not in lists}, options)
    samples = read_stored(arrays[key], options)
    columns = {name: _one_per_sample(name, arrays[name].read(), len(samples.ids)) for name in lists}
    return with_columns(samples, columns, options)


def choose_key(arrays: Mapping[str, Stored], options: ReadOptions) -> str:
    key = None if options.key is None else options.key.strip("/")
    if key and key in arrays:
        return key
    if key is not None and "key" not in options.remembered:
        raise ValueError(f'there is no array "{key}". {list_arrays(arrays)}')
    choices = {name: array for name, array in arrays.items() if prod(array.shape) != 1}
    if len(choices) != 1:
        raise ValueError(list_arrays(choices))
    return next(iter(choices))


def list_arrays(arrays: Mapping[str, Stored]) -> str:
    if not arrays:
        return "the file holds no array of numbers."
    shown = [f'"{name}" ({" x ".join(map(str, own.shape))})' for name, own in arrays.items()]
    return f"Choose an array with --key: {name_some(shown, limit=30)}."


def read_stored(
    array: Stored, options: ReadOptions, rows: Any = None, columns: list[str] | None = None
) -> Samples:
    """The names are those of the array as it is stored."""
    if not 2 <= len(array.shape) <= 4:
        raise ValueError(
            f"the array has shape {array.shape}, but (samples, features) or "
            "(samples, height, width[, channels]) is needed."
        )
    for names, size, what in zip((rows, columns), array.shape, ("rows", "columns"), strict=False):
        if names is not None and len(names) != size:
            raise ValueError(f"the matrix has {size:,} {what}, but {len(names):,} names for them.")
    notices = array.notices()
    if options.in_blocks and array.blocks is None:
        raise ValueError("this matrix cannot be read block by block. Choose another by --key.")
    blocks = array.blocks if options.in_blocks else None
    values: Any = blocks(options.transpose) if blocks else array.read()
    if hasattr(values, "iloc"):
        values, columns = values.to_numpy(), as_text(values.columns)
    if values.dtype.kind not in "biuf":
        raise ValueError(f"the array holds {values.dtype}, but real numbers are needed.")
    if sparse.issparse(values) and values.format in ("csr", "csc"):
        # SciPy's conversions trust the indices, and would crash on those of a damaged file.
        with parsing("a sparse matrix"):
            values.check_format(full_check=True)
    if options.transpose and not options.in_blocks:
        values = values.T if values.ndim == 2 else np.moveaxis(values, -1, 0)
    rows, columns = (columns, rows) if options.transpose else (rows, columns)
    if values.ndim == 2:
        options.refuse("an array of flat rows", "resize")
    elif (resize := options.resize) is not None:
        values = after_step(
            values, lambda X, beside: resize_stack(X, resize, beside.notices), notices
        )
    values = sparse.csr_array(values) if sparse.issparse(values) else values
    ids = rows or (RowNumbers if isinstance(values, Blocks) else row_numbers)(values.shape[0])
    return within_span(Samples(values, ids, notices, columns), options)


def with_columns(
    samples: Samples, columns: Mapping[str, NDArray[Any]], options: ReadOptions
) -> Samples:
    """The samples with these columns aside, except that the ID column gives the IDs."""
    aside = dict(columns)
    ids = as_text(aside.pop(options.id_column)) if options.id_column in aside else samples.ids
    return replace(samples, ids=ids, aside=aside)


def _one_per_sample(name: str, array: Any, n: int) -> NDArray[Any]:
    if sparse.issparse(array) or array.size != n or n not in array.shape:
        raise ValueError(f'"{name}" has shape {array.shape}, not one value for each of {n:,} rows.')
    flat = array.ravel()
    return flat if flat.dtype.kind in "biuf" else np.array(as_text(flat))
