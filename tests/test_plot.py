from types import SimpleNamespace

import anndata
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import torch
from matplotlib.colors import to_rgba
from scipy import sparse

import isofactor as iso
from isofactor import Disentangler, plot
from isofactor._explain.rows import describe
from isofactor.datasets import make_gene_sets
from isofactor.plot._decoding import reconstruct

Z = np.random.default_rng(0).random((500, 2))


@pytest.fixture(autouse=True)
def without_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


class TwoHalves:
    """An exact model of 2 x 2 images, whose left and right halves show the two factors."""

    def __init__(self, periodic=(False, False)):
        self.periodic_ = np.array(periodic)

    def transform(self, X):
        return np.reshape(X, (-1, 2, 2))[:, 0]

    def inverse_transform(self, factors):
        return np.stack([factors, factors], axis=1)


def shown_factors(figure):
    """What each cell of a sheet of such images shows: (rows, columns, 2)."""
    figure.canvas.draw()
    grey = np.asarray(figure.axes[0].images[0].get_array())[1::4, :, 0]
    return grey.reshape(len(grey), -1, 4)[..., 1:3]


def images(factors):
    return TwoHalves().inverse_transform(np.array(factors, float))


def test_an_embedding_is_coloured_by_each_factor_in_the_plane_that_holds_it():
    noise = np.random.default_rng(1).random((500, 3))
    found = np.column_stack([noise, Z[:, 1] ** 3, -Z[:, 0]])
    figure = plot.embedding(found, Z, names=["size", "hue"])
    panels = [axes for axes in figure.axes if axes.get_title()]
    assert [axes.get_title() for axes in panels] == ["size", "hue"]
    for axes, true, holder in zip(panels, Z.T, ["factor_5", "factor_4"], strict=True):
        np.testing.assert_array_equal(axes.collections[0].get_array(), true)
        assert holder in (axes.get_xlabel(), axes.get_ylabel())


def test_one_factor_is_drawn_against_the_true_one():
    points = plot.embedding(-Z[:, 0], Z[:, 0]).axes[0].collections[0].get_offsets()
    np.testing.assert_array_equal(points, Z[:, [0, 0]] * [-1, 1])


def legend_colours(axes):
    legend = axes.get_legend()
    names = [text.get_text() for text in legend.get_texts()]
    return dict(
        zip(names, (to_rgba(key.get_color()) for key in legend.legend_handles), strict=True)
    )


@pytest.mark.parametrize(
    ("labels", "listed"),
    [
        (["b", "a", "b"], ["a", "b"]),
        (np.array([r"$\b$", "_a", r"$\b$"]), [r"\$\b\$", "_a"]),
        (["b", np.nan, "b"], ["b", "missing"]),
        (np.array([True, False, True]), ["False", "True"]),
        (pd.Categorical([10, 2, 10], [10, 5, 2]), ["10", "2"]),
        (pd.Series(["b", "a", "b"], [7, 8, 9], "string"), ["a", "b"]),
    ],
)
def test_categories_get_a_legend_in_their_colours(labels, listed):
    figure = plot.embedding([[0, 0], [1, 1], [2, 2]], labels)
    figure.canvas.draw()
    (axes,) = figure.axes
    keys, dots = legend_colours(axes), axes.collections[0]
    assert list(keys) == listed
    colours = dict(zip(dots.get_offsets()[:, 0], map(tuple, dots.get_facecolors()), strict=True))
    middle = next(name for name in listed if name in ("a", "_a", "missing", "False", "2"))
    assert colours[1] == keys.pop(middle)
    assert [colours[0]] == [colours[2]] == list(keys.values())


def test_a_table_may_mix_categories_numbers_and_dates():
    found = np.column_stack([np.random.default_rng(1).random((500, 2)), Z])
    middle = np.where(np.abs(Z[:, 1] - np.median(Z[:, 1])) < Z[:, 1].std(), "a", "c")
    kind = np.where(Z[:, 1] > np.quantile(Z[:, 1], 0.9), "b", middle)
    day = pd.date_range("2024-01-01", periods=500)
    figure = plot.embedding(found, pd.DataFrame({"kind": kind, "size": Z[:, 0], "day": day}))
    panels = {axes.get_title(): axes for axes in figure.axes}
    assert panels["kind"].get_ylabel() == "factor_4"
    assert list(legend_colours(panels["kind"])) == ["a", "b", "c"]
    np.testing.assert_array_equal(panels["size"].collections[0].get_array(), Z[:, 0])
    bar = panels["day"].collections[0].colorbar.ax
    assert [text.get_text() for text in bar.get_yticklabels()][:3] == ["2024", "Apr", "Jul"]


