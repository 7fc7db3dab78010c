import os
import pickle
from argparse import Namespace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from untrained_stylegan2 import untrained_tensors

from isofactor import gan

OLD_FORMAT = {"_use_new_zipfile_serialization": False}


def images(path):
    return gan.load_stylegan2(path)(np.random.default_rng(0).standard_normal((2, 8)))


def prefixed(prefix, tensors):
    return {prefix + name: tensor for name, tensor in tensors.items()}


def without(part, tensors):
    return {name: tensor for name, tensor in tensors.items() if part not in name}


def training_checkpoint(tensors):
    layer = torch.nn.Linear(2, 1)
    optimiser = torch.optim.Adam(layer.parameters())
    layer(torch.ones(2)).backward()
    optimiser.step()
    return {
        "g": {name: 2 * tensor for name, tensor in tensors.items()},
        "d": layer.state_dict(),
        "g_ema": tensors,
        "g_optim": optimiser.state_dict(),
        "args": Namespace(size=16, path="faces", ckpt=None, lr=0.002),
        "ada_aug_p": 0.1,
    }


LAYOUTS = {
    "training": training_checkpoint,
    "converted": lambda t: {"g_ema": t, "latent_avg": torch.ones(8)},
    "bare": lambda t: t,
    "parallel": lambda t: {"g_ema": prefixed("module.", t)},
    "compiled": lambda t: prefixed("_orig_mod.module.", t),
    "float64": lambda t: {name: torch.nn.Parameter(x.double()) for name, x in t.items()},
    "no blur kernels": lambda t: without("kernel", t),
}


@pytest.mark.parametrize("options", [{}, OLD_FORMAT], ids=["zip", "old"])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_checkpoints_as_people_save_them_agree(checkpoint, saved, tensors, layout, options):
    assert torch.equal(images(saved(layout(tensors), "other.pkl", **options)), images(checkpoint))


@pytest.mark.parametrize("prefix", ["", "g_ema."])
def test_safetensors_agree_whatever_the_name(checkpoint, tensors, tmp_path, prefix):
    others = {"d.weight": torch.ones(2)} if prefix else {}
    contents = {**prefixed(prefix, tensors), **others, "latent_avg": torch.ones(8)}
    save_file(contents, tmp_path / "weights.bin")
    assert torch.equal(images(str(tmp_path / "weights.bin")), images(checkpoint))


def test_half_precision_is_computed_in_single(checkpoint, saved, tensors):
    half = images(saved({name: tensor.half() for name, tensor in tensors.items()}, "half.pt"))
    torch.testing.assert_close(half, images(checkpoint), atol=0.01, rtol=0)


def test_missing_noise_maps_are_fixed_and_announced(saved, tensors):
    path = saved({"g_ema": without("noises", tensors)})
    with pytest.warns(UserWarning, match="no noise maps"):
        first, second = images(path), images(path)
    silent = {name: 0 * t if "noises" in name else t for name, t in tensors.items()}
    assert torch.equal(first, second)
    assert not torch.allclose(first, images(saved(silent)), atol=1e-3)


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.makedirs, (self.path,)


@pytest.mark.parametrize("options", [{}, OLD_FORMAT], ids=["zip", "old"])
def test_code_in_a_checkpoint_is_named_and_not_run(saved, tensors, tmp_path, monkeypatch, options):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    path = saved({"g_ema": tensors, "args": Namespace(x=MakesAFolder(tmp_path / "ran"))}, **options)
    with pytest.raises(ValueError, match=r"would call os\.makedirs") as error:
        gan.load_stylegan2(path)
    assert "weights_only" not in str(error.value)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_a_pickle_is_refused_with_advice(tmp_path, protocol):
    (tmp_path / "network.pkl").write_bytes(pickle.dumps(MakesAFolder(tmp_path / "ran"), protocol))
    with pytest.raises(ValueError, match=r"NVIDIA's \.pkl.*convert_weight\.py"):
        gan.load_stylegan2(tmp_path / "network.pkl")
    assert not (tmp_path / "ran").exists()


def test_the_callers_own_allowances_are_left_as_they_were(checkpoint):
    gan.load_stylegan2(checkpoint)
    assert Namespace not in torch.serialization.get_safe_globals()
    with torch.serialization.safe_globals([Namespace]):
        gan.load_stylegan2(checkpoint)
        assert Namespace in torch.serialization.get_safe_globals()


