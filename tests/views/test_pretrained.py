"""Pretrained networks as views: tiny ones that are made here, and the real DINOv2 once."""

import json
import pickle
import shutil
import subprocess
import sys
import tracemalloc

import dask
import dask.array as da
import huggingface_hub
import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from drawn_sprites import wandering_discs
from PIL import Image
from safetensors.torch import load_file, save_file
from sklearn.datasets import load_sample_image
from transformers.integrations import hub_kernels

import isofactor as iso
from isofactor._cli import main
from isofactor._util.beside import Beside
from isofactor._views.catalogue import requested_views
from isofactor._views.chain import ViewChain, read_for

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

QUICK = {"method": "geodesic", "n_neighbors": 12}
SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
GREY, TRUTH = wandering_discs(200, height=32, width=44)
BYTES = np.round(255 * GREY).astype("u1")
FEW = BYTES[:20]


def made(folder, config, seed=0, **saving):
    torch.manual_seed(seed)
    transformers.AutoModel.from_config(config).save_pretrained(folder, **saving)
    return f"hub:{folder}"


def tiny_dinov2(folder, seed=0, **saving):
    config = transformers.Dinov2Config(patch_size=4, image_size=16, **SMALL)
    return made(folder, config, seed, **saving)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return tiny_dinov2(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def own_copy(tiny, tmp_path):
    return shutil.copytree(tiny.removeprefix("hub:"), tmp_path / "network")


def features(view, images, **beside):
    views = requested_views(view)[0]
    X = read_for(views, images, 1)
    return ViewChain(X.sample_shape).extended(views, X, Beside(**beside))[1].values


def score(found, truth=TRUTH):
    return iso.metrics.mcc(found, truth, "spearman")


def test_the_real_weights_follow_a_camera_under_changing_light():
    photograph, x = load_sample_image("china.jpg"), 8 * np.arange(24)
    light = np.random.default_rng(0).uniform(0.5, 1, (24, 1, 1, 1))
    images = light * np.stack([photograph[100:300, left : left + 260] for left in x])
    model = iso.Disentangler(1, view="dinov2", method="geodesic", n_neighbors=5).fit(images)
    assert score(model.embedding_, x[:, None]) > 0.97


def test_fit_transform_and_inverse(tiny):
    large = BYTES.repeat(2, 1).repeat(2, 2)
    model = iso.Disentangler(view=tiny, **QUICK).fit(large[:170])
    assert model.view_ == tiny
    assert score(np.vstack([model.embedding_, model.transform(large[170:])])) > 0.95
    assert np.abs(model.inverse_transform(model.embedding_[:5]) - large[:5]).mean() < 8
    with pytest.warns(UserWarning, match="2 of the images lie far outside the range"):
        model.transform(257.0 * large[:2])


def test_every_form_of_one_image_gives_the_same_features(tiny):
    colour = FEW[..., None].repeat(3, 3)
    forms = [FEW / 255, 16 * FEW.astype("u2"), FEW.astype(">i2") - 99, FEW[..., None], colour]
    forms += [colour[..., :2], np.moveaxis(colour, 3, 1), np.insert(colour, 3, 255, axis=3)]
    for images in forms:
        np.testing.assert_allclose(features(tiny, images), features(tiny, FEW), atol=1e-4)


def test_what_is_transparent_does_not_count(tiny):
    images = np.random.default_rng(0).integers(0, 256, (2, 20, 32, 44, 4))
    images[..., 3], images[:, FEW > 0, :3] = FEW, 200
    np.testing.assert_allclose(*(features(tiny, each) for each in images), atol=1e-4)


@pytest.mark.parametrize("sides", [(1, 1), (5, 700), (301, 203)])
def test_any_size_and_aspect(tiny, sides):
    found = features(tiny, np.random.default_rng(0).random((3, *sides)))
    assert found.shape[1] <= 30 * SMALL["hidden_size"]
    assert len(np.unique(found, axis=0)) == 3


def test_threads_change_nothing_and_progress_is_told(tiny):
    steps = []
    found = features(tiny, FEW, threads=3, progress=steps.append)
    np.testing.assert_array_equal(found, features(tiny, FEW))
    assert "features of image 17 of 20" in steps


def test_large_images_are_never_all_widened(tiny):
    images = BYTES[:100].repeat(24, 1).repeat(24, 2)
    features(tiny, FEW)
    tracemalloc.start()
    iso.Disentangler(view=tiny, **QUICK).fit(images)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < images.nbytes / 3


def test_other_architectures_and_shards(tiny, tmp_path):
    vit = transformers.ViTConfig(patch_size=4, image_size=16, intermediate_size=16, **SMALL)
    resnet = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4)
    for name, config in {"vit": vit, "resnet": resnet}.items():
        assert len(np.unique(features(made(tmp_path / name, config), FEW), axis=0)) == 20
    sharded = tiny_dinov2(tmp_path / "shards", max_shard_size="5KB")
    np.testing.assert_array_equal(features(sharded, FEW), features(tiny, FEW))


