import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from report_inputs import report_data, uniform_factors
from scipy import sparse
from sklearn.exceptions import NotFittedError

import isofactor as iso
from isofactor._explain import variance
from isofactor._explain.factors import Column, association
from isofactor._report import render_report
from isofactor._report.thumbnails import thumbnail_sheet
from isofactor._util.messages import Message, Setting
from isofactor.plot._columns import read_column
from isofactor.plot._factors import draw_factors
from isofactor.plot._images import Images
from isofactor.plot._sheets import draw_sheet


def section(page, name):
    return re.search(rf'<section id="{name}">(.*?)</section>', page, re.DOTALL)[1]


def leading_features(page):
    articles = section(page, "factors").split("<article>")[1:]
    return [re.findall(r"<figcaption><b title=.*?>(.*?)</b>", article) for article in articles]


def test_reasons_name_the_commands_flags():
    reason = Message("Try ", Setting("n_components", 3), ".")
    diagnostics = iso.Diagnostics("failed", [reason], {"agreement": None})
    page = render_report(report_data(uniform_factors(50), fitted={"diagnostics_": diagnostics}))
    assert "Verdict: failed" in section(page, "verdict")
    assert "<li>Try -d 3.</li>" in section(page, "verdict")
    assert "No candidates were compared" in section(page, "candidates")


@pytest.mark.parametrize(
    "form", [np.asarray, np.float32, sparse.csr_matrix, sparse.coo_array, lambda X: X + 1e9]
)
def test_features_are_ranked_by_any_curve_and_not_by_their_size(form):
    factors, rng = uniform_factors(3000), np.random.default_rng(1)
    table = {
        "loud": 100 * rng.standard_normal(3000),
        "flat": np.full(3000, 0.1),
        "weak": factors[:, 0] + 2 * rng.standard_normal(3000),
        "bump": np.exp(-4 * factors[:, 0] ** 2),
        "ramp": 0.01 * factors[:, 1],
    }
    samples = form(np.column_stack(list(table.values())))
    first, second = leading_features(
        render_report(report_data(factors, samples=samples, feature_names=list(table)))
    )
    assert first == ["bump", "weak"]
    assert second == ["ramp"]


def test_the_luckiest_of_many_noise_features_is_not_shown():
    noise = np.random.default_rng(1).standard_normal((200, 2000))
    page = render_report(report_data(uniform_factors(200), samples=noise))
    assert page.count("No single feature follows this factor") == 2


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_shares_are_the_adjusted_r_squared_of_the_group_means(form, monkeypatch):
    monkeypatch.setattr(variance, "_VALUES_PER_BLOCK", 100)
    rng = np.random.default_rng(0)
    groups, rows = rng.integers(0, 5, 200), np.arange(0, 400, 2)
    X = rng.standard_normal((400, 3))
    X[rows] += groups[:, None] * [0.3, 1, 3]
    residuals = X[rows] - pd.DataFrame(X[rows]).groupby(groups).transform("mean").to_numpy()
    expected = 1 - residuals.var(axis=0, ddof=5) / X[rows].var(axis=0, ddof=1)
    _, profile = variance.profiles(form(X), rows, [groups % 2, groups])
    np.testing.assert_allclose(profile.shares, expected)


def test_sparse_samples_stay_sparse():
    n, width = 20_000, 20_000
    factors = uniform_factors(n)
    columns = np.where(factors[:, 0] > 0, 7, np.arange(n))
    samples = sparse.csr_matrix((np.ones(n, np.float32), (np.arange(n), columns)), (n, width))
    tracemalloc.start()
    page = render_report(report_data(factors, samples=samples))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert leading_features(page) == [["feature 8"], []]
    assert peak < n * width / 4


def test_a_category_astride_the_wrap_follows_an_angle():
    angles = np.random.default_rng(0).uniform(-np.pi, np.pi, 1000)
    column = read_column("phase", np.where(np.abs(angles) > np.pi / 2, "night", "day"))
    assert association(column, Column("", angles, periodic=False)) < 0.01
    circular = association(column, Column("", angles, periodic=True))
    assert circular == pytest.approx(4 / np.pi**2, abs=0.03)


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        (np.array([2, None, 0.5], object), None),
        (pd.array([2, None, 1], "Int64"), None),
        (np.array([2, np.inf, 1], np.float16), None),
        (np.array([1e300, np.nan, -1e300]), None),
        (np.array(["b", "", "a"]), ["a", "b"]),
        (np.array(["b", np.nan, 1], object), ["1", "b"]),
        (np.array([True, None, False]), ["False", "True"]),
        (pd.Categorical(["late", None, "soon"], ["soon", "never", "late"]), ["soon", "late"]),
    ],
)
def test_columns_of_any_type_keep_their_missing_values(values, levels):
    column = read_column("name", values)
    assert column.present.tolist() == [True, False, True]
    assert list(column.levels) == (levels or [])
    page = render_report(report_data(uniform_factors(3), aside={"name": values}))
    assert "nan" not in section(page, "aside")


