"""Arrays whose attributes give a scale, an offset and codes for gaps."""

import h5py
import numpy as np
import pytest
import zarr

import isofactor as iso
from isofactor._input.options import ReadOptions
from isofactor._io.formats import read_samples

STORED = np.arange(120, dtype=np.int16).reshape(40, 3)


@pytest.fixture(params=["a.h5", "a.zarr"])
def save(request, tmp_path):
    def save(stored, **attributes):
        path = tmp_path / request.param
        if path.suffix == ".h5":
            with h5py.File(path, "w") as file:
                file["X"] = stored
                # netCDF writes a number as an array of one.
                file["X"].attrs.update(
                    {
                        name: value if isinstance(value, str) else [value]
                        for name, value in attributes.items()
                    }
                )
        else:
            array = zarr.open_array(str(path), mode="w", shape=stored.shape, dtype=stored.dtype)
            array[...] = stored
            array.attrs.update(attributes)
        return path

    return save


def test_values_are_unpacked_whole_and_in_blocks(save):
    path = save(STORED, scale_factor=0.5, add_offset=270.0, _FillValue=4, missing_value=119)
    expected = STORED * 0.5 + 270
    expected[1, 1] = expected[39, 2] = np.nan
    with pytest.warns(UserWarning, match=r"multiplied by 0\.5, added 270, took 4 for a gap"):
        np.testing.assert_array_equal(iso.read(path).values, expected)
    blocks = read_samples(path, ReadOptions(in_blocks=True)).values
    assert blocks.dtype == np.float64
    for rows in (range(40), np.array([1, 39])):
        np.testing.assert_array_equal(blocks.source.reader(rows)(None, []), expected[rows])


@pytest.mark.parametrize(
    ("stored", "attributes", "expected"),
    [
        (np.float32([[1, -999.9]]), {"_FillValue": -999.9}, np.float32([[1, np.nan]])),
        (np.float32([[1, 2]]), {"_FillValue": "AAAAAAAAAEA="}, np.float32([[1, np.nan]])),
        (np.int8([[-2, -1]]), {"_Unsigned": "true", "_FillValue": -1}, np.float32([[254, np.nan]])),
        (STORED, {"_FillValue": -1, "scale_factor": 1.0}, STORED),
        (STORED, {"scale_factor": "0.25"}, STORED / 4),
    ],
)
def test_each_attribute_is_followed(save, stored, attributes, expected):
    values = read_samples(save(stored, **attributes)).values
    np.testing.assert_array_equal(values, expected, strict=True)


def test_a_garbled_scale_is_named(save):
    with pytest.raises(ValueError, match="scale_factor must be one number"):
        iso.read(save(STORED, scale_factor=[1, 2]))


@pytest.mark.parametrize(("fill", "n_gaps"), [(4, 1), (0, 0)])
def test_xarray_keeps_its_code_for_gaps_in_zarrs_fill_value(tmp_path, fill, n_gaps):
    path = tmp_path / "a.zarr"
    array = zarr.open_array(str(path), mode="w", shape=STORED.shape, dtype="i2", fill_value=fill)
    array[...] = STORED
    assert not np.isnan(read_samples(path).values).any()
    array.attrs["_ARRAY_DIMENSIONS"] = ["time", "place"]
    assert np.isnan(read_samples(path).values).sum() == n_gaps
