"""Films and TIFFs through `isofactor fit` and `isofactor transform`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from made_films import moving_spot, write_film
from PIL import Image

from isofactor._cli import main
from made_recordings import phase_agreement

FRAMES = moving_spot(120)
QUICK = "-d 1 --method geodesic -k 8 --view raw --jobs 1 --quiet"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fitted(arguments):
    assert main(f"fit {arguments} {QUICK} -o out".split()) == 0
    return pd.read_csv("out/factors.csv")


def transformed(arguments):
    assert main(f"transform out {arguments} -o new.csv --force --json".split()) == 0
    return pd.read_csv("new.csv")


def test_a_model_of_a_film_remembers_how_it_was_read(capsys):
    write_film(Path("a.mp4"), FRAMES)
    table = fitted("a.mp4 --every 2 --resize 24")
    assert table["id"].tolist() == list(range(0, 120, 2))
    assert abs(table["factor_1"].corr(table["id"], "spearman")) > 0.99
    pd.testing.assert_frame_equal(transformed("a.mp4"), table, atol=1e-3)
    assert "one frame in 2" in json.loads(capsys.readouterr().out)["notices"][0]
    assert len(transformed("a.mp4 --every 1")) == 120

    Path("stills").mkdir()
    for number in (20, 60, 100):
        Image.fromarray(FRAMES[number]).save(f"stills/{number}.png")
    stills = transformed("stills")["factor_1"]
    np.testing.assert_allclose(stills, table["factor_1"][[10, 30, 50]], atol=0.05)


def test_a_model_of_signed_two_channel_tiffs_takes_them_in_any_form(capsys):
    planes = np.moveaxis(FRAMES[::2, ::2, ::2, :2], -1, 1).astype(np.int32) - 100
    tifffile.imwrite("stack.tif", planes, metadata={"axes": "TCYX"})
    table = fitted("stack.tif")
    Path("images").mkdir()
    for number, image in enumerate(planes):
        tifffile.imwrite(f"images/{number}.tif", np.int16(image), metadata={"axes": "CYX"})
    np.testing.assert_allclose(transformed("images")["factor_1"], table["factor_1"], atol=1e-3)

    tifffile.imwrite("grey.tif", planes[:, 0])
    assert main(["transform", "out", "grey.tif", "-o", "grey.csv"]) == 1
    assert "1 channel(s), but the model's has 2" in capsys.readouterr().err


def test_lags_give_a_films_phase_by_its_own_times(tmp_path):
    ticks = np.flatnonzero(np.random.default_rng(0).random(700) < 0.8)
    phase = ticks * 0.2137
    frames = moving_spot(101)[np.round(50 + 50 * np.sin(phase)).astype(int)]
    film = write_film(tmp_path / "a.mp4", frames[:400], ticks=ticks[:400].tolist())
    later = write_film(tmp_path / "b.mp4", frames[400:], ticks=(ticks[400:] - ticks[400]).tolist())
    assert main(["fit", str(film), "--lags", "auto", "-d", "1", "-o", str(tmp_path / "out")]) == 0
    assert (
        main(["transform", str(tmp_path / "out"), str(later), "-o", str(tmp_path / "b.csv")]) == 0
    )
    found = pd.concat(pd.read_csv(tmp_path / name) for name in ("out/factors.csv", "b.csv"))
    assert phase_agreement(found["factor_1"], phase) > 0.97
