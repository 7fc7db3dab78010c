"""The recipe of the files in format_2/. It ran once, on the release that first wrote that format.

    python tests/released/store_models.py FOLDER

Each model leaves a pickle and, if it can be saved, a model file. results.npz holds new rows for it,
and all that it said of them and of itself. The tests read only these, and never run this.
"""

import json
import os
import pickle
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pandas as pd
from released_results import attributes, outputs
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import isofactor as iso
from isofactor._cli import main
from isofactor.datasets import make_gene_sets, make_many_curves, make_shapes_xy

RNG = np.random.default_rng
QUICK = {"method": "geodesic", "n_neighbors": 10}
NEW = 12  # The last so many rows are not fitted.
NETWORK = "tiny-network"


def arc(z, turn=3.0):
    return np.c_[np.cos(turn * z), np.sin(turn * z)]


def sheet(n=92, seed=0):
    u, v = RNG(seed).random((2, n))
    return np.c_[arc(u), arc(v, 2.0), u * v / 9] + 2


def squares(n, size):
    return make_shapes_xy(n, size=size, blur=0.5)[0].reshape(n, size, size)


def case(model, X, **labels):
    """The fitted model, new rows, and their labels."""
    model.fit(X[:-NEW], **{name: held[:-NEW] for name, held in labels.items()})
    return model, X[-NEW:], {name: held[-NEW:] for name, held in labels.items()}


def viewed(view, X=None, **settings):
    return case(iso.Disentangler(view=view, **QUICK | settings), sheet() if X is None else X)


def commanded(path, rows, *flags, **labels):
    quick = ["-d", "2", "--method", "geodesic", "-k", "10", "--quiet", "--force"]
    assert main(["fit", path, "-o", "out", *quick, *flags]) == 0
    return iso.load("out/model.npz"), rows, labels


def maps():
    X, wide = sheet(212), make_gene_sets(92, genes_per_factor=33)[0]
    turn, height = RNG(0).random((2, 312))
    apart = sheet(312) + 9 * (np.arange(312) % 5 < 2)[:, None] * np.eye(5)[4]
    untidy = np.vstack([X[:3] + 30 * np.eye(3, 5), X[:9], X])
    yield "automatic", case(iso.Disentangler(), X)
    yield "left-out", (case(iso.Disentangler(), untidy)[0], untidy[:NEW], {})
    yield "angle", case(iso.Disentangler(), np.c_[arc(turn, 2 * np.pi), 2 * height])
    yield "pieces", case(iso.Disentangler(pieces="each", **QUICK), apart)
    yield "aligned", case(iso.Disentangler(pieces="align", **QUICK), apart)
    yield "projected", case(iso.Disentangler(view="raw"), sparse.csr_array(wide))
    yield "lazy", case(iso.Disentangler(**QUICK), wide)
    yield "advice", case(iso.Disentangler(3), sheet(412))
    with dask.config.set(scheduler="synchronous"):
        in_blocks = iso.Disentangler(sample_size=150, **QUICK).fit(da.from_array(X, (80, -1)))
    yield "blocks", (in_blocks, sheet(NEW, 1), {})
    yield "seeded", case(iso.Disentangler(random_state=RNG(0), **QUICK), sheet())


def subspaces():
    z = RNG(0).random((4, 412))
    curves = np.c_[arc(z[0]), arc(z[1], 2.5), arc(z[2], 3.5), arc(z[3], 2 * np.pi)]
    curves = curves @ np.linalg.qr(RNG(1).normal(size=(9, 8)))[0].T
    curves += 0.01 * RNG(2).normal(size=curves.shape)
    yield "split", case(iso.Disentangler(4), curves)
    yield "split-mixed", case(iso.Disentangler(4, view="cosine"), curves + 9)
    left, right = (np.linalg.qr(RNG(seed).normal(size=(3, 3)))[0] for seed in (1, 2))
    mixing = left @ np.diag([1, 0.1, 0.003]) @ right
    yield "linear", case(iso.Disentangler(3), RNG(0).random((412, 3)) @ mixing)
    strong = make_many_curves(712, n_factors=2, noise=0.001)[0]
    span = np.linalg.svd(strong - strong.mean(axis=0), full_matrices=False)[2][:10]
    faint = arc(RNG(5).random(712), 2 * np.pi) @ RNG(1).normal(size=(2, 10))
    yield "peeled", case(iso.Disentangler(3), strong @ span.T + 0.005 * faint)


def views():
    for name in ("standardize", "rank", "log", "sqrt", "cosine", "correlation", "hellinger"):
        yield name, viewed(name)
    X, (u, v) = sheet(), RNG(0).random((2, 92, 1))
    yield "chosen-view", case(iso.Disentangler(), np.exp(6 * sheet(212)))
    yield "gaps", viewed("raw", np.where(RNG(1).random(X.shape) < 0.04, np.nan, X), missing="fill")
    yield "counts", viewed("counts", RNG(1).poisson(40 * np.tile(X, 3)).astype(float))
    steps = np.arange(24)
    yield "spectrum", viewed("spectrum", (1 + u) * np.sin((0.7 + v / 3) * steps + 9 * u))
    yield "points", viewed("points", np.c_[X, X[:, :1] ** 2].reshape(-1, 3, 2))
    yield "precomputed", viewed("precomputed", cdist(X[:72], X[:60]))
    yield "transport", viewed("transport", squares(52, 8))
    chain = ["log", StandardScaler(), "rank", FunctionTransformer(np.tanh), "standardize"]
    yield "transformers", viewed(chain)
    yield "transformer-of-frame", viewed(StandardScaler(), pd.DataFrame(X).add_prefix("g"))
    yield "network", viewed(f"hub:{NETWORK}", squares(42, 16))


