import csv

import numpy as np
import pytest

from isofactor._io import write_factors
from isofactor._util.output import check_output, staged_output


def test_factors_are_written_to_the_last_digit(tmp_path):
    factors = np.array([[1 / 3, -2.0], [1e-20, 0.5]])
    write_factors(tmp_path / "f", ["a,b", "é"], factors, np.array([False, True]), np.array([1, 0]))
    assert (tmp_path / "f").read_text("utf-8").splitlines() == [
        "id,factor_1,factor_2,outlier,piece",
        '"a,b",0.3333333333333333,-2.0,False,1',
        "é,1e-20,0.5,True,0",
    ]


def test_ids_cannot_become_formulas(tmp_path):
    formulas, harmless = ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =1"], ["<b>x</b>", "-5", "a\r=1"]
    write_factors(tmp_path / "f", formulas + harmless, np.zeros((8, 1)), np.zeros(8, bool))
    with (tmp_path / "f").open(newline="") as file:
        ids = [row["id"] for row in csv.DictReader(file)]
    assert ids == [f"'{formula}" for formula in formulas] + ["<b>x</b>", "-5", "a\n=1"]


def test_checking_leaves_no_trace(tmp_path):
    check_output(tmp_path / "new" / "out", ["a"], force=False)
    assert not list(tmp_path.iterdir())


def test_force_replaces_only_the_named_files(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("old")
    with staged_output(tmp_path, ["a"], force=True) as scratch:
        (scratch / "a").write_text("new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "new", "b": "old"}


@pytest.mark.parametrize("folder", [".", "new/out"])
def test_a_run_that_fails_halfway_changes_nothing(tmp_path, folder):
    def fail_halfway():
        with staged_output(tmp_path / folder, ["a"], force=True) as scratch:
            (scratch / "a").write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def test_results_that_appear_during_the_work_are_kept(tmp_path):
    def overtaken():
        with staged_output(tmp_path, ["a"], force=False) as scratch:
            (scratch / "a").write_text("ours")
            (tmp_path / "a").write_text("theirs")

    with pytest.raises(ValueError, match="--force"):
        overtaken()
    assert (tmp_path / "a").read_text() == "theirs"


def test_a_file_or_folder_in_the_way_is_refused_even_with_force(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "a").mkdir()
    with pytest.raises(ValueError, match="is not a folder"):
        check_output(tmp_path / "file" / "out", ["a"], force=True)
    with pytest.raises(ValueError, match="a folder has that name"):
        check_output(tmp_path, ["a"], force=True)
