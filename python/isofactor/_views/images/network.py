"""Loads a pretrained vision network through transformers, and runs it."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from inspect import signature
from typing import Any, TypeVar

import numpy as np

from ..._util.errors import InputError
from ..._util.types import Floats
from .weights import Weights, import_vision

_Item = TypeVar("_Item")
# Pixels on the side of a patch, for a convolutional network, which names none.
_USUAL_PATCH = 16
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
    def patch(self) -> int:
        size = getattr(self.module.config, "patch_size", None)
        return size if isinstance(size, int) else _USUAL_PATCH

    def feature_maps(self, images: Floats) -> Floats:
        """The last layer, as (n, rows, columns, features), for (n, height, width, 3)."""
        torch = import_vision("torch")
        pixels = torch.from_numpy(np.ascontiguousarray(np.moveaxis(images, 3, 1), np.float32))
        asks = "interpolate_pos_encoding" in signature(self.module.forward).parameters
        options = {"interpolate_pos_encoding": True} if asks else {}
        with torch.inference_mode():
            output = self.module(pixel_values=pixels.to(self.device), **options)
        states = output.last_hidden_state.cpu().numpy()
        if states.ndim == 4:
            return np.moveaxis(states, 1, 3)
        rows, columns = (side // self.patch for side in images.shape[1:3])
        if states.ndim != 3 or states.shape[1] < rows * columns:
            raise ValueError("its last layer has no token for each patch")
        # Class and register tokens come first.
        return states[:, -rows * columns :].reshape(len(images), rows, columns, -1)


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
    transformers = import_vision("transformers")
    try:
        with _quiet(transformers.logging):
            module, report = transformers.AutoModel.from_pretrained(
                weights.folder,
                use_safetensors=True,
                trust_remote_code=False,
                local_files_only=True,
                output_loading_info=True,
            )
    except MemoryError:
        raise
    except Exception as error:  # Each architecture fails in a way of its own.
        raise InputError(
            f"The network in {weights.source} cannot be loaded. It must be one that transformers "
            f"has built in, since no code is run from the hub or the folder ({error})."
        ) from error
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
def _quiet(logging: Any) -> Iterator[None]:
    """It would draw a bar, and list the unused weights of a classifier's head."""
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
