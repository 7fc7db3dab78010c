import hashlib
import json
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from isofactor import gan, metrics
from isofactor._cli import main
from isofactor._reproduce import settings
from isofactor.gan._generator import Generator

STORED = Path(__file__).parent / "stored" / "version-1.npz"
SAMPLE = ["gan", "sample", "generator.pt", "-o", "set.npz", "--jobs", "1", "--size", "8"]
SAMPLE += ["--components", "1", "2", "-n", "100"]
OUT, PARTS = Path("set.npz"), Path("set.npz.unfinished")


@pytest.fixture(autouse=True)
def beside_the_checkpoint(checkpoint, monkeypatch):
    monkeypatch.chdir(checkpoint.parent)


@pytest.fixture
def renders(monkeypatch):
    """The sizes of the parts that were drawn. The third is interrupted."""
    counts, render = [], Generator.render

    def counting(self, w, *others):
        counts.append(len(w))
        if len(counts) == 3:
            raise KeyboardInterrupt
        return render(self, w, *others)

    monkeypatch.setattr(Generator, "render", counting)
    return counts


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_the_file_holds_what_python_gives_and_how_to_make_it_again(checkpoint):
    assert main([*SAMPLE, "--seed", "4"]) == 0
    assert sorted(map(str, Path().iterdir())) == ["generator.pt", "set.npz"]
    space = gan.GANSpace(gan.load_stylegan2(checkpoint))
    X, Z = space.make_manifold([1, 2], 100, size=8, random_state=4)
    np.testing.assert_equal(gan.load_manifold(OUT), (X, Z))
    with np.load(OUT) as arrays:
        assert (arrays["images"] == X).all()
        assert arrays["factors.csv"].startswith(b"id,component_1,component_2\n0,")
        header = json.loads(arrays["header.json"])
    assert header["settings"]["checkpoint"] == hashlib.sha256(checkpoint.read_bytes()).hexdigest()
    np.testing.assert_equal(header["directions"], space.directions[[1, 2]])


def test_fit_reads_the_file_with_no_flags(capsys):
    assert main([*SAMPLE[:-2], "--grid", "20", "--extent", "0.5", "--quiet"]) == 0
    assert capsys.readouterr() == ("", "")
    assert main(["fit", "set.npz", "-o", "results", "--jobs", "1"]) == 0
    found = pd.read_csv("results/factors.csv").filter(like="factor_")
    assert metrics.mcc(found, gan.load_manifold(OUT)[1], "spearman") > 0.98


