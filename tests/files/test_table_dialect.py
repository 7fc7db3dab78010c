"""The options that override a guess about a table, as keywords and as flags."""

import numpy as np
import pandas as pd
import pytest

import isofactor as iso
from isofactor._cli import main

AMBIGUOUS = "x\ty\n7\t1,250\n9\t300\n"
FIT = "-d 2 --method geodesic --view raw"


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "t.csv"


@pytest.mark.parametrize(("decimal", "value"), [(".", 1250), (",", 1.25)])
def test_decimal_settles_an_ambiguous_number(path, decimal, value):
    path.write_text(AMBIGUOUS)
    assert iso.read(path, decimal=decimal).values.tolist() == [[7, value], [9, 300]]


@pytest.mark.parametrize(("encoding", "name"), [("cp1250", "Łódź"), ("shift_jis", "温度")])
def test_encoding_settles_the_names_and_numbers_need_none(path, encoding, name):
    path.write_text(f"{name},y\n7,2.5\n9,300\n", encoding=encoding)
    with pytest.warns(UserWarning, match="give encoding"):
        assert iso.read(path).values.tolist() == [[7, 2.5], [9, 300]]
    assert iso.read(path, encoding=encoding).feature_names == [name, "y"]
    with pytest.raises(ValueError, match="another encoding"):
        iso.read(path, encoding="utf-8")


@pytest.mark.parametrize(("delimiter", "mark"), [(":", ":"), ("tab", "\t"), ("space", "  ")])
def test_delimiter_parts_the_cells(path, delimiter, mark):
    path.write_text("x,y\n7,2.5\n9,300\n".replace(",", mark))
    assert iso.read(path, delimiter=delimiter).values.tolist() == [[7, 2.5], [9, 300]]


@pytest.mark.parametrize(
    ("header", "names", "n_rows"), [(True, ["5", "2"], 3), (2, ["7", "1"], 2), (False, None, 4)]
)
def test_header_says_which_line_names_the_columns(path, header, names, n_rows):
    path.write_text("5,2\n7,1\n3,8\n9,4\n")
    samples = iso.read(path, header=header)
    assert samples.feature_names == names
    assert samples.values.tolist() == [[5, 2], [7, 1], [3, 8], [9, 4]][-n_rows:]


@pytest.mark.parametrize(
    ("option", "value"),
    [("encoding", "klingon"), ("delimiter", "::"), ("decimal", ";"), ("header", 0), ("header", 9)],
)
def test_a_wrong_value_is_refused_by_name(path, option, value):
    path.write_text("x,y\n7,2.5\n9,300\n")
    with pytest.raises(ValueError, match=option):
        iso.read(path, **{option: value})


def test_only_text_has_a_dialect(path):
    np.save("a.npy", np.ones((4, 3)))
    with pytest.raises(ValueError, match=": header does not apply"):
        iso.read("a.npy", header=False)


def test_a_message_names_the_flag_or_the_keyword(path, capsys):
    path.write_text(AMBIGUOUS)
    with pytest.raises(ValueError, match=r'Give decimal="\." or decimal=","'):
        iso.read(path)
    assert main(["fit", "t.csv", "-o", "out"]) != 0
    assert "Give --decimal . or --decimal ,." in capsys.readouterr().err


def test_a_model_remembers_the_dialect(path, capsys):
    table = pd.DataFrame(1 + np.random.default_rng(0).random((150, 2)) @ [[1, 2, 0], [0, 1, 3]])
    table.to_csv(path, sep=":", decimal=",", float_format="%.3f", index=False)
    assert main(f"fit t.csv -o fit --delimiter : --decimal , {FIT}".split()) == 0
    assert "give --header no" in capsys.readouterr().err
    table.round(3).to_csv("plain.csv", index=False, header=False)
    factors = []
    for name in ("t", "plain"):
        assert main(f"transform fit/model.npz {name}.csv -o {name}_out.csv".split()) == 0
        factors.append(pd.read_csv(f"{name}_out.csv").filter(like="factor"))
    assert factors[0].shape == (150, 2)
    np.testing.assert_allclose(*factors)


def test_a_fault_in_the_times_is_named_by_its_line(path, capsys):
    table = pd.DataFrame(np.random.default_rng(0).random((60, 3))).add_prefix("x")
    times = [None if row == 9 else row**2 for row in range(60)]
    path.write_text("Run 12\n\n" + table.assign(t=times).to_csv(index=False))
    assert main(f"fit t.csv -o out --time t {FIT}".split()) != 0
    assert "on line 13" in capsys.readouterr().err


@pytest.mark.parametrize(("last", "options"), [("3,05", {}), ("3,5", {"decimal": ","})])
def test_one_column_keeps_its_decimal_commas(path, last, options):
    path.write_text(f"volts\n6,1\n-2,25\n{last}\n")
    samples = iso.read(path, **options)
    assert samples.feature_names == ["volts"]
    assert samples.values[:, 0].tolist() == [6.1, -2.25, float(last.replace(",", "."))]


def test_doses_above_other_values_are_not_taken_for_a_sample_in_silence(path):
    np.savetxt(path, np.random.default_rng(0).uniform(2, 9, (30, 3)), "%.2f", ",")
    path.write_text("0.1,1,10\n" + path.read_text())
    with pytest.warns(UserWarning, match="line 1 as a sample. If not so, give header=1"):
        iso.read(path)


def test_units_may_follow_a_header_of_numbers(path):
    np.savetxt(path, values := np.random.default_rng(0).uniform(2, 9, (30, 3)), delimiter=",")
    path.write_text("400,500,600\nnm,nm,nm\n" + path.read_text())
    with pytest.warns(UserWarning, match="line"):
        samples = iso.read(path)
    assert samples.feature_names == ["400", "500", "600"]
    np.testing.assert_array_equal(samples.values, values)
