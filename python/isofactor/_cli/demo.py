"""``isofactor demo``: the contrast of Horan, Richardson and Weiss (NeurIPS 2021)."""

import warnings
from argparse import Namespace
from typing import Any

from matplotlib.figure import Figure

from .. import Disentangler, VerdictWarning
from .._util.output import check_output, staged_output
from ..datasets import make_shapes_xc, make_shapes_xy
from ..metrics import mcc
from ..plot._contrast import draw_found, draw_samples, save_compact
from . import console

_FIGURE = "contrast.png"
_N_SAMPLES, _N_NEIGHBORS, _SIZE = 3000, 10, 32
_METHODS = {"HLLE + ICA": "hlle", "LEM + ICA": "lem"}
_DATASETS = {
    "shapes-xy": (make_shapes_xy, ("y position", "x position")),
    "shapes-xc": (make_shapes_xc, ("position", "hue")),
}


def run_demo(arguments: Namespace) -> None:
    check_output(arguments.out, [_FIGURE], force=True)
    console.result(
        f"Two factors from {_N_SAMPLES:,} unlabelled images, k = {_N_NEIGHBORS}.\n"
        "Spearman MCC against the true factors (1: both found, 0.5: one found):\n"
    )
    console.result(" " * 9 + "".join(f"{label:>13}" for label in _METHODS))
    figure = Figure(figsize=(11.6, 2.85 * len(_DATASETS)), dpi=130, layout="constrained")
    bare: dict[str, Any] = {"frame_on": False, "xticks": [], "yticks": []}
    grid = figure.subplots(len(_DATASETS), 1 + 2 * len(_METHODS), subplot_kw=bare)
    # One fit is meant to fail, and here the true factors judge all four.
    warnings.simplefilter("ignore", VerdictWarning)
    for row, (name, (make, factor_names)) in zip(grid, _DATASETS.items(), strict=True):
        X, Z = make(_N_SAMPLES, size=_SIZE)
        draw_samples(row[0], name, X.reshape(len(X), _SIZE, _SIZE, -1))
        true, scores = dict(zip(factor_names, Z.T, strict=True)), []
        for panels, label in zip(row[1:].reshape(-1, 2), _METHODS, strict=True):
            Y = Disentangler(2, method=_METHODS[label], n_neighbors=_N_NEIGHBORS).fit_transform(X)
            scores.append(mcc(Y, Z, method="spearman"))
            draw_found(panels, [label, f"MCC {scores[-1]:.3f}"], Y, true)
        console.result(name + "".join(f"{score:13.3f}" for score in scores))

    with staged_output(arguments.out, [_FIGURE], force=True) as scratch:
        save_compact(figure, scratch / _FIGURE)
    console.result(f"\nWrote {arguments.out / _FIGURE}")