def test_rare_categories_are_pooled_under_their_number():
    column = read_column("clone", np.array([f"c{i}" for i in range(50)] + ["z"] * 9))
    assert column.levels[-2:] == ["z", "(32 others)"]
    assert np.bincount(column.values.astype(int))[-2:].tolist() == [9, 32]


def test_features_that_cannot_colour_the_plot_are_announced():
    factors = uniform_factors(100_000)
    page = render_report(report_data(factors, samples=np.repeat(factors, 3, axis=1)))
    assert "room to colour the samples by 4 features" in section(page, "factors")
    assert section(page, "factors").count("<button") == 4
    assert '<p id="subset" class="note"></p>' in page


def test_left_out_columns_and_pieces_are_announced():
    factors, rng = uniform_factors(800), np.random.default_rng(1)
    aside = {f"noise {j}": rng.random(800) for j in range(30)} | {"age": factors[:, 1]}
    page = render_report(report_data(factors, fitted={"piece_": np.arange(800) % 8}, aside=aside))
    assert "Of 8 pieces, this section covers the 6" in section(page, "factors")
    assert "Of 31 columns, the page holds the 24" in section(page, "aside")
    assert "<tbody><tr><td>age</td>" in section(page, "aside")


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint16, np.float16, np.float64])
@pytest.mark.parametrize("channels", [(), (1,), (3,), (5,)])
def test_images_of_any_type_are_shown_from_black_to_white(dtype, channels):
    factors = uniform_factors(30)
    samples = np.zeros((30, 5, 9, *channels), dtype)
    samples[factors[:, 0] > 0] = 100
    if dtype is np.int8:
        samples[factors[:, 0] <= 0] = -100
    images = Images.scaled(samples, np.arange(30))
    shades = [images.picture(row, (9, 5)).mean() for row in range(30)]
    assert shades == (255 * (factors[:, 0] > 0)).tolist()
    page = render_report(report_data(factors, samples=samples))
    assert ("the mean of the 5 channels" in page) == (channels == (5,))


def test_thumbnails_that_do_not_compress_are_fewer():
    noise = np.random.default_rng(0).integers(0, 256, (1500, 48, 48, 3), np.uint8)
    sheet = thumbnail_sheet(Images(noise, 0, 255), np.arange(1500))
    assert 2_000_000 < len(sheet.url) <= 2_500_000
    assert sheet.count < 1500


def test_a_file_name_that_is_not_unicode_can_be_written():
    name = b"caf\xe9".decode(errors="surrogateescape")
    page = render_report(report_data(uniform_factors(20), ids=[name] * 20, title=name))
    assert b"<h1>caf?</h1>" in page.encode()


def test_a_column_that_does_not_match_the_rows_is_refused():
    with pytest.raises(ValueError, match="10 rows, but 'age'"):
        report_data(uniform_factors(10), aside={"age": np.zeros(9)})


def test_an_unfitted_model_is_refused():
    with pytest.raises(NotFittedError):
        iso.report(iso.Disentangler(), np.zeros((9, 2)))


@pytest.mark.parametrize("channels", [1, 3, 6])
def test_channels_that_come_first_give_the_same_pictures(channels):
    factors = uniform_factors(40)
    last = np.random.default_rng(0).random((40, 12, 12, channels))
    pages, figures = [], []
    for images in (last, np.moveaxis(last, 3, 1)):
        data = report_data(factors, samples=images)
        pages.append(re.findall(r"data:image/jpeg[^\"]+", render_report(data)))
        figure = draw_factors(Figure(), data.described, data.described, "")
        sheet = draw_sheet(Figure(), images[None, :3], ["row"], "", images)
        boxes = [box.offsetbox.get_data() for box in figure.axes[0].artists]
        figures.append([sheet.axes[0].images[0].get_array(), *boxes])
    assert pages[0] == pages[1] != []
    assert len(figures[0]) > 1
    np.testing.assert_equal(*figures)
