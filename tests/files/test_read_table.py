import numpy as np
import pandas as pd
import pytest

VALUES = [[0.5, -1250.25, 3], [1.125, 2, 40], [-7, 0.001, 6], [2.5, 8, 1]]
IDS = ["Zoë", "b2", "c3", "d4"]
HEADER = "name,x,y,z\n"
ROWS = "Zoë,0.5,-1250.25,3\nb2,1.125,2,40\nc3,-7,1e-3,6\nd4,2.5,8,1\n"
CLEAN = HEADER + ROWS
BARE = "".join(line.split(",", 1)[1] for line in ROWS.splitlines(keepends=True))


def decimal_commas(text, delimiter):
    return text.replace(",", delimiter).replace(".", ",")


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned spaces": CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "semicolons": CLEAN.replace(",", ";"),
    "semicolons, decimal commas": decimal_commas(CLEAN, ";"),
    "tabs, decimal commas": decimal_commas(CLEAN, "\t"),
    "spaces, decimal commas": decimal_commas(CLEAN, " "),
    "thousands commas": CLEAN.replace("-1250.25", '"-1,250.25"'),
    "thousands dots": decimal_commas(CLEAN, ";").replace("1250", "1.250"),
    "typeset minus": CLEAN.replace("-", "\u2212"),
    "Fortran exponent": CLEAN.replace("1e-3", "1D-03"),
    "all quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "UTF-8 mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without mark": CLEAN.encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "title": "Run 12, second try\n\n" + CLEAN,
    "padded title": "Results,,,\nSamples,4,,\n,,,\n" + CLEAN,
    "title with a stray quote": '"5 inch dishes\n' + CLEAN,
    "title over spaces": "Results of the run\n" + CLEAN.replace(",", " "),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "units": HEADER + "-,(mm),(kg),-\n" + ROWS,
    "comments": "# by 2 of us\n" + CLEAN.replace("40\n", "40 # odd\n# day 2, late\n") + "# end",
    "commented header": "# " + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters on rows only": HEADER + ROWS.replace("\n", ",\n"),
    "trailing quoted cells": HEADER + ROWS.replace("\n", ',"",""\n'),
    "trailing quoted cells, spaces": CLEAN.replace("\n", ',""\n').replace(",", " "),
    "empty first column": "," + CLEAN.replace("\n", "\n,"),
    "no header": ROWS,
    "R's short header": "x,y,z\n" + ROWS,
    "R's write.table": '"x" "y" "z"\n' + ROWS.replace(",", " ").replace("Zoë", '"Zoë"'),
    "pandas' index": ",x,y,z\n" + ROWS,
    "numbers as names": "name,400,450,500\n" + ROWS,
    "numbers as names, short": "400,450,500\n" + ROWS,
    "mostly empty notes": "name,x,y,z,notes\n" + ROWS.replace("40", '40,"late,\nsee log"'),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_every_form_reads_as_the_clean_file(read, form):
    samples = read(SAME_AS_CLEAN[form])
    assert samples.values.tolist() == VALUES
    assert samples.ids == IDS


@pytest.mark.parametrize("name", ["t.csv", "t.TSV", "t.txt", "t.dat"])
@pytest.mark.parametrize("header", ["", "x y z\n", "# x y z\n"])
def test_plain_numbers_need_no_notice(read, name, header):
    samples = read(header + BARE.replace(",", " "), name)
    assert (samples.values.tolist(), samples.ids, samples.notices) == (VALUES, list("0123"), [])


def test_a_title_is_not_taken_for_a_short_header(read):
    samples = read("Swiss roll\n" + BARE.replace(",", " "))
    assert samples.values.tolist() == VALUES
    assert "line 1" in samples.notices[0]


@pytest.mark.parametrize("width", [2, 3, 12])
@pytest.mark.parametrize("index", [True, False])
def test_pandas_default_names_are_not_a_sample(read, index, width):
    frame = pd.DataFrame(np.random.default_rng(0).random((300, width))).iloc[::-1]
    samples = read(frame.to_csv(index=index))
    np.testing.assert_array_equal(samples.values, frame)
    assert samples.ids == [str(row) for row in (frame.index if index else range(300))]


