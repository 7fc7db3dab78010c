import subprocess
import sys
from importlib.metadata import version

import pytest

from isofactor._blocks import SAMPLE_SIZE
from isofactor._cli import console, main
from isofactor._fit.options import PIECES
from isofactor._graph.methods import METHODS
from isofactor._util.flags import with_flags
from isofactor._util.messages import Message, Setting
from isofactor._views.catalogue import NAMED
from isofactor._views.preprocessing import COUNT_PCS


def test_the_demo_shows_the_contrast_and_replaces_its_figure(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    figure = tmp_path / "isofactor-demo" / "contrast.png"
    figure.parent.mkdir()
    figure.write_text("from an earlier run")
    assert main(["demo"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if "shapes-" in line]
    scores = {name: (float(hlle), float(lem)) for name, hlle, lem in rows}
    assert min(scores["shapes-xy"]) >= 0.98
    assert scores["shapes-xc"][0] >= 0.98
    assert scores["shapes-xc"][1] < 0.7
    assert figure.read_bytes().startswith(b"\x89PNG")
    assert figure.stat().st_size < 300_000


def test_version_is_the_installed_one(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"isofactor {version('isofactor')}\n"


def test_the_help_names_every_choice_that_the_library_has(capsys):
    assert main(["fit", "--help"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert f"{{auto,{','.join(METHODS)}}}" in text
    assert f"{{{','.join(PIECES)}}}" in text
    assert f"(default: {SAMPLE_SIZE})" in text
    assert f"keep {COUNT_PCS} principal" in text
    assert [name for name in NAMED if f" {name}," not in text] == []


@pytest.mark.parametrize(
    ("parts", "python", "shell"),
    [
        (["Try ", Setting("n_components", 3), "."], "Try n_components=3.", "Try -d 3."),
        (["Use ", Setting("pieces", "each")], 'Use pieces="each"', "Use --pieces each"),
        ([Setting("n_neighbors"), " must be 6"], "n_neighbors must be 6", "-k must be 6"),
        (["See ", Setting("outliers_")], "See outliers_", "See the outlier column"),
        (['Column "n_jobs" is empty.'], *['Column "n_jobs" is empty.'] * 2),
    ],
)
def test_python_arguments_become_flags_and_the_users_words_do_not(parts, python, shell):
    assert (Message(*parts), with_flags(Message(*parts))) == (python, shell)


def test_a_note_is_one_line_without_control_codes(capsys):
    console.note("a\nb\x1b[2J")
    assert capsys.readouterr().err == "isofactor: a b\\x1b[2J\n"


def test_importing_the_package_loads_no_optional_reader():
    code = "import isofactor, sys; print(*{'anndata', 'h5py', 'openpyxl'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
