"""Tables that are compressed, transposed or in a workbook, and the options for their columns."""

import gzip
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image

import isofactor as iso
from isofactor._input import limits

pytestmark = pytest.mark.filterwarnings("ignore:Took the|Set aside")

CELLS = pd.DataFrame(
    {"Actb": [5.5, 0.25, 1.125, 7], "Sox2": [1.0, 9, 4, 2], "Kr": [-3, 0.001, 8, 6]},
    index=["c1", "c7", "=1+1", "Zoë"],
)


def assert_is_cells(samples):
    np.testing.assert_array_equal(samples.values, CELLS)
    assert (samples.ids, samples.feature_names) == (list(CELLS.index), list(CELLS))


@pytest.mark.parametrize("name", ["t.csv.gz", "t.TSV.bz2", "t.txt.xz", "t.csv.zip", "t.zip"])
def test_a_compressed_table_reads_as_the_plain_one(tmp_path, name):
    CELLS.to_csv(tmp_path / name)
    assert_is_cells(iso.read(str(tmp_path / name)))


def test_compression_is_known_by_content(tmp_path):
    CELLS.to_csv(tmp_path / "unpacked.csv.gz", compression=None)
    CELLS.to_csv(tmp_path / "packed.csv", compression="gzip")
    assert_is_cells(iso.read(tmp_path / "unpacked.csv.gz"))
    assert_is_cells(iso.read(tmp_path / "packed.csv"))


def test_an_archive_must_hold_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("run/a.csv", CELLS.to_csv())
        archive.writestr("__MACOSX/run/._a.csv", "metadata")
    assert_is_cells(iso.read(tmp_path / "t.zip"))
    with zipfile.ZipFile(tmp_path / "t.zip", "a") as archive:
        archive.writestr("run/b.csv", "1,2")
    with pytest.raises(ValueError, match=r"run/a\.csv, run/b\.csv"):
        iso.read(tmp_path / "t.zip")


@pytest.mark.parametrize("name", ["t.csv.gz", "t.csv.bz2", "t.csv.xz", "t.zip", "t.xlsx"])
def test_a_cut_off_file_is_refused(tmp_path, name):
    path = tmp_path / name
    (CELLS.to_excel if name.endswith("xlsx") else CELLS.to_csv)(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match="cut off"):
        iso.read(path)


def test_the_size_limits_are_checked_before_parsing(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MOST_TEXT_BYTES + 1)
    with pytest.raises(ValueError, match="more than 2 GB of text"):
        iso.read(tmp_path / "huge.csv")
    monkeypatch.setattr(limits, "MOST_TEXT_BYTES", 10_000)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 5000))
    with pytest.raises(ValueError, match="limit"):
        iso.read(tmp_path / "t.csv.gz")


def test_named_columns_become_ids_or_go_aside(tmp_path):
    frame = CELLS.assign(tube=[40, 10, 30, 20], day=[1.5, None, 3, 4], tissue=list("aabb"))
    frame.to_csv(tmp_path / "t.csv", index_label="name", sep=";", decimal=",")
    samples = iso.read(tmp_path / "t.csv", id_column="tube", aside=["day", "tissue"])
    np.testing.assert_array_equal(samples.values, CELLS)
    assert samples.ids == ["40", "10", "30", "20"]
    assert list(samples.aside) == ["day", "tissue"]
    np.testing.assert_array_equal(samples.aside["day"], [1.5, np.nan, 3, 4])
    assert samples.aside["tissue"].tolist() == list("aabb")
    assert samples.notices == ['Set aside, as not measurements: column "name".']


def test_text_columns_go_aside_unasked_and_with_a_warning(tmp_path):
    CELLS.assign(tissue=list("aabb")).to_csv(tmp_path / "t.csv")
    with pytest.warns(UserWarning, match='Set aside.*"tissue"'):
        assert list(iso.read(tmp_path / "t.csv").aside) == ["tissue"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"aside": "sox2"}, 'no column "sox2". There are "Sox2", "Actb"'),
        ({"id_column": "tube"}, 'no column "tube"'),
        ({"key": "X"}, "--key does not apply to a table"),
        ({"resize": 8}, "--resize does not apply to a table"),
        ({"resize": 0}, "resize must be"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(tmp_path, options, message):
    CELLS.to_csv(tmp_path / "t.csv")
    with pytest.raises(ValueError, match=message):
        iso.read(tmp_path / "t.csv", **options)


@pytest.mark.parametrize("corner", ["", "gene", False])
def test_a_genes_by_cells_table_is_transposed(tmp_path, corner):
    CELLS.T.to_csv(tmp_path / "t.tsv", sep="\t", index_label=corner)
    assert_is_cells(iso.read(tmp_path / "t.tsv", transpose=True))


def test_numbered_genes_are_names_and_not_a_cell(tmp_path):
    CELLS.T.set_axis([60, 6657, 38012]).to_csv(tmp_path / "t.csv", index_label="Gene")
    samples = iso.read(tmp_path / "t.csv", transpose=True)
    assert (samples.ids, samples.feature_names) == (list(CELLS.index), ["60", "6657", "38012"])


def test_rows_and_columns_of_a_transposed_table_go_aside(tmp_path):
    genes = CELLS.assign(tissue=list("aabb"), day=[1, 2, 3, 5]).T.iloc[[3, 0, 4, 1, 2]]
    genes.assign(Length=["", 1800, "", 950, 2200]).to_csv(tmp_path / "t.csv")
    samples = iso.read(tmp_path / "t.csv", transpose=True, aside=["tissue", "day", "Length"])
    assert_is_cells(samples)
    aside = {name: column.tolist() for name, column in samples.aside.items()}
    assert aside == {"tissue": list("aabb"), "day": [1, 2, 3, 5]}


def test_a_workbook_reads_as_the_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="openpyxl") as writer:
        CELLS.to_excel(writer, sheet_name="cells", startrow=2, startcol=1)
        writer.sheets["cells"]["A1"] = "Run 12"
        writer.book.create_sheet("unused")
    assert_is_cells(iso.read(tmp_path / "t.xlsx"))