def test_a_model_knows_its_weights_without_holding_them(own_copy, tmp_path):
    model = iso.Disentangler(view=f"hub:{own_copy}", **QUICK).fit(BYTES)
    iso.save(model, tmp_path / "m.npz")
    assert b"torch" not in pickle.dumps(model).replace(str(tmp_path).encode(), b"")
    copies = iso.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(model))
    for copy in copies:
        np.testing.assert_allclose(copy.transform(FEW), model.embedding_[:20], atol=1e-3)
    tiny_dinov2(own_copy, seed=1)
    for copy in copies:
        with pytest.raises(ValueError, match="fitted with other weights"):
            copy.transform(FEW)
    shutil.rmtree(own_copy)
    with pytest.raises(ValueError, match="which is no folder"):
        model.transform(FEW)


def test_pickled_and_partial_weights_are_refused(own_copy):
    file = own_copy / "model.safetensors"
    tensors = {name: tensor.clone() for name, tensor in load_file(file).items()}
    torch.save(tensors, own_copy / "pytorch_model.bin")
    file.unlink()
    with pytest.raises(ValueError, match="other formats are not read"):
        features(f"hub:{own_copy}", FEW)
    save_file(dict(list(tensors.items())[1:]), file)
    with pytest.raises(ValueError, match="lack 1 of the network's tensors"):
        features(f"hub:{own_copy}", FEW)


