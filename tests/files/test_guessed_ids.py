"""A report is passed on, so it quotes IDs that were only guessed if they are codes."""

import base64
import re
import zlib

import pandas as pd
import pytest

import isofactor as iso
from isofactor._cli import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
N = 200
VALUES = pd.DataFrame(iso.datasets.make_swiss_roll(N)[0], columns=list("xyz"))
WORDS = [f"{chr(65 + row % 26)}ol{chr(97 + row // 26)}" for row in range(N)]
MAILS = [f"user{row}@example.org" for row in range(N)]


def shows(page, name):
    """In the text, or among the packed IDs."""
    text = page.read_text("utf-8")
    packed = re.findall(r'"ids": ?"([^"]+)"', text)
    assert len(packed) == 1
    return name in text + zlib.decompress(base64.b64decode(packed[0])).decode()


def report_of(path, **options):
    samples = iso.read(path, **options)
    model = iso.Disentangler(2, method="geodesic", n_neighbors=8).fit(samples.values)
    iso.report(model, samples, page := path.with_suffix(".html"))
    return samples.ids, page


@pytest.mark.parametrize(
    ("column", "ids", "is_shown"),
    [
        ("id", MAILS, False),
        ("name", WORDS, False),
        ("who", [f"{word} Roe" for word in WORDS], False),
        ("street", [f"{word} Lane {row}" for row, word in enumerate(WORDS)], False),
        ("tube", [f"T-{row:03}b" for row in range(N)], True),
        ("name", [f"Sample {row}" for row in range(N)], True),
    ],
)
def test_a_guessed_id_is_shown_only_if_it_is_a_code(tmp_path, column, ids, is_shown):
    VALUES.assign(**{column: ids}).to_csv(tmp_path / "t.csv", index=False)
    read, page = report_of(tmp_path / "t.csv")
    assert (read, shows(page, ids[7])) == (ids, is_shown)


def test_an_index_or_a_named_column_is_shown(tmp_path):
    VALUES.set_axis(WORDS).to_csv(tmp_path / "a.csv")
    VALUES.assign(who=WORDS).set_index("who").to_parquet(tmp_path / "b.parquet")
    VALUES.assign(who=WORDS).to_parquet(tmp_path / "c.parquet")
    assert shows(report_of(tmp_path / "a.csv")[1], WORDS[7])
    assert shows(report_of(tmp_path / "b.parquet")[1], WORDS[7])
    assert not shows(report_of(tmp_path / "c.parquet")[1], WORDS[7])
    assert shows(report_of(tmp_path / "c.parquet", id_column="who")[1], WORDS[7])


def test_the_command_keeps_addresses_in_the_factors_and_out_of_the_report(tmp_path):
    VALUES.assign(mail=MAILS).to_csv(tmp_path / "t.csv", index=False)
    fit = ["fit", str(tmp_path / "t.csv"), "-d", "2", "--method", "geodesic", "-k", "8"]
    assert main([*fit, "-o", str(tmp_path / "out")]) == 0
    assert pd.read_csv(tmp_path / "out" / "factors.csv")["id"].tolist() == MAILS
    assert not shows(tmp_path / "out" / "report.html", "@example.org")
    assert shows(tmp_path / "out" / "report.html", "--id-column")
