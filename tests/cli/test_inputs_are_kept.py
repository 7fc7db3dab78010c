"""No output replaces an input or the model, whatever the flags."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from scipy.io import mmwrite

import isofactor as iso
from isofactor._cli import main

TABLE = pd.DataFrame(iso.datasets.make_swiss_roll(300)[0], columns=list("xyz"))


def assert_refused(command, kept, capsys):
    before = Path(kept).read_bytes()
    for force in ([], ["--force"]):
        assert main([*command.split(), *force]) == 1
        said = capsys.readouterr().err
        assert "it is an input" in said
        assert "--force" not in said
    assert Path(kept).read_bytes() == before


@pytest.mark.parametrize("alias", [None, os.symlink, os.link])
def test_fit_keeps_its_table(alias, capsys):
    TABLE.to_csv("factors.csv")
    if alias:
        alias("factors.csv", "other.csv")
    assert_refused(f"fit {'other' if alias else 'factors'}.csv -o .", "factors.csv", capsys)


def test_fit_keeps_the_files_of_a_folder(capsys):
    Path("counts").mkdir()
    mmwrite("counts/matrix.mtx", sparse.eye(3, 4))
    Path("counts/features.csv").write_text("a\nb\nc\n")
    Path("counts/barcodes.csv").write_text("w\nx\ny\nz\n")
    for source in ("counts", "counts/matrix.mtx"):
        assert_refused(f"fit {source} -o counts", "counts/features.csv", capsys)
    Path("images/day").mkdir(parents=True)
    Image.new("L", (4, 4)).save("images/day/factors.png")
    assert_refused("fit images -o images/day", "images/day/factors.png", capsys)


def test_transform_and_report_keep_the_input_and_the_model(capsys):
    TABLE.to_csv("t.csv", index=False)
    model = iso.Disentangler(method="geodesic", n_neighbors=8).fit(np.asarray(TABLE))
    Path("fit").mkdir()
    iso.save(model, "fit/model.npz")
    assert_refused("transform fit t.csv -o fit/../t.csv", "t.csv", capsys)
    for name in ("fit", "fit/model.npz"):
        assert_refused(f"transform {name} t.csv -o fit/model.npz", "fit/model.npz", capsys)
    with pytest.raises(ValueError, match="it is an input"):
        iso.report(model, iso.read("t.csv"), "t.csv")
    shutil.copy("t.csv", "copy.csv")
    assert main(["transform", "fit", "t.csv", "-o", "copy.csv", "--force"]) == 0


def test_a_path_through_a_folder_that_is_not_there_yet_is_followed(capsys):
    TABLE.to_csv("factors.csv")
    assert_refused("fit factors.csv -o new/..", "factors.csv", capsys)