def test_code_in_the_folder_is_not_run(own_copy):
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (own_copy / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    (own_copy / "own.py").write_text(f"open({str(own_copy / 'ran')!r}, 'w')")
    with pytest.raises(ValueError, match="no code is run"):
        features(f"hub:{own_copy}", FEW)
    assert not (own_copy / "ran").exists()


def test_errors_say_what_to_do(tiny, tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="needs images"):
        features("dinov2", FEW.reshape(20, -1))
    with pytest.raises(ValueError, match='"hub:NAME"'):
        features("hub:", FEW)
    with pytest.raises(RuntimeError, match="torch sees no such GPU"):
        features(tiny, FEW, device="cuda:99")

    def unreachable(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    with pytest.raises(ValueError, match=r'hf download facebook/dinov2-small.*view="hub:FOLDER"'):
        features("dinov2", FEW)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(ModuleNotFoundError, match=r"isofactor\[vision\]"):
        features("dinov2", FEW)


def test_a_doubtful_fit_of_images_advises_the_view_and_imports_nothing():
    program = """
import sys, numpy as np, isofactor as iso
X = np.random.default_rng(0).random((60, 16, 16))
for shaped in X, X.reshape(60, -1):
    print('view="dinov2"' in str(iso.Disentangler(1).fit(shaped).diagnostics_))
print({"torch", "transformers", "huggingface_hub"} & set(sys.modules))
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout.split() == ["True", "False", "set()"], run.stderr


def test_on_blocks(tiny):
    with dask.config.set(scheduler="threads", num_workers=2):
        blocks = da.from_array(BYTES, (70, -1, -1))
        model = iso.Disentangler(view=tiny, sample_size=150, **QUICK).fit(blocks)
        assert score(model.embedding_) > 0.95
        np.testing.assert_allclose(model.transform(blocks).compute(), model.embedding_, atol=1e-3)


def test_the_command(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for number, pixels in enumerate(BYTES):
        Image.fromarray(pixels).save(f"in/{number}.png")
    flags = ["-d", "2", "--method", "geodesic", "-k", "12", "--view", tiny]
    assert main(["fit", "in", *flags, "-o", "out"]) == 0
    assert main(["transform", "out/model.npz", "in", "-o", "again.csv"]) == 0
    for table in ("out/factors.csv", "again.csv"):
        assert score(pd.read_csv(table).filter(like="factor_")) > 0.95


def edit_json(file, **entries):
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | entries))


@pytest.mark.parametrize("key", ["attn_implementation", "_attn_implementation_internal"])
def test_a_config_cannot_name_a_kernel(tiny, own_copy, key, monkeypatch):
    asked = []
    monkeypatch.setattr(hub_kernels, "get_kernel", lambda *name, **_: asked.append(name))
    edit_json(own_copy / "config.json", **{key: "someone/attention"})
    np.testing.assert_array_equal(features(f"hub:{own_copy}", FEW), features(tiny, FEW))
    assert not asked


def test_quantised_weights_are_refused(own_copy):
    edit_json(own_copy / "config.json", quantization_config={"quant_method": "mxfp4"})
    with pytest.raises(ValueError, match="quantised weights"):
        features(f"hub:{own_copy}", FEW)


def patch_view(view, images=FEW):
    views = requested_views(view)[0]
    X = read_for(views, images, 1)
    return ViewChain(X.sample_shape).extended(views, X, Beside())[0].views[-1]


def test_the_processor_gives_the_normalisation_in_either_file(own_copy):
    own = {"image_processor_type": "BitImageProcessor", "image_mean": [0.1, 0.2, 0.3]}
    edit_json(own_copy / "processor_config.json", image_processor=own)
    np.testing.assert_allclose(patch_view(f"hub:{own_copy}").mean, [0.1, 0.2, 0.3], atol=1e-6)
    (own_copy / "processor_config.json").unlink()
    edit_json(own_copy / "preprocessor_config.json", **own, do_normalize=False)
    view = patch_view(f"hub:{own_copy}")
    np.testing.assert_allclose([view.mean, view.spread], [[0] * 3, [1] * 3], atol=1e-6)
    assert not view.is_blue_first
    edit_json(own_copy / "preprocessor_config.json", image_processor_type="MobileViTImageProcessor")
    assert patch_view(f"hub:{own_copy}").is_blue_first


TOKENS = {"patch_size": 4, "intermediate_size": 16, **SMALL}
ARCHITECTURES = {
    "ConvNext": {"hidden_sizes": [8] * 4, "depths": [1] * 4},
    "Yolos": {"image_size": [16, 16], "num_detection_tokens": 30, **TOKENS},
    "ViTMAE": {"image_size": 16, **TOKENS},
    "Dinov2WithRegisters": {"image_size": 16, "patch_size": 4, **SMALL},
}


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_features_keep_the_layout_of_the_picture(name, tmp_path):
    config = getattr(transformers, f"{name}Config")(**ARCHITECTURES[name])
    view = patch_view(made(tmp_path, config), FEW[:, :, :32])
    network, images = view._network(Beside()), np.zeros((3, view.height, view.width, 3))
    third = view.height // 3
    images[1, :third, -third:] = images[2, -third:, :third] = 1
    maps = network.feature_maps(images, view.patch, view.first_token)
    side = maps.shape[1]
    assert side >= 4
    for change, corner in zip(abs(maps[1:] - maps[0]).sum(axis=3), [(0, 1), (1, 0)], strict=True):
        assert (
            tuple(2 * np.array(np.unravel_index(change.argmax(), change.shape)) // side) == corner
        )


def test_a_small_patch_in_a_convolutional_network_does_not_shrink_the_picture(tmp_path):
    config = transformers.MobileViTConfig(hidden_sizes=[8] * 3, neck_hidden_sizes=[8] * 7)
    view = patch_view(made(tmp_path, config), FEW[:, :, :32])
    assert (config.patch_size, view.height, view.n_features) == (2, 144, 5 * 5 * 8)


def test_a_network_that_merges_its_patches_is_refused(tmp_path):
    config = transformers.SwinConfig(embed_dim=8, depths=[1, 1], num_heads=[1, 1], window_size=2)
    with pytest.raises(ValueError, match="no token for each patch"):
        features(made(tmp_path, config), FEW)


def test_a_model_keeps_to_the_commit_that_it_was_fitted_with(tmp_path, monkeypatch):
    repository, (old, new) = tmp_path / "models--lab--net", ("a" * 40, "b" * 40)
    for seed, commit in enumerate((old, new)):
        tiny_dinov2(repository / "snapshots" / commit, seed)
        (absent := repository / ".no_exist" / commit).mkdir(parents=True)
        for file in ("preprocessor_config.json", "processor_config.json"):
            (absent / file).touch()
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(old)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    model = iso.Disentangler(view="hub:lab/net", **QUICK).fit(BYTES)
    first = features("hub:lab/net", FEW)
    (repository / "refs" / "main").write_text(new)
    np.testing.assert_allclose(model.transform(FEW), model.embedding_[:20], atol=1e-3)
    np.testing.assert_array_equal(features(f"hub:lab/net@{old}", FEW), first)
    assert not np.allclose(features("hub:lab/net", FEW), first)
