"""A report quotes text only if it is the ID, a category, or asked for."""

import anndata
import pandas as pd
import pytest

import isofactor as iso
from isofactor._cli import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
N = 300
VALUES = pd.DataFrame(iso.datasets.make_swiss_roll(N)[0], columns=list("xyz"))
TEXT = pd.DataFrame(
    {
        "phone": [f"tel. 555 {row}" for row in range(N)],
        "doctor": [f"Dr. No{row // 2}" for row in range(N)],
        "remark": ["routine"] * (N - 3) + ["ask Ms. Ito", "ask Ms. Ito", "ask Mr. Roe"],
        "ward": ["north wing", "south wing"] * (N // 2),
    }
)
QUOTES = {"tel. 555", "Dr. No", "ask M", "routine", "north wing"}
CATEGORIES = {"routine", "north wing"}


def quoted(path):
    return {quote for quote in QUOTES if quote in path.read_text("utf-8")}


def test_the_command_shows_only_categories_unless_asked(tmp_path):
    pd.concat([VALUES, TEXT], axis=1).to_csv(tmp_path / "t.csv", index_label="id")
    fit = ["fit", str(tmp_path / "t.csv"), "-d", "2", "--method", "geodesic", "-k", "8", "-o"]
    assert main([*fit, str(tmp_path / "a")]) == 0
    assert quoted(tmp_path / "a" / "report.html") == CATEGORIES
    assert main([*fit, str(tmp_path / "b"), "--aside", "doctor"]) == 0
    assert quoted(tmp_path / "b" / "report.html") == {"Dr. No"}


def test_an_anndata_gives_away_no_more(tmp_path):
    cells = anndata.AnnData(VALUES.to_numpy(), TEXT.astype("category").rename(index=str))
    model = iso.Disentangler(method="geodesic", n_neighbors=8).fit(cells)
    iso.report(model, cells, tmp_path / "r.html")
    assert quoted(tmp_path / "r.html") == CATEGORIES
    iso.report(model, cells, tmp_path / "r.html", aside=cells.obs["phone"])
    assert quoted(tmp_path / "r.html") == {"tel. 555"}
