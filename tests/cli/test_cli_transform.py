"""A model from the command line treats new files as it treated the first."""

import json
import pickle
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import isofactor as iso
from isofactor._cli import main
from isofactor.datasets import make_gene_sets, make_shapes_xy
from isofactor.metrics import mcc
from made_counts import make_counts

QUICK = "-d 2 --method geodesic -k 12"
FACTORS = ["factor_1", "factor_2"]
STORED = Path(__file__).parent / "stored"


def run(command):
    return main(command.split())


def fitted(folder="out"):
    return pd.read_csv(f"{folder}/factors.csv", index_col="id")


def transformed(command):
    assert run(f"transform {command} -o new.csv --force") == 0
    return pd.read_csv("new.csv", index_col="id")


def assert_same_factors(new, old, atol=1e-3):
    np.testing.assert_allclose(new[FACTORS], old.loc[new.index, FACTORS], atol=atol)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """A table, and the folder of its fit."""
    folder = tmp_path_factory.mktemp("table")
    levels = np.expm1(make_gene_sets(300, genes_per_factor=8)[0], dtype=float)
    frame = pd.DataFrame(levels, columns=[f"g{j}" for j in range(16)]).rename(index=lambda i: 7 * i)
    frame.assign(day=np.arange(300) % 5).to_csv(folder / "t.csv", index_label="tube")
    flags = f"--id-column tube --aside day --log --standardize {QUICK}"
    assert run(f"fit {folder}/t.csv -o {folder}/out {flags}") == 0
    return frame.rename_axis("tube"), folder / "out"


def test_columns_are_matched_by_name_and_scaled_as_in_the_fit(table, capsys):
    frame, out = table
    frame.iloc[50:10:-1, ::-1].assign(extra=[None, 1.5] * 20).to_csv("t.tsv.gz", sep="\t")
    new = transformed(f"{out}/model.npz t.tsv.gz")
    assert (list(new), list(new.index)) == (
        [*FACTORS, "outlier", "score"],
        list(frame.index[50:10:-1]),
    )
    assert_same_factors(new, fitted(out))
    assert 'does not use them: column "extra"' in capsys.readouterr().err


def test_one_row_and_a_column_that_counts_up_are_still_measurements(table):
    frame, out = table
    frame[4:5].to_csv("one.csv")
    assert_same_factors(transformed(f"{out} one.csv"), fitted(out))
    frame[:3].assign(g0=[0, 1, 2]).to_csv("three.csv")
    assert len(transformed(f"{out} three.csv")) == 3


def test_a_missing_column_is_named(table, capsys):
    frame, out = table
    frame.drop(columns="g3").to_csv("t.csv")
    assert run(f"transform {out} t.csv -o new.csv") == 1
    assert '1 of the model\'s 16 columns: "g3"' in capsys.readouterr().err
    assert not Path("new.csv").exists()


def test_unnamed_columns_go_by_position_with_a_notice(table, capsys):
    frame, out = table
    np.save("rows.npy", frame)
    np.save("narrow.npy", frame.iloc[:, :5])
    new = transformed(f"{out} rows.npy --json")
    np.testing.assert_allclose(new[FACTORS], fitted(out)[FACTORS], atol=1e-3)
    record = json.loads(capsys.readouterr().out)
    assert (record["n_samples"], record["files"]) == (300, ["new.csv"])
    assert "by position" in record["notices"][0]
    assert run(f"transform {out} narrow.npy -o other.csv") == 1
    assert "has 5 values, but the model was fitted on 16" in capsys.readouterr().err


def test_a_far_sample_is_marked(table):
    frame, out = table
    frame[:3].mul([1, 1, 1e4], axis=0).to_csv("t.csv")
    assert transformed(f"{out} t.csv")["outlier"].tolist() == [False, False, True]


def test_the_loaded_model_preprocesses_in_python_too(table):
    frame, out = table
    model = iso.load(out / "model.npz")
    for rows in (frame.to_numpy(), frame.iloc[:, ::-1].assign(note="text")):
        np.testing.assert_allclose(model.transform(rows), fitted(out)[FACTORS], atol=1e-3)
    np.testing.assert_allclose(model.inverse_transform(model.embedding_), frame, atol=0.05)


@pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
def test_a_model_saved_from_python_matches_its_column_names(table):
    frame = table[0]
    model = iso.Disentangler(2, method="geodesic", n_neighbors=12).fit(frame)
    iso.save(model, "model.npz")
    frame.iloc[:, ::-1].to_csv("t.csv")
    np.testing.assert_allclose(transformed("model.npz t.csv")[FACTORS], model.embedding_, atol=1e-3)


