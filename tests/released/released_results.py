"""All that a model says of itself and of new rows, through public names only."""

import json
from dataclasses import asdict, is_dataclass

import numpy as np


def attributes(model):
    """Its public arrays; and its settings and other public attributes, as JSON holds them."""
    public = {name: held for name, held in vars(model).items() if not name.startswith("_")}
    arrays = {
        name: held
        for name, held in public.items()
        if isinstance(held, np.ndarray) and not held.dtype.hasobject
    }
    others = {name: held for name, held in public.items() if name not in arrays}
    return arrays, json.loads(json.dumps(others, default=_plain))


def outputs(model, rows, labels):
    found = {"factors": model.transform(rows, **labels)}
    last = int(np.max(getattr(model, "piece_", 0)))
    piece = {"piece": last} if last else {}
    found["samples"] = model.inverse_transform(found["factors"], **piece)
    if hasattr(model, "score_samples"):
        found["scores"] = model.score_samples(rows, **labels)
    return found


def _plain(held):
    if isinstance(held, np.ndarray | np.generic):
        return held.tolist()
    return asdict(held) if is_dataclass(held) else type(held).__name__
