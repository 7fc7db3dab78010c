"""A table is the block of like rows, under a header that may have several rows."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from isofactor._input.options import ReadOptions
from isofactor._io.formats import read_samples

rng = np.random.default_rng
VALUES = rng(0).random((30, 4)).round(3)
BARE = "".join(",".join(map(str, row)) + "\n" for row in VALUES)


@pytest.mark.parametrize("writer", ["to_csv", "to_excel", "to_parquet"])
@pytest.mark.parametrize("lower", [["u", "v"], ["h", "s"], ["1", "2"]], ids=str)
@pytest.mark.parametrize("index", [None, "frame", "file"])
def test_a_header_of_several_rows_is_joined(tmp_path, writer, lower, index):
    columns = pd.MultiIndex.from_product([["tracker"], ["wrist", "elbow"], lower])
    ids = [f"{'img' * (index == 'file')}{row}" for row in range(30)]
    path = tmp_path / f"t.{writer[3:].replace('excel', 'xlsx')}"
    getattr(pd.DataFrame(VALUES, pd.Index(ids, name=index), columns), writer)(path)
    samples = read_samples(path)
    np.testing.assert_array_equal(samples.values, VALUES)
    assert samples.feature_names == [f"{part} {own}" for _, part, own in columns]
    assert samples.ids == ids


def test_a_group_may_be_named_only_over_its_first_column(read):
    samples = read("Gait, day 2,,\nleft,,right,\nx,y,x,y\n(mm),(mm),(mm),(mm)\n" + BARE)
    np.testing.assert_array_equal(samples.values, VALUES)
    assert samples.feature_names == ["left x", "left y", "right x", "right y"]


def test_names_that_repeat_do_not_cost_the_first_row(read):
    assert read("a,b,b\n5,3,5\n1,2,7\n4,4,1\n").values.shape == (3, 3)


@pytest.mark.parametrize(
    ("above", "mark"),
    [
        ("#! FIELDS w x y z\n#! SET min_w -pi\n", " "),
        ("#Version: 1.0\n#Fields: w x y z\n", " "),
        ("# Columns: w, x, y, z\n\n", ","),
        ('VARIABLES = "w" "x" "y" "z"\n', " "),
    ],
)
def test_names_may_stand_behind_a_keyword(read, above, mark):
    samples = read(above + BARE.replace(",", mark))
    np.testing.assert_array_equal(samples.values, VALUES)
    assert samples.feature_names == list("wxyz")


@pytest.mark.parametrize("width", [4, 500])
def test_a_preamble_may_describe_each_column_in_words_and_numbers(read, width):
    table = (
        pd.DataFrame(rng(0).random((30, width)).round(3)).add_prefix("w").add_prefix("p", axis=0)
    )
    facts = ["kit"] * 14 + ["9606", "human", "liver", "1", "frozen", "ok"]
    above = "".join(f"!fact_{k}" + f",{fact}" * width + "\n" for k, fact in enumerate(facts))
    samples = read(f"{above}!begin\n{table.to_csv(index_label='ID_REF')}!end\n")
    np.testing.assert_array_equal(samples.values, table)
    assert (samples.ids, samples.feature_names) == (list(table.index), list(table))


LEGENDS = [
    "\nw: width in mm\nx: depth\n\nSurvey (c) Institute, 2001-2024\n",
    "* preliminary,,,\n",
    "\nExported by,Logger 3,version,2.1\n",
    "End of data\n",
]


@pytest.mark.parametrize("legend", LEGENDS)
@pytest.mark.parametrize("mark", [",", "\t", " "])
@pytest.mark.parametrize("ids", [None, "s{}", "20240101:{:04}"])
def test_a_legend_below_the_rows_is_skipped_with_a_notice(read, legend, mark, ids):
    table = pd.DataFrame(VALUES, columns=list("wxyz")).rename(index=(ids or "{}").format)
    text = table.to_csv(index=bool(ids), index_label="id") + legend
    samples = read(text.replace(",", mark))
    np.testing.assert_array_equal(samples.values, VALUES)
    assert samples.notices[0].startswith("Skipped text below the last row, on line 3")


@pytest.mark.parametrize("last", ["s30,0.5", "s30", "s30,,,,", "\ns30,1,,,", "s30,a,b,c,d"])
def test_a_damaged_last_row_is_no_legend(read, last):
    table = pd.DataFrame(VALUES, columns=list("wxyz")).add_prefix("s", axis=0)
    with pytest.raises(ValueError, match=r"line 3[23]"):
        read(table.to_csv() + last)


def test_a_merged_cell_counts_in_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Growth"], ["flask", "dose", *"wxyz"], *([None, None, *own] for own in VALUES)]:
        book.active.append(row)
    for span, value in {"A3:A17": "red", "A18:A32": "blue", "B3:B32": 2.5}.items():
        book.active[span.split(":")[0]] = value
        book.active.merge_cells(span)
    book.active.merge_cells("A1:F1")
    book.save(tmp_path / "t.xlsx")
    samples = read_samples(tmp_path / "t.xlsx", ReadOptions(aside=["flask", "dose"]))
    np.testing.assert_array_equal(samples.values, VALUES)
    assert samples.aside["flask"].tolist() == ["red"] * 15 + ["blue"] * 15
    assert samples.aside["dose"].tolist() == [2.5] * 30


COUNTS = pd.DataFrame(rng(0).poisson(rng(1).lognormal(3, 1, (300, 1)), (300, 12)))
COUNTS = COUNTS.add_prefix("lib").add_prefix("gene", axis=0)


def test_columns_and_rows_of_another_kind_are_named(read):
    assert len(read(COUNTS.to_csv(), transpose=True).notices) == 1
    start = rng(2).integers(10**5, 10**8, 300)
    sites = pd.DataFrame({"from": start, "to": start + 900, "size": 900}, COUNTS.index)
    notices = read(sites.join(COUNTS).to_csv(), transpose=True).notices
    assert 'another kind: column "from", "to", "size".' in notices[-1]
    tallies = pd.DataFrame(
        [[9000] * 12, [2500] * 12], ["__no_feature", "__ambiguous"], list(COUNTS)
    )
    text = pd.concat([COUNTS, tallies]).to_csv()
    assert 'row "__no_feature", "__ambiguous".' in read(text, transpose=True).notices[-1]
    samples = read(text, transpose=True, aside=list(tallies.index))
    np.testing.assert_array_equal(samples.values, COUNTS.T)


@pytest.mark.parametrize(
    ("header", "start", "names"),
    [
        ("id,nose,,tail\n,x,y,x,y", "s{},", ["nose x", "nose y", "tail x", "tail y"]),
        ("nose,,,tail\nx,y,z,x", "", ["nose x", "y", "z", "tail x"]),
    ],
)
def test_an_upper_row_with_gaps_may_end_early_or_start_at_once(tmp_path, header, start, names):
    values = np.random.default_rng(0).normal(size=(20, 4)).round(3)
    rows = [start.format(k) + ",".join(map(str, row)) for k, row in enumerate(values)]
    (tmp_path / "t.csv").write_text("\n".join([header, *rows]))
    samples = read_samples(tmp_path / "t.csv")
    np.testing.assert_array_equal(samples.values, values)
    assert samples.feature_names == names