def test_a_category_is_named_and_written_as_whole_numbers(capsys):
    Z, site = np.random.default_rng(0).random((600, 2)), np.arange(600) % 3
    np.save("sheets.npy", np.c_[Z * [2, 1], 6 * np.eye(3)[site]])
    assert run("fit sheets.npy -o out -d 3") == 0
    *others, last = capsys.readouterr().out.splitlines()[:3]
    assert ("category" in str(others), last.endswith(", a category of 3 classes")) == (False, True)
    new = transformed("out sheets.npy --json")
    assert json.loads(capsys.readouterr().out)["categorical"] == [False, False, True]
    assert [own.kind for own in new.dtypes[:3]] == ["f", "f", "i"]
    assert new["factor_3"].tolist() == fitted()["factor_3"].tolist()
    assert pd.crosstab(site, new["factor_3"]).max().tolist() == [200] * 3


def test_an_existing_file_is_kept_without_force(table, capsys):
    table[0].to_csv("t.csv")
    Path("old.csv").write_text("earlier")
    assert run(f"transform {table[1]} t.csv -o old.csv") == 1
    assert "--force" in capsys.readouterr().err
    assert Path("old.csv").read_text() == "earlier"


def test_a_bad_model_file_gets_one_line_and_runs_no_code(table, capsys):
    class Trap:
        def __reduce__(self):
            return Path("ran").touch, ()

    frame, out = table
    frame.to_csv("t.csv")
    Path("cut.npz").write_bytes((out / "model.npz").read_bytes()[:2000])
    Path("pickled.npz").write_bytes(pickle.dumps(Trap()))
    np.savez("foreign.npz", header=np.array([Trap()]))
    with np.load(out / "model.npz") as arrays:
        np.savez("garbled.npz", **{**arrays, "view1/scale": np.ones(3)})
    for name in ("cut", "pickled", "foreign", "garbled", "missing"):
        assert run(f"transform {name}.npz t.csv -o new.csv") == 1
        assert capsys.readouterr().err.count("\n") == 1
    assert not Path("ran").exists()
    assert not Path("new.csv").exists()


def test_counts_keep_their_genes_and_their_orientation(capsys):
    counts, Z = make_counts(400)
    frame = pd.DataFrame(counts.toarray().astype(int)).add_prefix("g").add_prefix("c", axis=0)
    frame["rare"] = 0
    frame.T.to_csv("genes.csv")
    assert run(f"fit genes.csv -o out --transpose --counts --genes 150 {QUICK}") == 0
    assert mcc(fitted()[FACTORS], Z, "spearman") > 0.95
    assert "150 most variable features, 30 principal components" in capsys.readouterr().out

    deeper = 2 * frame.iloc[:30, -2::-1]
    deeper.T.to_csv("more.csv")
    assert_same_factors(transformed("out more.csv"), fitted())
    assert 'taken as zero: "rare"' in capsys.readouterr().err
    anndata.AnnData(deeper).write_h5ad("more.h5ad")
    assert run("transform out more.h5ad -o turned.csv") == 1
    assert "Add --no-transpose" in capsys.readouterr().err
    assert_same_factors(transformed("out more.h5ad --no-transpose"), fitted())
    deeper.iloc[:, :100].T.to_csv("few.csv")
    assert run("transform out few.csv -o few_factors.csv") == 1
    assert "lacks 101 of the model's 201 columns" in capsys.readouterr().err


def test_new_images_get_the_size_the_channels_and_the_depth_of_the_fit(capsys):
    images = np.uint8(255 * make_shapes_xy(200, size=24, blur=1)[0]).reshape(-1, 24, 24)
    forms = {
        "grey": images,
        "deep": images[:5] * np.uint16(257),
        "large_rgb": images[:5, :, :, None].repeat(2, 1).repeat(2, 2).repeat(3, 3),
        "red": images[:5, :, :, None] * np.uint8([1, 0, 0]),
    }
    for folder, stack in forms.items():
        Path(folder).mkdir()
        for row, image in enumerate(stack):
            Image.fromarray(image).save(f"{folder}/{row}.png")
    assert run(f"fit grey -o out --resize 12 {QUICK}") == 0
    for new in ("deep", "large_rgb", "grey/7.png"):
        assert_same_factors(transformed(f"out {new}"), fitted(), atol=0.05)
    assert run("transform out red -o red.csv") == 1
    assert "in colour" in capsys.readouterr().err


def test_the_stored_first_version_gives_its_stored_factors():
    new = transformed(f"{STORED}/version-1.npz {STORED}/version-1-input.csv")
    assert_same_factors(new, pd.read_csv(STORED / "version-1-factors.csv", index_col="id"), 1e-5)