def test_a_killed_run_leaves_no_data_set_and_resumes_to_the_same_bytes(capsys):
    script = f"""
import os, signal
from isofactor._cli import main
sync, calls = os.fsync, []

def die_writing_the_fourth_file(file):
    calls.append(sync(file))
    if len(calls) == 4:
        os.kill(os.getpid(), signal.SIGKILL)

os.fsync = die_writing_the_fourth_file
main({SAMPLE})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert not OUT.exists()
    for leftover in [PARTS, *PARTS.rglob("*")]:
        assert main(["fit", str(leftover), "-o", "results"]) == 1
    assert main(SAMPLE) == 0
    assert "Resuming after 64 of 100 images" in capsys.readouterr().err
    assert main([*SAMPLE, "-o", "unbroken.npz"]) == 0
    assert OUT.read_bytes() == Path("unbroken.npz").read_bytes()
    assert not PARTS.exists()


def test_only_missing_and_damaged_parts_are_drawn_again(renders):
    assert main(SAMPLE) == 130
    damaged = bytearray((PARTS / "0.part").read_bytes())
    damaged[len(damaged) // 2] ^= 1
    (PARTS / "0.part").write_bytes(damaged)
    assert main(SAMPLE) == 0
    assert renders[3:] == [32, 32, 4]
    assert main([*SAMPLE, "-o", "unbroken.npz"]) == 0
    assert OUT.read_bytes() == Path("unbroken.npz").read_bytes()


@pytest.mark.usefixtures("renders")
def test_other_settings_do_not_resume(saved, tensors, capsys):
    assert main(SAMPLE) == 130
    other = saved({**tensors, "to_rgb1.bias": tensors["to_rgb1.bias"] + 1}, "other.pt")
    before = contents()
    changes = {
        "seed": [*SAMPLE, "--seed", "1"],
        "size": [*SAMPLE, "--size", "4"],
        "extent": [*SAMPLE, "--extent", "1"],
        "components": [*SAMPLE, "--components", "2", "1"],
        "n": [*SAMPLE, "-n", "101"],
        "grid": [*SAMPLE[:-2], "--grid", "10"],
        "checkpoint": [*SAMPLE[:2], str(other), *SAMPLE[3:]],
    }
    for name, command in changes.items():
        assert main(command) == 1
        assert f"settings differ in: {name}." in capsys.readouterr().err
    assert contents() == before
    assert main([*changes["seed"], "--force"]) == 0
    assert main([*changes["seed"], "-o", "unbroken.npz"]) == 0
    assert OUT.read_bytes() == Path("unbroken.npz").read_bytes()


def test_a_finished_file_is_kept_unless_forced(capsys):
    assert main(SAMPLE) == 0
    before = contents()
    assert main(SAMPLE) == 0
    assert "already complete" in capsys.readouterr().out
    assert main([*SAMPLE, "-n", "5"]) == 1
    assert "add --force" in capsys.readouterr().err
    assert contents() == before
    assert main([*SAMPLE, "-n", "5", "--force"]) == 0
    assert len(gan.load_manifold(OUT)[0]) == 5


def test_someone_elses_folder_is_never_removed(capsys):
    PARTS.mkdir()
    (PARTS / "notes.txt").write_text("mine")
    assert main([*SAMPLE, "--force"]) == 1
    assert "holds notes.txt" in capsys.readouterr().err
    assert (PARTS / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ([*SAMPLE, "--components", "8"], 1, "no component 8"),
        ([*SAMPLE[:5], "--preset", "cat1"], 1, "expects stylegan2_cat_256.pt"),
        ([*SAMPLE, "--device", "nowhere"], 1, "must be a torch device"),
        ([*SAMPLE[:2], "absent.pt", *SAMPLE[3:]], 1, "absent.pt: No such file"),
        ([*SAMPLE, "-o", "set"], 2, "ends in .npz"),
        ([*SAMPLE, "--grid", "4"], 2, "not allowed with"),
        ([*SAMPLE, "--extent", "nan"], 2, "a number above 0"),
        (SAMPLE[:5], 2, "--components --preset is required"),
        (["gan", "components", "generator.pt", "--components", "8"], 1, "no component 8"),
        (["gan", "components", "generator.pt", "--starts", "99"], 1, "at most 200 rows"),
        (["reproduce", "--manifolds", "cat1"], 2, "or an .npz file"),
        (["reproduce", "--manifolds", str(STORED)], 1, "holds 4 samples"),
    ],
)
def test_a_bad_command_says_why_and_writes_nothing(capsys, command, status, message):
    assert main(command) == status
    assert message in capsys.readouterr().err
    assert list(Path().iterdir()) == [Path("generator.pt")]


def test_a_sheet_has_a_row_for_each_component_and_start(capsys):
    command = ["gan", "components", "generator.pt", "--jobs", "1"]
    assert main(command) == 0
    assert main([*command, "--components", "0", "3", "--space", "z", "-o", "z.png"]) == 0
    with Image.open("components.png") as eight, Image.open("z.png") as four:
        assert eight.height - four.height == pytest.approx(4 * 128, abs=1)
    assert main(command) == 1
    assert "add --force" in capsys.readouterr().err


def test_reproduce_compares_every_method_on_a_file(monkeypatch, capsys):
    monkeypatch.setitem(settings.SETTINGS, "quick", replace(settings.SETTINGS["quick"], epochs=1))
    assert main([*SAMPLE[:-2], "--grid", "20", "--extent", "0.5"]) == 0
    study = ["reproduce", "-o", "study", "--jobs", "1", "--quiet", "--manifolds"]
    assert main([*study, "set.npz"]) == 0
    results = pd.read_csv("study/results.csv", index_col=["manifold", "method"]).loc["set"]
    assert list(results.index) == list(settings.METHODS.values())
    # Unshuffled, the held-out samples would be a strip beyond the edge of the others.
    assert results.mcc["automatic"] > 0.98
    assert "set: 400 images of 8x8" in Path("study/table.md").read_text(encoding="utf-8")
    assert Path("study/figures/set-embeddings.png").exists()

    assert main([*SAMPLE, "--force"]) == 0
    assert main([*study, "set.npz"]) == 1
    assert 'runs on other data called "set"' in capsys.readouterr().err
    assert main([*study, str(OUT.rename("genes.npz"))]) == 1
    assert 'Another manifold is called "genes"' in capsys.readouterr().err


def test_a_version_1_file_is_still_read():
    X, Z = gan.load_manifold(STORED)
    with np.load(STORED) as arrays:
        np.testing.assert_equal(X, arrays["images"])
    assert X.shape == (4, 2, 2, 3)
    assert Z.tolist() == [[-2, -2], [-2, 2], [2, -2], [2, 2]]


@pytest.mark.parametrize(
    ("member", "old", "new", "message"),
    [
        ("header.json", b'"version": 1', b'"version": 2', "version 2 .* Upgrade"),
        ("header.json", b"isofactor-manifold", b"other", "not a manifold"),
        ("factors.csv", b"3,2.0,2.0\n", b"", "each image's factors"),
        ("factors.csv", b"3,2.0,2.0", b"0,2.0,2.0", "out of order"),
        ("factors.csv", b"3,2.0,2.0", b"3,nan,2.0", "NaN"),
        ("images.npy", b"'<f4'", b"'|O' ", "not a manifold"),
    ],
)
def test_an_altered_file_is_refused(member, old, new, message):
    with ZipFile(STORED) as source, ZipFile(OUT, "w") as altered:
        for name in source.namelist():
            content = source.read(name)
            altered.writestr(name, content.replace(old, new) if name == member else content)
    with pytest.raises(ValueError, match=message):
        gan.load_manifold(OUT)


def test_a_cut_off_or_foreign_file_is_refused():
    OUT.write_bytes(STORED.read_bytes()[:-40])
    np.savez("other.npz", images=np.zeros((4, 2, 2, 3)))
    for path in (OUT, "other.npz"):
        with pytest.raises(ValueError, match="cut off, damaged or not a manifold"):
            gan.load_manifold(path)
