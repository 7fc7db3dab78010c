"""The column of times is kept aside as it was written, whatever the format."""

import anndata
import numpy as np
import pandas as pd
import pytest

from isofactor._input.annotated import read_anndata
from isofactor._input.options import ReadOptions
from isofactor._input.schema import InputSchema
from isofactor._io.formats import read_samples
from isofactor._storage.schema import pack_schema, unpack_schema
from isofactor._util.times import Times

TABLE = pd.DataFrame(np.random.default_rng(0).random((6, 3)).round(3), columns=list("abc"))
SECONDS = [0.5, 3.0, 1.25, 7.0, 8.0, 20.0]
DATES = pd.Timestamp("2024-03-30") + pd.to_timedelta(SECONDS, "h")
WRITERS = {"t.csv": "to_csv", "t.xlsx": "to_excel", "t.parquet": "to_parquet"}


def read(frame, path, **options):
    getattr(frame, WRITERS[path.name])(path, index=frame.index.name is not None)
    samples = read_samples(path, ReadOptions(**options))
    np.testing.assert_array_equal(samples.values, TABLE)
    return samples


@pytest.mark.parametrize("name", WRITERS)
def test_times_are_not_fitted(tmp_path, name):
    samples = read(TABLE.assign(t=SECONDS), tmp_path / name, time="t")
    assert (samples.aside["t"].tolist(), samples.notices) == (SECONDS, [])


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_typed_dates_stay_dates(tmp_path, name):
    samples = read(TABLE.set_axis(DATES.rename("when")), tmp_path / name, time="when")
    assert samples.aside["when"].dtype.kind == "M"
    np.testing.assert_array_equal(samples.aside["when"], DATES)


def test_a_time_zone_is_applied_or_kept(tmp_path):
    local = DATES.tz_localize("UTC").tz_convert("Europe/Berlin")
    frame = TABLE.assign(t=local)
    np.testing.assert_array_equal(read(frame, tmp_path / "t.parquet", time="t").aside["t"], DATES)
    assert read(frame, tmp_path / "t.csv", time="t").aside["t"].tolist() == list(map(str, local))
    cells = anndata.AnnData(TABLE.to_numpy(), frame[["t"]].rename(index=str))
    np.testing.assert_array_equal(read_anndata(cells, ReadOptions(time="t")).aside["t"], DATES)


def test_rows_names_no_column_unless_there_is_one(tmp_path):
    assert read(TABLE, tmp_path / "t.csv", time="rows").aside == {}
    samples = read(TABLE.assign(rows=SECONDS), tmp_path / "t.csv", time="rows")
    assert samples.aside["rows"].tolist() == SECONDS
    assert 'column "rows"' in samples.notices[0]
    with pytest.raises(ValueError, match='no column "t"'):
        read(TABLE, tmp_path / "t.csv", time="t")


def test_a_model_remembers_the_column():
    entries = pack_schema(InputSchema(ReadOptions(aside=[], time="t", na_value=[]), (3,)))
    assert unpack_schema(entries, (3,)).options.time == "t"


@pytest.mark.parametrize(
    ("form", "step"),
    [
        ("%d%m%Y", "D"),
        ("%m%d%Y", "D"),
        ("%d%m%y", "D"),
        ("%m%d%y", "D"),
        ("%d%m%Y%H%M%S", "31h"),
        ("%Y%m%d_%H%M%S", "31h"),
        ("%Y:%m:%d %H:%M:%S", "31h"),
        ("%d%b%Y:%H:%M:%S", "31h"),
        ("%B %d, %Y %I:%M:%S %p", "31h"),
        ("%a, %d %b %Y %H:%M:%S +0100", "31h"),
        ("%b %Y", "MS"),
        ("%m/%Y", "MS"),
    ],
)
def test_dates_in_other_layouts_keep_their_steps(form, step):
    dates = pd.date_range("2023-11-01", periods=100, freq=step)
    times = Times.of(list(dates.strftime(form)), 100)
    np.testing.assert_array_equal(times.offsets, (dates - dates[0]).total_seconds())
    later = Times.of(list(dates[:-4:-1].strftime(form)), 3, like=times)
    np.testing.assert_array_equal(later.values, times.values[:-4:-1])


@pytest.mark.parametrize("cells", [["2023W05", "2023W06"], ["01|02|2023", "01|03|2023"]])
def test_a_layout_that_leaves_a_doubt_asks_for_its_format(cells):
    with pytest.raises(ValueError, match="time_format"):
        Times.of(cells, 2)
