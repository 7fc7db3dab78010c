"""``isofactor demo``: the contrast of Horan, Richardson and Weiss (NeurIPS 2021)."""

import warnings
from argparse import Namespace

from .. import Disentangler, VerdictWarning
from .._util.output import check_output, staged_output
from ..datasets import make_shapes_xc, make_shapes_xy
from ..metrics import mcc
from ..plot._contrast import Comparison, plot_contrast, save_compact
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
    comparisons = []
    for name, (make, factor_names) in _DATASETS.items():
        X, Z = make(_N_SAMPLES, size=_SIZE)
        with warnings.catch_warnings():
            # One fit is meant to fail, and here the true factors judge all four.
            warnings.simplefilter("ignore", VerdictWarning)
            found = {
                label: Disentangler(2, method=method, n_neighbors=_N_NEIGHBORS).fit(X).embedding_
                for label, method in _METHODS.items()
            }
        scores = {label: mcc(Y, Z, method="spearman") for label, Y in found.items()}
        console.result(name + "".join(f"{score:13.3f}" for score in scores.values()))
        images = X.reshape(len(X), _SIZE, _SIZE, -1)
        comparisons.append(Comparison(name, images, Z, factor_names, found, scores))

    with staged_output(arguments.out, [_FIGURE], force=True) as scratch:
        save_compact(plot_contrast(comparisons), scratch / _FIGURE)
    console.result(f"\nWrote {arguments.out / _FIGURE}")