def recordings():
    batch, time = np.array(["a", "b"])[np.arange(212) % 2], np.arange(412)
    X = sheet(212) + 0.3 * (batch == "b")[:, None]
    yield "levels", case(iso.Disentangler(**QUICK), X, batch=batch)
    walk = np.abs(np.outer(time, [0.0331, 0.0536]) % 2 - 1) @ RNG(0).normal(size=(2, 6))
    dates = np.datetime64("2020-01-01T00:00") + time.astype("m8[m]")
    walk += RNG(1).normal(0, 0.12, walk.shape)
    yield "smoothed", case(iso.Disentangler(**QUICK), walk, time=dates)
    wave = np.sin(time / 5)[:, None] + RNG(0).normal(0, 0.05, (412, 1))
    yield "lagged", case(iso.Disentangler(1, lags=3), wave[:212], time=time[:212])


def inputs():
    from PIL import Image

    X, labels = sheet(), {"batch": np.array(["a", "b"] * 46), "time": np.arange(92)}
    frame = pd.DataFrame(X).add_prefix("g")
    yield "frame", viewed("raw", frame)
    yield "numbered-frame", viewed("raw", pd.DataFrame(X, columns=np.arange(400.0, 405)))
    frame.assign(**labels, note="x").to_csv("table.csv", sep=";", index=False)
    flags = ["--batch", "batch", "--time", "time", "--aside", "note", "--delimiter", ";"]
    few = {name: held[:NEW] for name, held in labels.items()}
    yield "table-file", commanded("table.csv", frame[:NEW], *flags, **few)
    counts = RNG(1).poisson(40 * np.tile(X, 16)).astype(float)
    np.save("counts.npy", counts)
    flags = ["--log", "--genes", "70", "--standardize", "--pcs", "6"]
    yield "preprocessed", commanded("counts.npy", counts[:NEW], *flags)
    images = (255 * squares(80, 6)).astype(np.uint8)
    os.mkdir("images")
    for number, image in enumerate(images):
        Image.fromarray(image).resize((12, 12)).save(f"images/{number}.png")
    yield "image-files", commanded("images", images[:NEW], "--resize", "6", "--view", "raw")


def estimators():
    for kind in (iso.HessianEigenmaps, iso.LTSA, iso.LaplacianEigenmaps, iso.GeodesicEmbedding):
        yield kind.__name__, case(kind(), sheet())
    yield "ICA", case(iso.ICA(2), sheet())


def networks():
    import torch
    from isofactor.nn._layers import Scale, Sine

    def own(into, out):
        """Small, but with the layers that the large built-in networks for images have."""
        decoder = torch.nn.Sequential(Scale(0.5), Sine(), torch.nn.Linear(out, 5))
        return {"encoder": torch.nn.Linear(5, into), "decoder": decoder}

    torch.manual_seed(0)
    X, finder = sheet(), iso.Disentangler(**QUICK)
    yield "Autoencoder", case(iso.nn.Autoencoder(epochs=1), X)
    yield "IRMAE", case(iso.nn.IRMAE(epochs=1, **own(2, 2)), X)
    yield "VAE", case(iso.nn.VAE(epochs=1, **own(4, 2)), X)
    model = iso.nn.HessianAutoencoder(epochs=1, disentangler=finder, **own(2, 2))
    yield "HessianAutoencoder", case(model, X)


def cache_network(folder):
    """A model names a folder by its absolute path, so it gets this one from the hub's cache."""
    os.environ.update(HF_HUB_CACHE=str(Path("cache").resolve()), HF_HUB_OFFLINE="1")
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.Dinov2Config(patch_size=4, image_size=16, **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    size = {"crop_size": {"height": 16, "width": 16}}
    (folder / "preprocessor_config.json").write_text(json.dumps(size))
    entry, commit = Path("cache", f"models--{NETWORK}"), "0" * 40
    shutil.copytree(folder, entry / "snapshots" / commit)
    (entry / "refs").mkdir()
    (entry / "refs" / "main").write_text(commit)


def store(folder):
    results, models = {}, {}
    cache_network(folder / NETWORK)
    for group in (maps, subspaces, views, recordings, inputs, estimators, networks):
        for name, (model, rows, labels) in group():
            (folder / f"{name}.pickle").write_bytes(pickle.dumps(model, 4))
            if "transformer" not in name and getattr(model, "encoder", None) is None:
                iso.save(model, folder / f"{name}.npz")
            arrays, described = attributes(model)
            arrays |= outputs(model, rows, labels) | labels
            arrays["rows"] = rows.toarray() if sparse.issparse(rows) else np.asarray(rows)
            columns = list(rows.columns) if hasattr(rows, "columns") else None
            results |= {f"{name}/{key}": array for key, array in arrays.items()}
            models[name] = model, {"columns": columns, **described}
    (folder / "lazy.built.pickle").write_bytes(pickle.dumps(models["lazy"][0], 3))
    others = {
        "unfitted": iso.Disentangler(3, view=["log", "auto"]),
        "diagnostics": models["advice"][0].diagnostics_,
        "warning": iso.VerdictWarning("The verdict is failed."),
        "samples": iso.read("table.csv", delimiter=";"),
        "preset": iso.gan.PRESETS["cat1"],
    }
    (folder / "others.pickle").write_bytes(pickle.dumps(others, 4))
    described = json.dumps({name: entry for name, (_, entry) in models.items()})
    np.savez_compressed(folder / "results.npz", described=described, **results)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    destination = Path(sys.argv[1]).resolve()
    destination.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        store(destination)