def test_an_unsafe_torch_reads_only_safetensors(checkpoint, tensors, tmp_path, monkeypatch):
    expected = images(checkpoint)
    save_file(tensors, tmp_path / "weights.safetensors")
    monkeypatch.setattr(torch, "__version__", "2.9.1+cpu")
    with pytest.raises(ValueError, match="cannot open a checkpoint safely"):
        gan.load_stylegan2(checkpoint)
    assert torch.equal(images(tmp_path / "weights.safetensors"), expected)


@pytest.mark.parametrize("kind", ["zip", "old", "safetensors"])
def test_a_file_cut_anywhere_is_called_cut_off(saved, tensors, kind):
    path = saved(tensors, **(OLD_FORMAT if kind == "old" else {}))
    if kind == "safetensors":
        save_file(tensors, path)
    whole = path.read_bytes()
    for length in np.linspace(20, len(whole) - 1, 25, dtype=int):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match=r"generator\.pt: the file is cut off"):
            gan.load_stylegan2(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"a,b\n1,2\n", "neither a PyTorch checkpoint nor a safetensors file"),
        (b"\n<!DOCTYPE html><html>Quota exceeded", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
)
def test_other_files_are_named(tmp_path, content, message):
    (tmp_path / "file.pt").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        gan.load_stylegan2(tmp_path / "file.pt")


def replaced(name, change):
    return lambda t: {**t, name: change(t[name])}


FAULTS = {
    "holds a Tensor": lambda t: torch.ones(3),
    "It holds g, d": lambda t: {"g": t, "d": {}},
    "It holds nothing": lambda t: {"g_ema": {}},
    "would call torch.nn.modules.linear.Linear": lambda t: {"g_ema": torch.nn.Linear(2, 2)},
    "convs.1.activate.bias is missing": lambda t: without("convs.1.activate", t),
    "noises.noise_3 is missing": lambda t: without("noise_3", t),
    "lacks: .*convs.3.conv": lambda t: without("convs.2.", t),
    "lacks: iwt.ll": lambda t: {**t, "iwt.ll": torch.ones(2, 2)},
    r"to_rgb1.bias has the shape \(3,\), .* \(1, 3, 1, 1\)": replaced(
        "to_rgb1.bias", torch.flatten
    ),
    r"style.2.weight has the shape \(0, 8\)": replaced("style.2.weight", lambda x: x[:0]),
    "input.input holds NaN": replaced("input.input", lambda x: x / 0),
    "style.1.bias is not a plain tensor": replaced("style.1.bias", torch.Tensor.long),
    "style.2.bias is not a plain tensor": replaced("style.2.bias", torch.Tensor.tolist),
    "input.input is not a plain tensor": replaced("input.input", lambda x: x.to("meta")),
    "weights would need about": replaced("style.1.bias", lambda x: x[:1].expand(10**15)),
}


@pytest.mark.parametrize(("message", "spoil"), FAULTS.items(), ids=range(len(FAULTS)))
def test_wrong_contents_are_named(saved, tensors, message, spoil):
    with pytest.raises(ValueError, match=message):
        gan.load_stylegan2(saved(spoil(tensors)))


def test_an_image_too_large_for_memory_is_refused(saved, monkeypatch):
    path = saved(untrained_tensors(channels=(2,) * 6, w_dim=2, depth=1))
    monkeypatch.setattr("isofactor._util.runtime.memory_limit", lambda: 4e5)
    with pytest.raises(ValueError, match="one image of 128x128 would need"):
        gan.load_stylegan2(path)


def test_a_missing_last_mapping_layer_is_announced(saved):
    whole = untrained_tensors(channels=(4,), w_dim=8, depth=8)
    with pytest.warns(UserWarning, match=r"last mapping layer in .* is style\.7.* missing"):
        gan.load_stylegan2(saved({"g_ema": without("style.8", whole)}))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("witness", ["g", "args", "flat"])
def test_the_rest_of_a_checkpoint_settles_the_depth_of_the_mapping(saved, witness):
    whole = untrained_tensors(channels=(4,), w_dim=8, depth=3)

    def load(tensors):
        if witness == "flat":
            return gan.load_stylegan2(saved(prefixed("g_ema.", tensors) | prefixed("g.", whole)))
        rest = {"g": whole, "args": Namespace(n_mlp=3)}[witness]
        return gan.load_stylegan2(saved({"g_ema": tensors, witness: rest}))

    assert load(whole).z_dim == 8
    with pytest.raises(ValueError, match=r"style\.3 is missing"):
        load(without("style.3", whole))
