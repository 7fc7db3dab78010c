import numpy as np
import pytest
from report_inputs import report_data, uniform_factors

import isofactor as iso
from isofactor._explain.rows import describe
from isofactor._report import ReportData

MARKUP = "</script><!--<b id=injected>\"'&amp; $title ${script} <img src=x> é漢"


def hover(page, across, up):
    """Point at the plot, given shares of its width and height."""
    plot = page.locator("#plot")
    box = plot.bounding_box()
    plot.hover(position={"x": across * box["width"], "y": (1 - up) * box["height"]})


def named(page):
    return page.inner_text("#tooltip b")


def hovered_row(page):
    return int(named(page).split()[-1])


def tooltip_values(page):
    cells = page.locator("#tooltip .value span").all_inner_texts()
    return dict(zip(cells[::2], cells[1::2], strict=True))


def thumbnail_colour(page):
    read = "c => [...c.getContext('2d').getImageData(c.width >> 1, c.height >> 1, 1, 1).data]"
    return page.eval_on_selector("#tooltip canvas", read)[:3]


def marked_colour(page):
    return page.evaluate("""() => {
        const { left, top } = document.getElementById("marker").style;
        const context = document.getElementById("plot").getContext("2d");
        return [...context.getImageData(parseFloat(left), parseFloat(top), 1, 1).data];
    }""")[:3]


def coloured_by(factors, side):
    """Flat images whose red follows the first factor and whose green follows the second."""
    colours = np.c_[(factors[:, :2] + 1.7) / 3.4 * 255, np.zeros(len(factors))].astype(np.uint8)
    return colours, np.broadcast_to(colours[:, None, None], (len(factors), *side, 3))


@pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
def test_a_real_fit_fills_every_section(open_report):
    X, Z = iso.datasets.make_swiss_roll(400)
    model = iso.Disentangler(2, method="geodesic").fit(X)
    ids = [f"sample {row}" for row in range(len(X))]
    data = ReportData.of(describe(model, X), iso.Samples(X, ids), {"height": Z[:, 1]})
    page = open_report(data)
    assert page.locator("h2").first.inner_text() == f"Verdict: {model.diagnostics_.verdict}"
    assert page.locator("#candidates tbody tr").count() == len(model.candidates_)
    assert f"isofactor\t{iso.__version__}" in page.inner_text("#settings")
    shown = [float(own.split()[2]) for own in page.locator("#each-factor li").all_inner_texts()]
    assert shown == pytest.approx(model.diagnostics_.confidence, abs=0.01)
    assert page.inner_text("#subset") == ""


def test_hover_names_the_sample_under_the_pointer(open_report):
    factors = uniform_factors(2000)
    stamps = 1_700_000_000.0 + np.arange(2000)
    page = open_report(report_data(factors, aside={"stamp": stamps}))
    for across, up, place in [(0.2, 0.85, (-1.3, 1.3)), (0.85, 0.25, (1.3, -1.2))]:
        hover(page, across, up)
        row, shown = hovered_row(page), tooltip_values(page)
        assert factors[row] == pytest.approx(place, abs=0.25)
        assert float(shown["factor_2"]) == pytest.approx(factors[row, 1], abs=0.006)
        assert int(shown["stamp"]) == stamps[row]
    page.hover("h1")
    assert page.is_hidden("#tooltip")


def test_dragging_zooms_in_and_a_double_click_zooms_out(open_report):
    factors = uniform_factors(3000)
    page = open_report(report_data(factors))
    hover(page, 0.65, 0.65)
    page.mouse.down()
    hover(page, 0.9, 0.9)
    page.mouse.up()
    hover(page, 0.25, 0.25)
    assert (factors[hovered_row(page)] > 0.3).all()
    page.dblclick("#plot")
    hover(page, 0.25, 0.25)
    assert (factors[hovered_row(page)] < -0.8).all()


def test_hover_shows_the_samples_own_image_and_the_slider_moves_along_a_factor(open_report):
    factors = uniform_factors(300)
    colours, images = coloured_by(factors, (13, 21))
    page = open_report(report_data(factors, samples=images))
    for row in (0, 150, 299):
        page.fill("#find", f"sample {row}")
        assert hovered_row(page) == row
        assert thumbnail_colour(page) == pytest.approx(colours[row], abs=6)

    strip = page.locator(".strip").first
    frames = strip.locator("figure img:first-child")
    rows = [int(frame.get_attribute("alt").split()[-1]) for frame in frames.all()]
    assert (np.diff(factors[rows, 0]) > 0).all()
    assert np.abs(factors[rows, 1]).max() < 0.5
    strip.locator("input").fill("0")
    assert strip.locator(".player img").get_attribute("src") == frames.first.get_attribute("src")


def test_a_feature_colours_the_plot_on_request(open_report):
    factors = uniform_factors(100)
    page = open_report(report_data(factors, feature_names=["eve", "sna"]))
    page.locator("figure", has_text="sna").first.get_by_text("Colour").click()
    page.fill("#find", f"sample {factors[:, 1].argmax()}")
    assert float(tooltip_values(page)["sna"]) == pytest.approx(factors[:, 1].max(), abs=1e-4)
    red, green, blue = marked_colour(page)
    assert min(red, green) > 200 > 100 > blue  # The yellow end of the scale.


