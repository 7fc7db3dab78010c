"""`isofactor fit` and `isofactor transform` on a cluster."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import psutil
import pytest
import zarr
from PIL import Image
from scipy import sparse

import isofactor as iso
from isofactor._cli import main
from isofactor._io import file_rows
from isofactor.datasets import make_gene_sets, make_shapes_xy
from isofactor.metrics import mcc
from made_counts import make_counts
from made_recordings import noisy_billiard

FACTORS = ["factor_1", "factor_2"]
FILES = ["factors.csv", "factors.png", "model.npz", "report.html", "features.csv"]
X, Z = make_gene_sets(1500, genes_per_factor=24, noise=0.01)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(file_rows, "_FEWEST_ROWS", 400)


@pytest.fixture
def on_cluster(client):
    return ["--scheduler", client.scheduler.address]


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.npz"
    iso.save(iso.Disentangler().fit(X[:800]), path)
    return str(path)


def assert_same_table(first, second):
    pd.testing.assert_frame_equal(pd.read_csv(first), pd.read_csv(second), atol=1e-6, rtol=0)


def fit_both_ways(arguments, on_cluster, capsys):
    """Checks that a cluster gives the table and the summary of one process, and returns them."""
    summaries = []
    for out, flags in (("alone", []), ("out", on_cluster)):
        assert main(["fit", *arguments, "-d", "2", "-o", out, "--json", *flags]) == 0
        summaries.append(json.loads(capsys.readouterr().out))
    assert sorted(path.name for path in Path("out").iterdir()) == sorted(FILES)
    assert_same_table("alone/factors.csv", "out/factors.csv")
    alone, summary = summaries
    assert sorted(summary["notices"]) == sorted(alone["notices"])
    for field in set(alone) - {"files", "measurements", "notices"}:
        assert summary[field] == alone[field]
    assert main(["transform", "out", arguments[0], "-o", "again.csv", *on_cluster]) == 0
    assert_same_table("again.csv", "out/factors.csv")
    return pd.read_csv("out/factors.csv"), summary


def save_images(n=900):
    images, positions = make_shapes_xy(n, size=16, blur=1)
    Path("images").mkdir()
    for row, image in enumerate(np.uint8(255 * images).reshape(-1, 16, 16)):
        Image.fromarray(image).save(f"images/img{row}.png")
    return positions


def test_a_folder_of_images_of_mixed_kinds(on_cluster, capsys):
    positions = save_images()
    for row in (3, 450, 451, 452, 453, 454, 899):
        with Image.open(f"images/img{row}.png") as image:
            layer = image.convert("RGBA")
        layer.putpixel((0, 0), (0, 0, 0, 254))
        layer.save(f"images/img{row}.png")
    with Image.open("images/img500.png") as image:
        deep = np.uint16(image) * 257
    Image.fromarray(deep).save("images/img500.png")
    Path("images/Thumbs.db").touch()
    table, summary = fit_both_ways(["images", "--resize", "12"], on_cluster, capsys)
    assert mcc(table[FACTORS], positions, "spearman") > 0.98
    assert "img453.png and 2 more" in " ".join(summary["notices"])


def test_counts_in_an_h5ad_file(on_cluster, capsys):
    counts = make_counts(1200)[0].tolil()
    counts[[5, 1100]] = 0
    obs = pd.DataFrame({"day": np.arange(1200) % 3}, [f"cell{row}" for row in range(1200)])
    anndata.AnnData(sparse.csr_matrix(counts), obs).write_h5ad("cells.h5ad")
    flags = ["--counts", "--genes", "150", "--standardize", "--aside", "day"]
    table, summary = fit_both_ways(["cells.h5ad", *flags], on_cluster, capsys)
    assert table["id"].tolist() == obs.index.tolist()
    assert any(notice.startswith("2 of the samples have no") for notice in summary["notices"])


def test_a_sample_gives_all_rows_factors_and_a_report_that_says_so(on_cluster, capsys):
    order = np.argsort(Z[:, 0])
    zarr.save("rows.zarr", X[order])
    assert main(["fit", "rows.zarr", "-o", "out", "--sample-size", "900", *on_cluster]) == 0
    assert "Samples:  1,500, each of 48 values (900 were fitted)" in capsys.readouterr().out
    table = pd.read_csv("out/factors.csv")
    assert table["id"].tolist() == list(range(1500))
    assert mcc(table[FACTORS], Z[order], "spearman") > 0.99
    np.testing.assert_allclose(iso.load("out/model.npz").transform(X[order]), table[FACTORS])
    report = Path("out/report.html").read_text()
    assert "The plot shows 900 of the 1,500 samples" in report
    assert "<dd>1,500</dd>" in report


def write_npy():
    np.save("rows.npy", np.asfortranarray(X.astype(">f8")))
    return ["rows.npy"]


def write_transposed_npy():
    np.save("columns.npy", X.T)
    return ["columns.npy", "--transpose"]


def write_hdf5():
    with h5py.File("run.h5", "w") as file:
        file.create_dataset("run/X", data=X, chunks=(300, 10), compression="gzip")
        file["names"] = [f"s{row}".encode() for row in range(len(X))]
    return ["run.h5", "--key", "run/X", "--id-column", "names"]


def write_zarr_group():
    root = zarr.open_group("run", mode="w")
    root.create_group("inner").zeros(name="X", shape=X.T.shape, chunks=(10, 300))[...] = X.T
    root.zeros(name="time", shape=(len(X),))[...] = np.arange(len(X)) + 0.5
    return ["run", "--key", "inner/X", "--transpose", "--id-column", "time"]


def write_anndata_zarr():
    anndata.AnnData(sparse.csr_matrix(X)).write_zarr("cells.zarr")
    return ["cells.zarr"]


def write_transposed_h5ad():
    anndata.AnnData(sparse.csc_matrix(X.T)).write_h5ad("genes.h5ad")
    return ["genes.h5ad", "--transpose"]


def write_cell_ranger():
    matrix = sparse.csr_array(np.column_stack([X[:, 0], X]))
    with h5py.File("counts.h5", "w") as file:
        for part in ("data", "indices", "indptr"):
            file[f"matrix/{part}"] = getattr(matrix, part)
        file["matrix/shape"] = matrix.shape[::-1]
        file["matrix/barcodes"] = [f"c{row}".encode() for row in range(len(X))]
        file["matrix/features/name"] = [f"g{column}".encode() for column in range(49)]
        file["matrix/features/feature_type"] = [b"Antibody Capture"] + [b"Gene Expression"] * 48
    return ["counts.h5"]


@pytest.mark.filterwarnings("ignore:Writing zarr v2")
@pytest.mark.parametrize(
    "write",
    [
        write_npy,
        write_transposed_npy,
        write_hdf5,
        write_zarr_group,
        write_anndata_zarr,
        write_transposed_h5ad,
        write_cell_ranger,
    ],
)
def test_every_format_is_read_as_in_one_process(write, model_file, on_cluster):
    arguments = ["transform", model_file, *write()]
    assert main([*arguments, "-o", "alone.csv"]) == 0
    assert main([*arguments, "-o", "cluster.csv", *on_cluster]) == 0
    assert_same_table("alone.csv", "cluster.csv")
    expected = iso.load(model_file).transform(X)
    np.testing.assert_allclose(pd.read_csv("cluster.csv")[FACTORS], expected, atol=1e-6)


def assert_refused(arguments, message, capsys, status=1):
    assert main([*arguments, "-o", "out"]) == status
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("value", "flags", "message"),
    [
        (np.nan, [], "NaN, first at row 1234, column 5"),
        (np.nan, ["--sample-size", "300"], "NaN, first at row 1234, column 5"),
        (-1, ["--log"], "row 1234, column 5"),
        (-1, ["--log", "--sample-size", "1400"], "row 1234, column 5"),
    ],
)
def test_a_bad_value_is_named_by_its_row(value, flags, message, on_cluster, capsys):
    bad = np.abs(X)
    bad[1234, 5] = value
    np.save("bad.npy", bad)
    assert_refused(["fit", "bad.npy", *flags, *on_cluster], message, capsys)


def test_a_bad_value_leaves_an_earlier_table_as_it_was(model_file, on_cluster, capsys):
    np.save("bad.npy", np.vstack([X, np.full((1, 48), np.inf)]))
    Path("old.csv").write_text("old")
    assert main(["transform", model_file, "bad.npy", "-o", "old.csv", "--force", *on_cluster]) == 1
    assert "infinity, first at row 1500" in capsys.readouterr().err
    assert Path("old.csv").read_text() == "old"


@pytest.mark.parametrize("kept_bytes", [0, 60])
def test_a_broken_image_is_named(kept_bytes, on_cluster, capsys):
    save_images(500)
    broken = Path("images/img432.png")
    broken.write_bytes(broken.read_bytes()[:kept_bytes])
    assert_refused(["fit", "images", *on_cluster], "error: images: img432.png ", capsys)


def test_a_damaged_chunk_is_named_by_its_rows(on_cluster, capsys):
    zarr.open("rows.zarr", mode="w", shape=X.shape, chunks=(500, 48), dtype="f4")[...] = X
    chunks = [path for path in Path("rows.zarr").rglob("0") if path.is_file()]
    (sorted(chunks)[1] if chunks else Path("rows.zarr/1.0")).write_bytes(b"damaged")
    assert_refused(["fit", "rows.zarr", *on_cluster], "in rows 500 to 999", capsys)


def test_what_cannot_be_read_in_blocks_is_refused(on_cluster, capsys):
    np.savetxt("rows.csv", X[:100], delimiter=",")
    assert_refused(["fit", "rows.csv", *on_cluster], "--scheduler read only Zarr", capsys)
    assert_refused(["fit", write_transposed_h5ad()[0], *on_cluster], "CSR", capsys)
    assert_refused(["fit", *write_npy(), "--key", "X", *on_cluster], "--key does not", capsys)


def test_flags_that_contradict_each_other_are_refused(capsys):
    command = ["fit", *write_npy()]
    assert_refused([*command, "--sample-size", "500"], "--sample-size applies only", capsys)
    assert_refused([*command, "--workers", "2", "--scheduler", "x"], "not allowed", capsys, 2)
    assert_refused([*command, "--scheduler", ""], "the address is empty", capsys, 2)


def test_an_unreachable_scheduler(monkeypatch, capsys):
    monkeypatch.setattr("isofactor._blocks.clusters._SECONDS_TO_CONNECT", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
    message = f"Cannot reach a Dask scheduler at {address}"
    assert_refused(["fit", *write_npy(), "--scheduler", address], message, capsys)


def test_without_dask_the_error_names_the_extra(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "isofactor._blocks.clusters")
    assert_refused(["fit", *write_npy(), "--workers", "2"], "isofactor[dask]", capsys)


def test_a_local_cluster_listens_only_on_the_loopback(client):
    processes = [psutil.Process(), *map(psutil.Process, client.run(psutil.os.getpid).values())]
    sockets = [found for process in processes for found in process.net_connections()]
    assert {found.laddr.ip for found in sockets if found.status == "LISTEN"} == {"127.0.0.1"}
    assert not client.cluster.scheduler.http_application.applications


def test_the_command_starts_its_own_worker_and_gives_what_two_give(on_cluster):
    arguments = ["fit", *write_npy(), "--sample-size", "900", "--quiet"]
    command = [sys.executable, "-m", "isofactor", *arguments, "-o", "one", "--workers", "1"]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (finished.returncode, finished.stdout, finished.stderr) == (0, "", "")
    assert main([*arguments, "-o", "two", *on_cluster]) == 0
    assert_same_table("one/factors.csv", "two/factors.csv")


@pytest.mark.parametrize("moment", ["Cluster.__enter__", "Client.persist"])
def test_ctrl_c_in_a_terminal_stops_the_workers_without_a_traceback(moment):
    """A terminal signals the whole process group. `moment` is a method that sends it."""
    script = f"""
