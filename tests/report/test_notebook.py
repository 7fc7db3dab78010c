"""What a notebook shows: the model's card, the report inline, and each plot once."""

import re
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import sklearn
from IPython.core.formatters import DisplayFormatter
from report_inputs import report_data, uniform_factors

import isofactor as iso

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

MARKUP = '"><img src=x>&amp;'
QUICK = {"method": "ltsa", "n_neighbors": 12, "n_jobs": 1}
U, V, NOISE = np.random.default_rng(0).random((3, 400))
TABLE = pd.DataFrame({MARKUP: 2 * U, "down": -0.1 * U**3, "v": V, "noise": 1e-3 * NOISE})


@cache
def model():
    return iso.Disentangler(**QUICK).fit(TABLE)


def html(shown):
    return DisplayFormatter().format(shown)[0]["text/html"]


@pytest.fixture
def page(browser):
    context = browser.new_context(offline=True)
    yield context.new_page()
    context.close()


def test_the_card_names_each_factor_and_what_follows_it(page, tmp_path):
    iso.save(model(), tmp_path / "m.npz")
    page.set_content(html(iso.load(tmp_path / "m.npz")))
    first, second = (row.split("\t") for row in page.locator("tbody tr").all_inner_texts())
    up, down = "↑↓" if np.corrcoef(model().embedding_[:, 0], U)[0, 1] > 0 else "↓↑"
    assert first[:2] == ["factor_1", "continuous"]
    assert float(first[2].split()[1]) == pytest.approx(model().diagnostics_.confidence[0], abs=0.01)
    assert set(first[3].split(", ")) == {f"{MARKUP} {up}", f"down {down}"}
    assert second[3][:-2] == "v"
    assert page.locator("img").evaluate("picture => picture.naturalWidth") > 300


@pytest.mark.parametrize("width", [20, 600], ids=["narrow", "wide"])
def test_the_card_names_no_column_of_noise(width):
    random = np.random.default_rng(0)
    X = np.c_[random.laplace(size=(600, 4)) * [4, 3, 2, 1], random.normal(0, 0.01, (600, width))]
    named = re.findall(r"feature (\d+)", html(iso.Disentangler(4, n_jobs=1).fit(X)))
    assert sorted(named) == ["1", "2", "3", "4"]


def test_the_card_of_images_has_a_strip_for_each_factor():
    images = iso.datasets.make_shapes_xy(300, size=8)[0].reshape(-1, 8, 8)
    assert html(iso.Disentangler(**QUICK).fit(images)).count("<td><img") == 2


def test_a_calibrator_shows_its_known_values_in_its_card_and_its_report():
    y = pd.DataFrame({"dose": np.where(np.arange(400) < 10, U, np.nan)})
    calibrator = iso.Calibrator(iso.Disentangler(**QUICK)).fit(TABLE, y)
    assert re.search(r"dose, R² (1\.00|0\.99)", html(calibrator))
    assert "<h2>Known values" in iso.report(calibrator, TABLE).html


def test_scikit_learns_display_stays_before_the_fit_and_where_text_is_asked_for():
    assert "sk-" in html(iso.Disentangler())
    with sklearn.config_context(display="text"):
        assert list(DisplayFormatter().format(model())[0]) == ["text/plain"]


def test_the_inline_report_works_in_a_frame_that_cannot_reach_the_notebook(page):
    page.set_content(html(iso.report(model(), TABLE)))
    frame = page.frame_locator("iframe")
    frame.locator("#find").fill("399")
    assert frame.locator("#tooltip b").inner_text() == "399"
    assert MARKUP in frame.locator("#factors").text_content()
    assert page.evaluate("document.querySelector('iframe').contentDocument") is None
    assert page.locator("img").count() == frame.locator("img[src=x]").count() == 0


@pytest.mark.parametrize(("backend", "left_open"), [("inline", 0), ("agg", 1)])
def test_a_figure_that_is_a_cells_value_is_not_shown_again(backend, left_open, monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "get_backend", lambda: backend)
    DisplayFormatter().format(iso.plot.factors(model()))
    assert len(plt.get_fignums()) == left_open
    plt.close("all")


def test_a_category_is_explained_by_boxes_and_named_by_its_classes(open_report):
    factors = np.column_stack([uniform_factors(300, 1), np.arange(300) % 3])
    samples = np.column_stack([factors[:, 0], factors[:, 1] == 1])
    aside = {"shape": np.array(["square", "heart", "disc"])[np.arange(300) % 3]}
    fitted = {"categorical": [False, True]}
    page = open_report(report_data(factors, samples=samples, aside=aside, fitted=fitted))
    assert "factor_2 (3 classes)" in page.inner_text(".facts")
    assert page.locator("#factors article").last.locator(".box").count() == 3
    assert page.locator(".shares td").all_inner_texts()[2] == "100%"
    assert page.locator("#legend div").all_inner_texts() == ["●0", "●1", "●2"]
    page.fill("#find", "sample 299")
    assert page.locator("#tooltip .value span").last.inner_text() == "2"
