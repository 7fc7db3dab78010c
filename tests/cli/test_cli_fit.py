import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse

import isofactor as iso
from isofactor._cli import main
from isofactor._util.errors import DeviceError
from isofactor._util.messages import Setting
from isofactor.datasets import make_shapes_xy, make_swiss_roll
from isofactor.metrics import mcc
from made_counts import make_counts

LTSA = ["-d", "2", "--method", "ltsa", "-k", "12"]
FACTORS = ["factor_1", "factor_2"]
FILES = ["factors.csv", "factors.png", "model.npz", "report.html", "features.csv"]


@pytest.fixture
def roll():
    X, Z = make_swiss_roll(1000)
    np.save("roll.npy", X)
    return X, Z


def written():
    return pd.read_csv("out/factors.csv")


def test_a_table_gives_the_estimators_factors_under_its_own_ids(roll, tmp_path, capsys):
    X, Z = roll
    ids = [f"point {row}" for row in range(len(X), 0, -1)]
    pd.DataFrame(X, ids, ["x", "y", "z"]).to_csv("roll.csv", sep=";", decimal=",")
    assert main(["fit", "roll.csv", "-o", "out", *LTSA, "--seed", "3", "--jobs", "1"]) == 0

    model = iso.Disentangler(2, method="ltsa", n_neighbors=12, random_state=3).fit(X)
    assert list(written()) == ["id", *FACTORS, "outlier", "score"]
    assert written()["id"].tolist() == ids
    np.testing.assert_allclose(written()[FACTORS], model.embedding_, atol=1e-6)
    assert mcc(written()[FACTORS], Z, "spearman") > 0.98
    assert sorted(path.name for path in tmp_path.glob("out/*")) == sorted(FILES)
    out, err = capsys.readouterr()
    assert "(LTSA), 12 neighbours" in out
    assert f"Verdict:  {model.diagnostics_.verdict}" in out
    assert "Took the IDs from column 1" in err


def test_a_folder_of_images_gives_the_squares_position(tmp_path):
    X, Z = make_shapes_xy(600, size=16, blur=1)
    (tmp_path / "images").mkdir()
    for row, image in enumerate(np.uint8(255 * X).reshape(-1, 16, 16)):
        Image.fromarray(image).save(f"images/img{row}.png")
    assert main(["fit", "images", "-o", "out", *LTSA]) == 0
    assert mcc(written()[FACTORS], Z, "spearman") > 0.98


def test_without_flags_everything_is_chosen(roll):
    assert main(["fit", "roll.npy", "-o", "out"]) == 0
    assert list(written()) == ["id", *FACTORS, "outlier", "score"]
    assert mcc(written()[FACTORS], roll[1], "spearman") > 0.98


def test_separate_groups_are_aligned_refused_or_fitted_alone(roll, capsys):
    np.save("two.npy", np.vstack([roll[0], roll[0][:800] + 1000]))
    assert main(["fit", "two.npy", "-o", "aligned", *LTSA]) == 0
    assert "Pieces:   2, aligned" in capsys.readouterr().out
    assert main(["fit", "two.npy", "-o", "out", *LTSA, "--pieces", "raise"]) == 1
    assert "--pieces each" in capsys.readouterr().err
    assert main(["fit", "two.npy", "-o", "out", *LTSA, "--pieces", "each"]) == 0
    assert list(written())[-3:] == ["outlier", "piece", "score"]
    assert written()["piece"].value_counts().tolist() == [1000, 800]


@pytest.mark.parametrize("flags", [[], ["--quiet"]])
def test_a_bad_verdict_is_printed_once_and_is_no_error(flags, capsys):
    noise = np.random.default_rng(0).normal(size=(500, 10))
    np.save("noise.npy", noise)
    with pytest.warns(iso.VerdictWarning) as caught:
        model = iso.Disentangler(2, method="ltsa", n_neighbors=12).fit(noise)
    assert main(["fit", "noise.npy", "-o", "out", *LTSA, *flags]) == 0
    out, err = capsys.readouterr()
    assert (out + err).count(model.diagnostics_.reasons[0][:25]) == 1
    assert str(caught[0].message) not in err
    assert "n_components" not in out + err
    assert bool(out) != bool(flags)