import os, signal, sys
from distributed import Client
from distributed.deploy import Cluster
from isofactor._cli import main

def pressing(*arguments, method={moment}, **options):
    os.killpg(0, signal.SIGINT)
    return method(*arguments, **options)

{moment} = pressing
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(main(["fit", *{write_npy()!r}, "--workers", "1", "--quiet", "-o", "out"]))
"""
    # The pipes close only when every worker has gone too.
    finished = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, start_new_session=True
    )
    assert (finished.returncode, finished.stderr) == (130, "isofactor: error: interrupted.\n")
    assert not Path("out").exists()


@pytest.mark.parametrize("form", [{"zarr_format": 2}, {}, {"shards": (500, 48)}])
def test_a_half_copied_zarr_store_gets_a_notice(form, model_file, on_cluster, capsys):
    chunks = (100, 48) if "shards" in form else (500, 48)
    zarr.create_array("rows.zarr", shape=X.shape, chunks=chunks, dtype="f4", **form)[...] = X
    command = ["transform", model_file, "rows.zarr", "-o", "out.csv", "--force", *on_cluster]
    assert main(command) == 0
    assert "lacks" not in capsys.readouterr().err
    Path("rows.zarr", "1.0" if "zarr_format" in form else "c/1/0").unlink()
    assert main(command) == 0
    assert "lacks 1 of the array's 3 chunk files" in capsys.readouterr().err
    with pytest.warns(UserWarning, match="lacks 1 of"):
        iso.read("rows.zarr")


def test_a_recording_is_smoothed_across_blocks(on_cluster):
    rows, truth = noisy_billiard(2000, noise=0.1)
    np.save("log.npy", rows)
    named = ["-d", "2", "--method", "geodesic", "-k", "12", "--sample-size", "1500"]
    assert main(["fit", "log.npy", "--time", "rows", "-o", "out", *named, *on_cluster]) == 0
    assert main(["transform", "out", "log.npy", "-o", "here.csv"]) == 0
    assert main(["transform", "out", "log.npy", "-o", "there.csv", *on_cluster]) == 0
    found, *others = (pd.read_csv(f)[FACTORS] for f in ("out/factors.csv", "here.csv", "there.csv"))
    assert mcc(found, truth, "spearman") > 0.96
    for other in others:
        np.testing.assert_allclose(other, found, atol=1e-4)
