"""In the browser: each factor's verdict, time, dates, and the plots that a reader saves."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from report_inputs import report_data, uniform_factors

import isofactor as iso
from isofactor._report import render_report
from isofactor._util.recorded import Recorded

SVG = "{http://www.w3.org/2000/svg}"
ODD_NAME = "<b>&\x07é漢"
MIXED = iso.Diagnostics(
    "doubtful", ["Why."], {}, ("trusted", "failed"), {"n_components": 1, "view": ["log", "auto"]}
)


def saved(page, place, form):
    with page.expect_download() as download:
        page.locator(place).first.get_by_role("button", name=form).click()
    assert re.fullmatch(rf"[\w-]+\.{form.lower()}", download.value.suggested_filename)
    path = download.value.path()
    return ElementTree.parse(path).getroot() if form == "SVG" else Image.open(path)


def texts(svg):
    return [text.text for text in svg.iter(f"{SVG}text")]


@pytest.mark.parametrize(
    ("spells_flags", "advice"),
    [(True, "-d 1 --view log,auto"), (False, "n_components=1, view=['log', 'auto']")],
)
def test_each_factors_verdict_comes_first_and_the_advice_can_be_copied(
    open_report, spells_flags, advice
):
    fitted = {"diagnostics_": MIXED}
    page = open_report(report_data(uniform_factors(50), fitted=fitted, spells_flags=spells_flags))
    each = ["factor_1 trusted", "factor_2 failed"]
    assert page.inner_text("section").split("\n")[:3] == ["Verdict: doubtful", *each]
    assert page.locator("#factors h3").all_inner_texts() == each
    assert page.inner_text("#advice code") == advice
    assert page.locator("#time").count() == 0


def test_dates_are_an_axis_and_a_colour_on_the_clock_of_their_zone(open_report):
    when = pd.date_range("2024-05-05 20:00", periods=60, freq="10min", tz="Asia/Kolkata")
    born = np.datetime_as_string(np.datetime64("1960-01-01") + 200 * np.arange(60))
    fitted = {"_recorded": Recorded.of("when", when, np.repeat(["left", "right"], 30), 60)}
    page = open_report(report_data(uniform_factors(60, 1), fitted=fitted, aside={"born": born}))
    page.fill("#find", "sample 25")
    assert "2024-05-06 00:10" in page.inner_text("#tooltip")
    assert page.locator("#legend .ends span").all_inner_texts() == [born[0], born[-1]]
    title = "when (UTC+05:30), from 2024-05-05"
    ticks = {"22:00", "May 06", "02:00", title}
    assert ticks <= set(texts(saved(page, "#save", "SVG")))
    assert ticks | {"left", "right"} <= set(page.locator("#time text").all_text_contents())
    assert page.locator("#time .trace").count() == 2
    assert "1980" in page.locator("#aside text").all_text_contents()
    page.select_option("#x", label="born")
    assert {"1960", "1975", "1990"} <= set(texts(saved(page, "#save", "SVG")))


def test_time_adds_little_to_the_page_of_many_rows():
    n = 300_000
    factors = uniform_factors(n) * [1, np.pi / 1.7]
    fitted = {"_recorded": Recorded.of("t", np.arange(n), None, n), "periodic_": [False, True]}
    page = render_report(report_data(factors, fitted=fitted))
    section = re.search('<section id="time">.*?</section>', page)[0]
    assert section.count("<figure>") == 2
    assert len(section) < 100_000


def test_the_scatter_plot_is_saved_as_it_is_shown(open_report):
    factors = uniform_factors(200)
    aside = {ODD_NAME: np.where(factors[:, 0] > 0, "right", "left")}
    page = open_report(report_data(factors, fitted={"outliers_": np.arange(200) == 0}, aside=aside))
    svg = saved(page, "#save", "SVG")
    assert {"factor_1", "factor_2", "<b>& é漢", "left", "right", "outlier"} <= set(texts(svg))
    dots = list(svg.find(f"{SVG}g"))
    across = np.array([float(dot.get("cx")) for dot in dots])
    assert np.corrcoef(np.sort(across), np.sort(factors[1:, 0]))[0, 1] > 0.99999
    colours = [dots[index].get("fill") for index in across.argsort()]
    n_left = np.sum(factors[1:, 0] <= 0)
    assert colours == ["rgb(31,119,180)"] * n_left + ["rgb(255,127,14)"] * (199 - n_left)

    image, last = saved(page, "#save", "PNG").convert("RGB"), dots[across.argmax()]
    gain = image.width / float(svg.get("width"))
    assert gain >= 3
    red, _, blue = image.getpixel([round(gain * float(last.get(name))) for name in ("cx", "cy")])
    assert red > 240 > 80 > blue


def test_charts_and_heat_maps_are_saved_with_their_style(open_report):
    factors = uniform_factors(300, 1)
    names = [f"{ODD_NAME}{j}" for j in range(8)]
    page = open_report(report_data(factors, samples=np.tile(factors, 8), feature_names=names))
    chart = saved(page, "#factors figure", "SVG")
    assert texts(chart)[0] == "<b>& é漢0: 100%"
    assert {path.get("fill") for path in chart.iter(f"{SVG}path")} == {"none"}
    assert "rgb(18, 63, 109)" in {path.get("stroke") for path in chart.iter(f"{SVG}path")}
    pixels = np.asarray(saved(page, "#factors figure", "PNG").convert("RGB"))
    assert (pixels == [18, 63, 109]).all(axis=2).mean() > 0.002

    heatmap = saved(page, ".heatmap", "SVG")
    cells = [cell.get("fill") for cell in heatmap.find(f"{SVG}g")]
    assert (len(cells), len(texts(heatmap))) == (8 * 20, 8 + 3)
    (red, _, blue), (last_red, _, last_blue) = (
        map(int, cells[j][4:-1].split(",")) for j in (0, 19)
    )
    assert (red < blue, last_red > last_blue) == (True, True)


def test_images_are_saved_inside_their_plots(open_report):
    factors = uniform_factors(200)
    images = np.broadcast_to(factors[:, 0, None, None], (200, 6, 6))
    page = open_report(report_data(factors, samples=images))
    assert len(saved(page, "#save", "SVG").findall(f"{SVG}image")) > 10
    strip = saved(page, ".strip", "PNG").convert("L")
    middles = [(int((at + 0.5) * strip.width / 7), strip.height // 4) for at in range(7)]
    assert np.diff([strip.getpixel(middle) for middle in middles]).min() > 10