def test_results_are_overwritten_only_with_force(roll, tmp_path, capsys):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/factors.csv").write_text("precious")
    # The input is missing, so this message shows that the output is checked first.
    assert main(["fit", "missing.npy", "-o", "out", *LTSA]) == 1
    assert "--force" in capsys.readouterr().err
    assert (tmp_path / "out/factors.csv").read_text() == "precious"
    assert main(["fit", "roll.npy", "-o", "out", *LTSA, "--force"]) == 0
    assert len(written()) == 1000


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("fit missing.csv -o out", 1, "missing.csv does not exist"),
        ("fit notes.pdf -o out", 1, "a folder of images"),
        ("fit gap.csv -o out", 1, 'line 3, column "y"'),
        ("fit nan.npy -o out -d 2 --method ltsa -k 9", 1, "NaN"),
        ("fit roll.npy -o roll.npy/out", 1, "not a folder"),
        ("fit roll.npy -o out -d 2 --method hlle -k 3", 1, "-k"),
        ("fit roll.npy -o out --log", 1, "0 or more"),
        ("fit roll.npy -o out --pcs 5000", 1, "--pcs must be"),
        ("fit roll.npy -o out --key X", 1, "--key does not apply"),
        ("fit roll.npy -o out --resize big", 2, "64x48"),
        ("fit roll.npy -o out -d 0", 2, "-d"),
        ("fit roll.npy -o out --method umap", 2, "hlle"),
        ("fit roll.npy", 2, "-o"),
        ("", 2, "--help"),
    ],
)
def test_bad_input_gets_one_line(roll, tmp_path, capsys, arguments, status, message):
    (tmp_path / "notes.pdf").touch()
    (tmp_path / "gap.csv").write_text("x,y\n1.5,2\n3,\n5,6\n")
    np.save("nan.npy", np.full((50, 3), np.nan))
    assert main(arguments.split()) == status
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("target", "error", "status", "message"),
    [
        ("isofactor._fit.problem.prepare", KeyboardInterrupt(), 130, "interrupted"),
        ("isofactor._fit.problem.prepare", MemoryError(), 1, "out of memory"),
        (
            "isofactor._fit.problem.prepare",
            DeviceError("stuck;\nraise ", Setting("n_neighbors")),
            1,
            "; raise -k",
        ),
        ("isofactor._cli.fit.render_report", MemoryError(), 1, "out of memory"),
        ("matplotlib.figure.Figure.savefig", OSError(28, "No space left"), 1, "No space left"),
    ],
)
def test_a_failure_midway_gets_one_line_and_leaves_nothing(
    roll, tmp_path, capsys, monkeypatch, target, error, status, message
):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(target, fail)
    assert main(["fit", "roll.npy", "-o", "out", *LTSA, "--quiet"]) == status
    err = capsys.readouterr().err
    assert err.count("\n") == 1
    assert message in err
    assert not (tmp_path / "out").exists()


def test_a_reader_that_leaves_early_does_not_fail_the_run(roll):
    command = [sys.executable, "-m", "isofactor", "fit", "roll.npy", "-o", "out", *LTSA]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Broken" not in process.stderr.read()
    assert process.returncode == 0
    assert len(written()) == 1000


def test_json_is_all_that_stdout_holds_and_raw_counts_get_a_hint(capsys):
    sparse.save_npz("counts.npz", make_counts(300)[0])
    assert main(["fit", "counts.npz", "-o", "out", "--json", *LTSA]) == 0
    out, err = capsys.readouterr()
    record, model = json.loads(out), iso.load("out/model.npz")
    assert record["verdict"] == model.diagnostics_.verdict
    assert list(record["measurements"]) == list(model.diagnostics_.measurements)
    assert (record["n_samples"], record["n_features"], record["n_neighbors"]) == (300, 200, 12)
    assert record["files"] == [f"out/{name}" for name in FILES]
    assert "add --counts" in record["notices"][0]
    assert err.count("add --counts") == 1


def test_names_stay_text_in_the_report_and_in_a_spreadsheet(roll, tmp_path):
    frame = pd.DataFrame(roll[0], columns=["<b>x</b>", "y", "z"]).assign(kind="<b>k</b>")
    frame.set_axis(["=1+1", "<b>id</b>", *range(998)]).to_csv("<b>t.csv")
    assert main(["fit", "<b>t.csv", "-o", "out", *LTSA]) == 0
    assert written()["id"][:2].tolist() == ["'=1+1", "<b>id</b>"]
    report = (tmp_path / "out/report.html").read_text()
    assert "&lt;b&gt;x&lt;/b&gt;" in report
    assert not any(f"<b>{name}" in report for name in ("x<", "k<", "id<", "t.csv"))


def test_a_missing_extra_gets_one_line(tmp_path, capsys, monkeypatch):
    (tmp_path / "cells.h5ad").touch()
    monkeypatch.setitem(sys.modules, "h5py", None)
    assert main(["fit", "cells.h5ad", "-o", "out"]) == 1
    assert capsys.readouterr().err.endswith("pip install 'isofactor[formats]'\n")


@pytest.mark.parametrize(
    ("confidence", "lines"),
    [
        (
            [0.9999, 0.599],
            ["factor_1: confidence 0.99, trusted", "factor_2: confidence 0.59, failed"],
        ),
        (None, ["factor_1: trusted", "factor_2: failed"]),
    ],
)
def test_each_factor_comes_first_and_the_advice_has_flags(roll, capsys, confidence, lines):
    model = iso.Disentangler(2, method="ltsa", n_neighbors=12).fit(roll[0])
    advice = {"n_components": 1, "view": "log"}
    model.diagnostics_ = iso.Diagnostics(
        "doubtful", ["Why."], {}, ("trusted", "failed"), advice, confidence
    )
    iso.save(model, "model.npz")
    assert main(["info", "model.npz"]) == 0
    assert capsys.readouterr().out.splitlines()[:5] == [
        *lines,
        "Verdict:  doubtful",
        "  - Why.",
        "Advice:   Fit again with -d 1 --view log, which did better on a sample.",
    ]
    assert main(["transform", "model.npz", "roll.npy", "-o", "f.csv", "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["factors"], record["advice"]) == (["trusted", "failed"], advice)
    assert record["confidence"] == confidence
    assert record["advice_flags"] == "-d 1 --view log"


def test_a_time_column_gives_the_figure_and_the_report_a_time_axis(roll, tmp_path):
    when = pd.date_range("2024-05-05 12:00", periods=1000, freq="min", tz="America/New_York")
    pd.DataFrame(roll[0], columns=list("xyz")).assign(at=when).to_csv("log.csv", index=False)
    assert main(["fit", "log.csv", "-o", "out", "--time", "at", *LTSA]) == 0
    section = (tmp_path / "out/report.html").read_text().partition('<section id="time">')[2]
    assert section.count(">at (UTC-04:00), from 2024-05-05<") == 2
    assert '<section id="aside">' not in section
    width, height = Image.open("out/factors.png").size
    assert width > 2 * height
