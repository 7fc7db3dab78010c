"""Workers read TIFFs, and resize arrays, as one process does."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

from isofactor._input.options import ReadOptions
from isofactor._io import file_rows
from isofactor._io.formats import read_samples

PLANES = np.random.default_rng(0).integers(-999, 999, (12, 2, 8, 10), np.int16)


def write_stack():
    tifffile.imwrite("stack.tif", PLANES, metadata={"axes": "TCYX"}, compression="lzw")
    return Path("stack.tif"), {"every": 2}


def write_folder():
    for number, image in enumerate(PLANES):
        Path(f"images/{number // 6}").mkdir(parents=True, exist_ok=True)
        stored = image.astype(">i4" if number == 7 else "<i2")
        tifffile.imwrite(f"images/{number // 6}/{number}.tif", stored, metadata={"axes": "CYX"})
    return Path("images"), {}


def write_channels_first():
    np.save("first.npy", PLANES)
    return Path("first.npy"), {}


@pytest.mark.parametrize("write", [write_stack, write_folder, write_channels_first])
def test_blocks_hold_what_one_process_reads(write, client, monkeypatch):
    monkeypatch.setattr(file_rows, "_FEWEST_ROWS", 4)
    path, options = write()
    whole = read_samples(path, ReadOptions(resize=5, **options))
    parted = read_samples(path, ReadOptions(resize=5, in_blocks=True, **options))
    taken = parted.values.take(np.arange(len(whole.ids)))
    assert parted.values.shape == whole.values.shape == (len(whole.ids), 4, 5, 2)
    np.testing.assert_array_equal(taken, whole.values, strict=True)
    assert list(parted.ids) == whole.ids