def test_wavelengths_are_not_a_sample(read):
    spectra = np.random.default_rng(0).random((20, 15))
    frame = pd.DataFrame(spectra, columns=np.geomspace(400.5, 700, 15))
    np.testing.assert_array_equal(read(frame.to_csv(index=False)).values, spectra)


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("id", ["007", "12", "3", "40"]),
        ("Patient ID", ["11", "5", "8", "2"]),
        ("Unnamed: 0", ["9", "4", "6", "1"]),
        ("frame", ["1", "2", "3", "4"]),
        ("well", ["1_1", "1_2", "2_1", "2_2"]),
        ("tube", ["#1", "#2", "#3", "#4"]),
        (None, ["id_0", "id_1", "id_2", "id_3"]),
    ],
)
def test_an_id_column_is_never_a_feature(read, name, ids):
    rows = [f"{label},{row}" for label, row in zip(ids, BARE.splitlines(), strict=True)]
    samples = read("\n".join([f"{name},x,y,z" if name else "", *rows]))
    assert (samples.values.tolist(), samples.ids) == (VALUES, ids)
    assert "IDs" in samples.notices[0]


def test_text_and_group_columns_are_set_aside_with_a_notice(read):
    frame = pd.DataFrame(VALUES, columns=["x", "y", "z"]).assign(cluster=[2, 2, 0, 1], who=IDS)
    frame.insert(0, "tissue", ["fat", "fat", "gut", "gut"])
    samples = read(frame.to_csv(index=False))
    assert (samples.values.tolist(), samples.ids) == (VALUES, IDS)
    assert '"tissue", "cluster"' in samples.notices[1]


def test_genes_named_like_ids_stay_features(read):
    assert read("hid,BID,Id2\n5,1,7\n3,9,2\n4,0,8\n").values.shape == (3, 3)


def test_a_commented_out_row_is_noticed(read):
    samples = read(CLEAN.replace("b2", "#b2"))
    assert samples.ids == ["Zoë", "c3", "d4"]
    assert "line 3" in samples.notices[0]


@pytest.mark.parametrize("header", ["x,y,z", "id,y,z"])
def test_a_second_row_of_words_is_noticed(read, header):
    assert "Skipped text" in read(f"{header}\nlow,mid,high\n{BARE}").notices[0]


def test_a_decimal_comma_far_down_settles_earlier_cells(read):
    values = read("5\t1,250\n" * 300 + "2\t0,5\n").values
    assert values[[0, -1]].tolist() == [[5, 1.25], [2, 0.5]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("1.125", ""), 'line 3, column "x": the cell is empty'),
        ("# note\n\n" + CLEAN.replace("40", "n/a"), 'line 5, column "z": "n/a"'),
        (CLEAN.replace("b2", '"b\n2"').replace("1e-3", "low"), 'line 5, column "y": "low"'),
        (CLEAN.replace("40", "inf"), 'line 3, column "z"'),
        (CLEAN.replace("40", "4_0"), 'line 3, column "z"'),
        (CLEAN.replace("0.5,-1250.25,3", ",,"), 'line 2, column "x"'),
        (CLEAN.replace(",-1250.25,3", ""), 'line 2, column "y"'),
        (BARE.replace("0.5", ""), "line 1, column 1"),
        (BARE.replace("0.5", "low"), "line 1, column 1"),
        (BARE.replace("0.5,-1250.25,3", "NA,NA,3"), "line 1, column 1"),
        (BARE.replace("-7", "#N/A"), "line 3, column 1"),
        ("x,y\n" + "1.5,2\n" * 300 + "1,two\n", 'line 302, column "y"'),
        ("x,y\n" + "1.5,<LOD\n" * 5 + "1,2\n3,4\n", 'line 2, column "y"'),
        ("x,y\n1.5,3\n2.5,(4)\n0.5,(5)\n", 'line 3, column "y"'),
        (CLEAN.replace("40", "40,9"), "line 3 has 5 cells"),
        (CLEAN + CLEAN, 'line 6, column "x"'),
        (CLEAN + "Total,1,2,3\n", "line 6 .* summary"),
        (decimal_commas(CLEAN, ";").replace("2,5", "2.5"), "line 5.* decimal mark"),
        ("x\ty\n7\t1,250\n9\t300\n", 'line 2: "1,250" could mean 1.25 or 1250'),
        ("x;y\n7;300\n9;1.250\n", 'line 3: "1.250" could mean 1.25 or 1250'),
        ("1,a,b\nc,2,d\ne,f,3\ng,4,h\n", "line 1 .* mostly not numbers"),
        ("", "no rows"),
        (HEADER, "no rows"),
        ("id,name\n5,a\n2,b\n", "no column of measurements"),
        (b"PK\x03\x04\x14\x00\x00\x00" + bytes(range(256)), "binary"),
        (CLEAN.encode("utf-16")[:-1], "cut off"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_fault_is_named_with_its_place(read, content, message):
    with pytest.raises(ValueError, match=rf"table\.csv: .*{message}"):
        read(content)