def test_a_sheet_of_notes_is_passed_over_with_a_notice(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="openpyxl") as writer:
        writer.book.create_sheet("Read me")["A1"] = "Measured in May 2024"
        CELLS.to_excel(writer, sheet_name="cells")
    with pytest.warns(UserWarning, match='Read the sheet "cells"'):
        assert_is_cells(iso.read(tmp_path / "t.xlsx"))


def test_several_sheets_need_a_key(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="openpyxl") as writer:
        (2 * CELLS).to_excel(writer, sheet_name="day 1")
        CELLS.to_excel(writer, sheet_name="day 2")
    with pytest.raises(ValueError, match='--key: "day 1", "day 2"'):
        iso.read(tmp_path / "t.xlsx")
    assert_is_cells(iso.read(tmp_path / "t.xlsx", key="day 2"))


@pytest.mark.parametrize("cell", [None, "low", "=B2*2"])
def test_a_bad_cell_in_a_workbook_is_named_by_its_row(tmp_path, cell):
    CELLS.to_excel(tmp_path / "t.xlsx", startrow=3, engine="openpyxl")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    book.active["D7"] = cell
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match='line 7, column "Kr"'):
        iso.read(tmp_path / "t.xlsx")


def test_a_missing_extra_says_how_to_install_it(tmp_path, monkeypatch):
    CELLS.to_excel(tmp_path / "t.xlsx")
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ModuleNotFoundError, match=r"needs openpyxl.*isofactor\[formats\]"):
        iso.read(tmp_path / "t.xlsx")


def test_images_of_mixed_sizes_and_depths_are_resized(tmp_path):
    ramp = np.tile(np.arange(0, 240, 6, dtype=np.uint8), (20, 1))
    Image.fromarray(ramp).save(tmp_path / "a.png")
    Image.fromarray(ramp.repeat(2, 0).repeat(2, 1) * np.uint16(257)).save(tmp_path / "b.png")
    Image.fromarray(ramp.repeat(2, 0)).save(tmp_path / "c.png")
    with pytest.warns(UserWarning, match=r"Stretched.*: c\.png\.$"):
        images = iso.read(tmp_path, resize=10).values
    assert images.shape == (3, 5, 10)
    blocks = ramp.reshape(5, 4, 10, 4).mean(axis=(1, 3))
    np.testing.assert_allclose(images / 257, [blocks] * 3, atol=3)


def test_subfolders_of_images_name_their_groups(tmp_path):
    names = ["day2/a.png", "day10/a.png", "day10/b.png"]
    for level, name in enumerate(names):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (2, 2), level).save(tmp_path / name)
    samples = iso.read(tmp_path)
    assert (samples.ids, samples.values[:, 0, 0].tolist()) == (names, [0, 1, 2])
    assert samples.aside["folder"].tolist() == ["day2", "day10", "day10"]


def test_an_array_of_images_is_resized(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((2, 8, 12, 3)) * [0.25, 0.5, 1])
    images = iso.read(tmp_path / "a.npy", resize=(6, 4)).values
    np.testing.assert_allclose(images, np.ones((2, 4, 6, 3)) * [0.25, 0.5, 1], rtol=1e-6)


@pytest.mark.parametrize("channels", [1, 3])
def test_channels_that_come_first_are_not_resized_as_rows(tmp_path, channels):
    images = np.random.default_rng(0).random((2, 8, 12, channels))
    np.save(tmp_path / "last.npy", images)
    np.save(tmp_path / "first.npy", np.moveaxis(images, -1, 1))
    with pytest.warns(UserWarning, match="moved the channels last"):
        resized = iso.read(tmp_path / "first.npy", resize=6).values
    np.testing.assert_array_equal(resized, iso.read(tmp_path / "last.npy", resize=6).values)


def test_many_channels_that_may_come_first_are_noticed(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((2, 6, 12, 12)))
    with pytest.warns(UserWarning, match="as height, width and channels"):
        assert iso.read(tmp_path / "a.npy", resize=6).values.shape == (2, 3, 6, 12)


@pytest.mark.parametrize("every", [0, -1, 1.5, True, "2"])
def test_every_must_count_frames(every):
    with pytest.raises(ValueError, match="every must be a whole number"):
        iso.read("film.mp4", every=every)


def test_every_is_refused_without_frames(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((4, 3)))
    with pytest.raises(ValueError, match="--every does not apply"):
        iso.read(tmp_path / "a.npy", every=2)
