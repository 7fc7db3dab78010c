"""Loads a pretrained vision network through transformers, and runs it."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from inspect import signature
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from ..._util.errors import InputError
from ..._util.types import Floats
from .weights import Weights, import_vision

_Item = TypeVar("_Item")
# Pixels on the side of a patch, for a convolutional network, which names none.
_USUAL_PATCH = 16
# ImageNet's, for a network that comes with no processor.
_USUAL_MEAN, _USUAL_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_NO_CODE = {"trust_remote_code": False, "local_files_only": True}
# Dask's threads ask at once, and transformers changes global state while it loads.
_LOADING = threading.Lock()


@dataclass(frozen=True)
class Network:
    module: Any
    source: str
    device: str

    @classmethod
    def of(cls, weights: Weights, device: str) -> "Network":
        with _LOADING:
            return cls(_loaded(weights, device), weights.source, device)

    @property
    def named_patch(self) -> int:
        size = getattr(self.module.config, "patch_size", None)
        return size if isinstance(size, int) else _USUAL_PATCH

    @cached_property
    def patch(self) -> int:
        """A convolutional network may name one too, but that is only its first layer's."""
        blank = np.zeros((1, *[max(64 // self.named_patch, 2) * self.named_patch] * 2, 3))
        is_map = self._run(blank, self.named_patch).last_hidden_state.ndim == 4
        return _USUAL_PATCH if is_map else self.named_patch

    def feature_maps(self, images: Floats, patch: int, first_token: int) -> Floats:
        """The last layer, as (n, rows, columns, features), for (n, height, width, 3)."""
        states = self._run(images, patch).last_hidden_state.cpu().numpy()
        if states.ndim == 4:
            return np.moveaxis(states, 1, 3)
        rows, columns = (side // patch for side in images.shape[1:3])
        first = states.shape[1] - rows * columns if first_token < 0 else first_token
        return states[:, first : first + rows * columns].reshape(len(images), rows, columns, -1)

    def first_token(self, height: int, width: int, patch: int) -> int:
        """Where the patches' tokens begin. Some patches are lit, to see which token each moves."""
        rows, columns = height // patch, width // patch
        lit = np.array([0, 1, columns, rows * columns - 1])
        cells = np.r_[np.zeros((1, rows * columns)), np.eye(rows * columns)[lit]]
        images = np.kron(cells.reshape(-1, rows, columns, 1), np.ones((1, patch, patch, 3)))
        output = self._run(images, patch, output_hidden_states=True)
        if output.last_hidden_state.ndim == 4:
            return 0
        tokens = output.hidden_states[0].cpu().numpy()
        firsts = abs(tokens[1:] - tokens[0]).sum(axis=-1).argmax(axis=1) - lit
        if tokens.shape[:-1] != output.last_hidden_state.shape[:-1] or np.ptp(firsts):
            raise ValueError("its last layer has no token for each patch, in their order")
        return int(firsts[0])

    def _run(self, images: Floats, patch: int, **options: Any) -> Any:
        torch, takes = import_vision("torch"), signature(self.module.forward).parameters
        pixels = torch.from_numpy(np.ascontiguousarray(np.moveaxis(images, 3, 1), np.float32))
        if "interpolate_pos_encoding" in takes:
            options["interpolate_pos_encoding"] = True
        if "noise" in takes:  # A masked autoencoder sorts the patches by it.
            order = torch.arange(images[0, ::patch, ::patch, 0].size, device=self.device)
            options["noise"] = order.float().expand(len(images), -1)
        with torch.inference_mode():
            return self.module(pixel_values=pixels.to(self.device), **options)


def normalisation(weights: Weights) -> tuple[Floats, Floats, bool]:
    """The mean and the spread that the network's processor takes out, and whether blue is first."""
    if not weights.has_processor:
        return np.array(_USUAL_MEAN), np.array(_USUAL_SPREAD), False
    with _LOADING, _loading(weights) as transformers:
        processor = transformers.AutoImageProcessor.from_pretrained(weights.folder, **_NO_CODE)
        colours = [Image.new("RGB", (64, 64), name) for name in ("black", "white", "blue")]
        shown = np.asarray(processor(colours, return_tensors="pt")["pixel_values"], float)
    black, white, blue = shown[..., shown.shape[-2] // 2, shown.shape[-1] // 2].reshape(3, -1)
    spread = 1 / (white - black)
    return -black * spread, spread, bool(np.argmax((blue - black) * spread) == 0)


def is_available(device: str) -> bool:
    if device == "cpu":
        return True
    return int(device.partition(":")[2] or 0) < int(import_vision("torch").cuda.device_count())


@contextmanager
def in_parallel(
    work: Callable[[_Item], Floats], items: Iterable[_Item], threads: int
) -> Iterator[Iterator[Floats]]:
    """Each item gets one thread, since torch's own threads would change its rounding."""
    torch = import_vision("torch")
    before = torch.get_num_threads()
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(before)


@lru_cache(maxsize=1)
def _loaded(weights: Weights, device: str) -> Any:
    import_vision("torch")
    with _loading(weights) as transformers:
        config = transformers.AutoConfig.from_pretrained(weights.folder, **_NO_CODE)
        if getattr(config, "quantization_config", None):
            raise ValueError("quantised weights need kernels from the hub")
        config.mask_ratio = 0.0  # A masked autoencoder would drop most patches at random.
        module, report = transformers.AutoModel.from_pretrained(
            weights.folder,
            config=config,
            use_safetensors=True,
            output_loading_info=True,
            # Each of these could fetch a kernel from the hub and run it, as config.json may ask.
            attn_implementation=None,
            experts_implementation=None,
            use_kernels=False,
            **_NO_CODE,
        )
    # transformers fills gaps with random numbers. Only the pooler comes after the last layer.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise InputError(
            f"The weights in {weights.source} lack {len(missing)} of the network's tensors, such "
            f"as {missing[0]}."
        )
    module = getattr(module, "vision_model", module)  # Of a model for both images and text.
    if "pixel_values" not in signature(module.forward).parameters:
        raise InputError(f"The network in {weights.source} does not take images.")
    return module.float().eval().to(device)


@contextmanager
def _loading(weights: Weights) -> Iterator[Any]:
    """transformers, which would draw a bar and list the unused weights of a classifier's head."""
    transformers = import_vision("transformers")
    logging = transformers.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield transformers
    except MemoryError:
        raise
    except Exception as error:  # Each architecture fails in a way of its own.
        raise InputError(
            f"The network in {weights.source} cannot be loaded. It must be one that transformers "
            f"has built in, since no code is run from the hub or the folder ({error})."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