@pytest.mark.parametrize("pictures", [False, True])
def test_users_text_stays_text(open_report, pictures):
    factors = uniform_factors(60)
    diagnostics = iso.Diagnostics("doubtful", [MARKUP], {})
    data = report_data(
        factors,
        fitted={"diagnostics_": diagnostics},
        ids=[f"{MARKUP} {row}" for row in range(60)],
        samples=coloured_by(factors, (4, 4))[1] if pictures else np.tile(factors[:, :1], 8),
        feature_names=None if pictures else [MARKUP] * 8,
        aside={MARKUP: np.where(factors[:, 0] > 0, MARKUP, "plain")},
        settings={MARKUP: MARKUP},
        notices=[MARKUP],
        title=MARKUP,
    )
    page = open_report(data)
    page.fill("#find", f"{MARKUP} 7")
    assert named(page) == f"{MARKUP} 7"
    assert page.title() == MARKUP
    for place in ("h1", "#reasons", "#notices", "#legend", "#colour", "#aside", "#settings"):
        assert MARKUP in page.text_content(place)
    if pictures:
        assert page.locator(".frames img").first.get_attribute("alt").startswith(MARKUP)
    else:
        assert page.locator("#factors figcaption b").first.inner_text() == MARKUP
    assert page.locator("#injected, img[src=x]").count() == 0


def test_pieces_outliers_angles_and_missing_values(open_report):
    factors = uniform_factors(400) * [np.pi / 1.7, 1]
    row = np.arange(400)
    fitted = {"piece_": row // 250, "outliers_": row == 5, "periodic_": np.array([True, False])}
    aside = {
        "dose": np.where(row == 300, np.nan, factors[:, 1]),
        "batch": np.where(row == 300, None, "A"),
        "empty": np.full(400, np.nan),
    }
    page = open_report(report_data(factors, fitted=fitted, aside=aside))
    assert page.locator("#factors summary").all_inner_texts() == [
        "Piece 0: 249 samples",
        "Piece 1: 150 samples",
    ]
    assert "factor_1 (radians)" in page.inner_text("#factors")
    page.fill("#find", "sample 5")
    assert "outlier" in page.inner_text("#tooltip")

    page.select_option("#piece", "1")
    page.fill("#find", "sample")
    assert page.inner_text("#found") == "150 matches in view."
    for column in aside:
        page.select_option("#colour", label=column)
        page.fill("#find", "")
        page.fill("#find", "sample 300")
        assert tooltip_values(page)[column] == "missing"
        assert "missing" in page.inner_text("#legend")
    page.select_option("#y", label="empty")
    page.fill("#find", "sample")
    assert page.inner_text("#found") == "0 matches in view."


@pytest.mark.parametrize("d", [1, 20])
def test_any_number_of_factors(open_report, d):
    factors = uniform_factors(300, d)
    page = open_report(report_data(factors))
    assert page.locator("#factors article").count() == d
    page.select_option("#x", label=f"factor_{d}")
    page.fill("#find", "sample 17")
    assert float(tooltip_values(page)[f"factor_{d}"]) == pytest.approx(factors[17, -1], abs=0.006)


def test_100_000_images_all_answer_to_the_pointer(open_report):
    factors = uniform_factors(100_000)
    colours, images = coloured_by(factors, (4, 4))
    ids = [f"experiment/plate_{row // 384:04}/bright_field/well {row}" for row in range(100_000)]
    page = open_report(report_data(factors, samples=images, ids=ids))
    assert page.inner_text("#subset").startswith("8,000 samples, drawn at random, have a thumbnail")
    borrowed = []
    for place in np.linspace(0.2, 0.8, 4):
        hover(page, place, 0.7)
        assert thumbnail_colour(page) == pytest.approx(colours[hovered_row(page)], abs=12)
        borrowed.append("nearby sample" in page.inner_text("#tooltip"))
    assert any(borrowed)
    page.fill("#find", "well")
    assert page.inner_text("#found") == "100,000 matches in view."


def test_a_page_that_cannot_hold_every_sample_says_how_many_it_shows(open_report):
    rng, n = np.random.default_rng(0), 100_000
    factors = uniform_factors(n, 20)
    noise = rng.integers(0, 256, (n, 8, 8, 3), np.uint8)
    ids = [f"{rng.bytes(100).hex()} {row}" for row in range(n)]
    page = open_report(report_data(factors, samples=noise, ids=ids))
    page.fill("#find", " ")
    shown = page.inner_text("#found").split()[0]
    assert f"shows {shown} of the 100,000 samples" in page.inner_text("#subset")
    hover(page, 0.3, 0.6)
    expected = factors[hovered_row(page), 4]
    assert float(tooltip_values(page)["factor_5"]) == pytest.approx(expected, abs=0.006)
