import csv
import errno
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import isofactor as iso
from isofactor._io.factors_csv import write_columns
from isofactor._util.output import check_output, staged_output


def test_factors_are_written_to_the_last_digit(tmp_path):
    cells = {"factor_1": [1 / 3, 1e-20], "factor_2": [-2.0, 0.5]}
    cells |= {"outlier": [False, True], "piece": [1, 0]}
    write_columns(tmp_path / "f", "id", ["a,b", "é"], {k: np.array(x) for k, x in cells.items()})
    assert (tmp_path / "f").read_text("utf-8").splitlines() == [
        "id,factor_1,factor_2,outlier,piece",
        '"a,b",0.3333333333333333,-2.0,False,1',
        "é,1e-20,0.5,True,0",
    ]


def test_ids_cannot_become_formulas(tmp_path):
    formulas, harmless = ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =1"], ["<b>x</b>", "-5", "a\r=1"]
    write_columns(tmp_path / "f", "id", formulas + harmless, {"factor_1": np.zeros(8)})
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


def test_a_full_disk_names_the_file_that_was_being_written(tmp_path):
    def fill_up():
        with staged_output(tmp_path, ["a", "b", "c"], force=True) as scratch:
            (scratch / "a").write_text("whole")
            (scratch / "b").write_text("half")
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space") as error:
        fill_up()
    assert error.value.filename == str(tmp_path / "b")
    assert not list(tmp_path.iterdir())


def test_a_model_beyond_the_limit_on_file_sizes_is_named(tmp_path):
    resource = pytest.importorskip("resource")
    model = iso.ICA().fit(np.random.default_rng(0).random((200, 2)))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)

    def save_as_the_command_does():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
        try:
            with staged_output(tmp_path, ["a", "model.npz"], force=True) as scratch:
                (scratch / "a").touch()
                iso.save(model, scratch / "model.npz")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    with pytest.raises(OSError, match="too large") as error:
        save_as_the_command_does()
    assert error.value.filename == str(tmp_path / "model.npz")


# Children are forked from one interpreter, which spares an import for each.
KILLED = """
import os, signal, sys
from pathlib import Path
from isofactor._util.output import staged_output

for name in sys.argv[2:]:
    if os.fork() == 0:
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        with staged_output(Path(sys.argv[1], name), ["a"], force=True) as scratch:
            (scratch / "a").write_text("half")
            signal.raise_signal(signal.Signals[name])
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has none of these signals")
def test_a_killed_run_is_cleared_at_once_or_by_the_next(tmp_path):
    names = ["SIGTERM", "SIGHUP", "SIGKILL"]
    for name in names:
        (tmp_path / name).mkdir()
    statuses = subprocess.check_output([sys.executable, "-c", KILLED, tmp_path, *names])
    assert [-int(status) for status in statuses.split()] == [signal.Signals[n] for n in names]
    assert [path.parent.name for path in tmp_path.glob("*/*")] == ["SIGKILL"]
    with staged_output(tmp_path / "SIGKILL", ["b"], force=True) as scratch:
        (scratch / "b").touch()
    assert [path.name for path in tmp_path.glob("*/*")] == ["b"]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_runs_that_share_a_folder_leave_each_other_alone(tmp_path):
    with staged_output(tmp_path, ["a"], force=False) as first:
        (first / "a").touch()
        with staged_output(tmp_path, ["b"], force=False) as second:
            (second / "b").touch()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


def test_another_machines_leftovers_go_only_after_a_day(tmp_path):
    for name, hours in [("old", 25), ("new", 23)]:
        (folder := tmp_path / f".isofactor-unfinished-{name}").mkdir()
        (folder / ".lock-on-another-machine").touch()
        for path in (*folder.iterdir(), folder):
            os.utime(path, (time.time() - 3600 * hours,) * 2)
    with staged_output(tmp_path, ["a"], force=False) as scratch:
        (scratch / "a").touch()
    assert sorted(path.name for path in tmp_path.iterdir()) == [".isofactor-unfinished-new", "a"]