def test_one_factor_has_a_row_for_each_category():
    (axes,) = plot.embedding([5, 6, 7], ["b", "a", "b"]).axes
    assert [text.get_text() for text in axes.get_yticklabels()] == ["a", "b"]
    assert dict(axes.collections[0].get_offsets().round().tolist()) == {5: 1, 6: 0, 7: 1}


def test_reconstructions_share_the_scale_of_the_data():
    dim = TwoHalves()
    dim.transform = lambda X: TwoHalves().transform(X) / 2
    X = images([[0, 200], [100, 50], [7, 7]]).reshape(3, 4)
    figure = plot.reconstructions({"exact": TwoHalves(), "dim": dim}, X, n=2, shape=(2, 2))
    data = np.array([[0, 1], [0.5, 0.25]])
    np.testing.assert_allclose(shown_factors(figure), [data, data, data / 2])


def test_a_traversal_moves_one_factor_in_each_row():
    cells = shown_factors(plot.traversals(TwoHalves(), images(Z), steps=3))
    expected = [[[0, 0.5], [0.5, 0.5], [1, 0.5]], [[0.5, 0], [0.5, 0.5], [0.5, 1]]]
    np.testing.assert_allclose(cells, expected, atol=0.07)


def test_the_scale_of_a_traversal_comes_from_all_over_sorted_samples():
    factors = np.random.default_rng(0).random((3000, 2))
    ordered = factors[np.argsort(factors.max(axis=1))]
    cells = shown_factors(plot.traversals(TwoHalves(), images(ordered), steps=3))
    np.testing.assert_allclose(cells[0, :, 0], [0, 0.5, 1], atol=0.07)


def test_a_pair_of_factors_spans_a_grid():
    cells = shown_factors(plot.traversals(TwoHalves(), images(Z), steps=2, pair=(1, 0)))
    np.testing.assert_allclose(cells, [[[0, 0], [0, 1]], [[1, 0], [1, 1]]], atol=0.05)


def test_an_angle_is_interpolated_the_short_way_round():
    ends = images([[-2, -2]]), images([[2, 2]])
    cells = shown_factors(plot.interpolations(TwoHalves([True, False]), *ends, steps=4))
    np.testing.assert_allclose(cells[0].T, [[0, 0, 1, 1], [0, 1 / 3, 2 / 3, 1]], atol=1e-9)


def heat_maps(figure):
    """By each panel's title and each feature's name, its values along the panel."""
    figure.canvas.draw()
    names = [text.get_text() for text in figure.axes[0].get_yticklabels()]
    panels = [axes for axes in figure.axes if axes.images]
    return {a.get_title(): dict(zip(names, a.images[0].get_array(), strict=True)) for a in panels}


@pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
def test_a_wide_sparse_table_shows_the_features_that_each_factor_changes():
    X = sparse.coo_array(make_gene_sets(300, genes_per_factor=30)[0])
    model = Disentangler(method="ltsa", n_neighbors=12).fit(X)
    moved = []
    for panel in heat_maps(plot.traversals(model, X, steps=5)).values():
        most = sorted(panel, key=lambda name: -np.ptp(panel[name]))[:6]
        moved.append({(int(name.split()[1]) - 1) // 30 for name in most})
    assert moved in ([{0}, {1}], [{1}, {0}])
    data, decoded = heat_maps(plot.reconstructions(model, X, n=3)).values()
    np.testing.assert_allclose([*data.values()], [*decoded.values()], atol=0.1)


def test_a_table_is_traversed_under_its_names_in_standard_deviations():
    X = pd.DataFrame(Z * [1, 1000], columns=[r"$\dose$", "age"])
    figure = plot.traversals((np.asarray, np.asarray), X, steps=3)
    first, second = heat_maps(figure).values()
    np.testing.assert_allclose(first[r"\$\dose\$"], [-1.66, 0, 1.66], atol=0.25)
    np.testing.assert_allclose(second["age"], [-1.66, 0, 1.66], atol=0.25)
    assert np.ptp(first["age"]) == 0
    assert figure.axes[0].get_xlabel() == "the factor, low to high"


def test_spectra_are_traversed_as_curves_over_their_wavelengths():
    bands = np.arange(900, 1000, 10)
    mixing = np.eye(10)[[2, 7]]
    X = pd.DataFrame(Z @ mixing, columns=bands)
    figure = plot.traversals((lambda X: X @ mixing.T, lambda codes: codes @ mixing), X, steps=3)
    for axes, band in zip(figure.axes, (920, 970), strict=False):
        curves = np.array(axes.collections[0].get_segments())
        assert curves[0, np.ptp(curves[..., 1], axis=0) > 0, 0].tolist() == [band]


def test_a_users_own_networks_are_traversed_and_left_as_they_were():
    class Network(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.norm, self.drop = torch.nn.BatchNorm1d(2, eps=1e-12), torch.nn.Dropout()

        def encode(self, x):
            return self.drop(self.norm(x[:, 0]))[..., None], "the variance"

        def decode(self, z):
            return torch.stack([z[..., 0], z[..., 0]], dim=1) * self.norm.weight

    network = Network()
    expected = shown_factors(plot.traversals(TwoHalves(), images(Z), steps=3))
    for X in (images(Z), torch.tensor(images(Z))):
        figure = plot.traversals((network.encode, network.decode), X, steps=3)
        np.testing.assert_allclose(shown_factors(figure), expected, atol=1e-5)
    assert network.drop.training
    assert not network.norm.running_mean.any()


@pytest.mark.parametrize("wrap", [lambda z: [z, 0 * z], lambda z: torch.distributions.Normal(z, 1)])
def test_a_users_vae_may_read_a_loader_and_decode_to_flat_rows(wrap):
    dataset = torch.utils.data.TensorDataset(torch.tensor(images(Z)))
    loader = torch.utils.data.DataLoader(dataset, 64, shuffle=True)
    vae = [lambda x: wrap(x[:, 0].requires_grad_()), lambda z: z.tile(1, 2)]
    expected = shown_factors(plot.traversals(TwoHalves(), images(Z), steps=3))
    found = shown_factors(plot.traversals(vae, loader, steps=3))
    np.testing.assert_allclose(found, expected, atol=1e-5)
    labels = plot.reconstructions(vae, dataset).axes[0].get_yticklabels()
    assert [label.get_text() for label in labels] == ["data", "model"]


@pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
def test_every_plot_takes_an_anndata_with_batches():
    obs = pd.DataFrame({"day": np.arange(500) % 2, "size": Z[:, 0]}).rename(index=str)
    cells = anndata.AnnData(np.c_[Z * [2, 1], 3 * obs["day"]], obs, {"var_names": list("uvb")})
    model = Disentangler(method="ltsa", n_neighbors=12).fit(cells, batch=obs["day"].to_numpy())
    for rows, labels in [(cells, {}), (cells[::-1], {"batch": "day"})]:
        leaders = plot.features(model, rows, n=1, **labels).axes
        assert [axes.get_ylabel() for axes in leaders] == ["u", "v"]
        coloured = plot.factors(model, rows, aside="size", **labels).axes[0].collections[0]
        assert abs(np.corrcoef(coloured.get_offsets()[:, 0], coloured.get_array())[0, 1]) > 0.99
        assert np.ptp(heat_maps(plot.traversals(model, rows, **labels))["factor_1"]["u"]) > 3
        line = heat_maps(plot.interpolations(model, [0], [1], X=rows, **labels))["pair 1"]["u"]
        data = heat_maps(plot.reconstructions(model, rows, n=2, **labels))["data"]["u"]
        np.testing.assert_allclose(line[[0, -1]], data, atol=0.1)


def test_the_features_plot_draws_curves_for_open_factors_and_boxes_for_classes():
    model, kind = TwoHalves(), 1.0 * (Z[:, 1] > 0.5)
    model.categorical_, model.embedding_ = [False, True], np.c_[Z[:, 0], kind]
    model.transform = lambda X: model.embedding_
    X = pd.DataFrame({"square": Z[:, 0] ** 2, "step": 5 - 3 * kind})
    curve, boxes = plot.features(model, X).axes
    x, y = curve.lines[1].get_data()
    np.testing.assert_allclose(y, x**2, atol=1e-3)
    assert (boxes.get_ylabel(), boxes.get_title("left")) == ("step", "100% explained")
    assert [np.nanmax(own.get_ydata()) for own in boxes.lines[2::3]] == [5, 2]
    assert iso.explain(model, X, signed=True).loc["step", "factor_2"] == pytest.approx(-1)


def test_far_apart_classes_do_not_hide_what_follows_another_factor():
    model, kind = TwoHalves(), np.floor(3 * Z[:, 1])
    model.categorical_, model.embedding_ = [False, True], np.c_[Z[:, 0], kind]
    model.transform = lambda X: model.embedding_
    X = pd.DataFrame({"step": 50 * kind, "both": 50 * kind - Z[:, 0]})
    curves = plot.features(model, X).axes[0]
    assert (curves.get_ylabel(), len(curves.lines)) == ("both", 4)
    for offset, line in zip((0, 50, 100), curves.lines[1:], strict=True):
        np.testing.assert_allclose(line.get_ydata(), offset - line.get_xdata())
    shares = iso.explain(model, X, signed=True)["factor_1"]
    np.testing.assert_allclose(shares, [0, -Z[:, 0].var() / X["both"].var()], rtol=0.05)
    model.inverse_transform = np.asarray
    classes = plot.traversals(model, X).axes[1]
    assert [text.get_text() for text in classes.get_xticklabels()] == ["0", "1", "2"]


def test_the_features_plot_of_images_shows_real_ones_along_each_factor():
    X = np.repeat(np.repeat(images(Z), 4, axis=1), 4, axis=2)
    figure = plot.features((lambda X: X[:, 0, ::4], np.asarray), X)
    for j, axes in enumerate(figure.axes):
        shades = axes.images[0].get_array()[1, 1 + 4 * j :: 10, 0]
        np.testing.assert_allclose(shades, (np.arange(7) + 0.5) / 7, atol=0.12)


def test_an_autoencoder_is_drawn_on_a_torch_dataset():
    X = torch.tensor(images(Z[:40]), dtype=torch.float32)
    model = iso.nn.Autoencoder(2, epochs=1).fit(X.flatten(1))
    given = X.flatten(1), torch.utils.data.TensorDataset(X.flatten(1), torch.zeros(40))
    np.testing.assert_equal(
        *(shown_factors(plot.traversals(model, own, shape=(2, 2))) for own in given)
    )


def test_loss_curves_give_each_term_a_panel_and_each_model_a_colour():
    plain = SimpleNamespace(history_={"loss": [3, 2]})
    hessian = SimpleNamespace(history_={"loss": [5, 4, 3], "hlle": [2, 1, 0.5]})
    loss, hlle = plot.loss_curves({"AE": plain, "HAE": hessian}).axes
    assert [line.get_ydata().tolist() for line in loss.lines] == [[3, 2], [5, 4, 3]]
    assert (hlle.get_title(), hlle.lines[0].get_color()) == ("hlle", loss.lines[1].get_color())


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.embedding(Z, Z[1:]), "rows"),
        (lambda: plot.embedding(Z, [None] * len(Z)), "no values"),
        (lambda: plot.embedding(Z, "cell type"), "500 rows"),
        (lambda: plot.embedding(Z, Z, names=["one"]), "names"),
        (lambda: plot.reconstructions({}, images(Z)), "empty"),
        (lambda: plot.reconstructions(TwoHalves(), images(Z), shape=(3, 3)), "shape"),
        (lambda: plot.interpolations(TwoHalves(), images(Z[:2]), images(Z[:3])), "equally many"),
        (lambda: plot.traversals(TwoHalves(), images(Z), pair=(0, 2)), "pair"),
        (lambda: plot.traversals(TwoHalves(), images(Z), steps=1), "steps"),
        (lambda: plot.factors(TwoHalves()), "needs the rows X"),
        (lambda: plot.factors(Z), "The model comes first"),
        (lambda: plot.factors(TwoHalves(), images(Z), batch="day"), "takes no batch"),
        (lambda: plot.features(TwoHalves(), images(Z), piece=1), "piece"),
        (lambda: plot.loss_curves(TwoHalves()), "no history_"),
    ],
)
def test_bad_input_is_refused_and_leaves_no_figure(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
    assert not plt.get_fignums()


@pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
def test_a_model_of_several_pieces_is_drawn():
    flat, _ = iso.datasets.make_shapes_xy(300, size=12)
    images = flat.reshape(-1, 12, 12) + 5.0 * (np.arange(300) % 2)[:, None, None]
    model = iso.Disentangler(2, method="geodesic", n_neighbors=12, pieces="each").fit(images)
    np.testing.assert_allclose(reconstruct(describe(model, images[:4])), images[:4], atol=0.2)
    assert iso.plot.reconstructions(model, images, n=4).axes
    assert iso.plot.traversals(model, images, steps=3).axes


@pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
def test_the_factor_that_parts_aligned_pieces_is_traversed_through_them():
    X = pd.DataFrame({"u": 2 * Z[:, 0], "v": Z[:, 1], "group": 5.0 * (np.arange(500) % 2)})
    model = Disentangler(3, method="ltsa", n_neighbors=12, pieces="align").fit(X)
    first, _, last = heat_maps(plot.traversals(model, X, steps=2)).values()
    assert (np.ptp(first["group"]), np.ptp(last["group"])) == pytest.approx((0, 2), abs=0.05)
    assert np.ptp(last["u"]) < 0.3
