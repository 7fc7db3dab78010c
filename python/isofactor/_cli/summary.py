"""What a fit found, as lines for a person and as JSON for a program."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from .._explain.factors import factor_name, factor_verdicts
from .._explain.wording import confidences, method_name
from .._model import FactorModel
from .._util.flags import advised_settings, with_flags
from .._util.types import Bools
from .._verdict import messages
from .._verdict.judging import causes
from .._views.catalogue import view_name
from . import console


def summary_lines(model: FactorModel, calibration: Any) -> list[str]:
    lines = [*_each_factor(model), f"Verdict:  {model.diagnostics_.verdict}"]
    lines += [f"  - {reason}" for reason in _causes(model)]
    lines += [f"Advice:   {sentence}" for sentence in _advice(model)]

    n, shape = len(model.embedding_), " x ".join(map(str, model._sample_shape))
    is_sampled = model.diagnostics_.measurements.get("uncovered_share") is not None
    fitted = f" ({model.sample_size:,} were fitted)" * is_sampled
    lines += ["", f"Samples:  {n:,}, each of {shape} values{fitted}"]
    if model.outliers_.any():
        lines.append(f"Outliers: {model.outliers_.sum():,}, whose factors mean little")
    if (count := len(np.unique(model.piece_))) > 1:
        how = "aligned on one set of factors" if model._map.is_aligned else "each fitted alone"
        lines.append(f"Pieces:   {count}, {how}")
    elif (joined := model.diagnostics_.measurements.get("n_joined") or 1) > 1:
        lines.append(f"Pieces:   {joined}, joined across their gaps")
    if steps := ", ".join(view.describe() for view in model._views.views):
        lines.append(f"Steps:    {steps}")
    lines.append(f"View:     {view_name(model.view_)}. {model.view_reason_}".removesuffix(". "))
    lines.append(f"Method:   {method_name(model)}")
    return lines + [f"Known:    {own}" for own in (calibration._columns if calibration else ())]


def verdict_in_a_line(model: FactorModel) -> str:
    each = "; ".join(_each_factor(model))
    return " ".join([f"{model.diagnostics_.verdict} ({each}).", *_causes(model), *_advice(model)])


def print_record(
    model: FactorModel, outliers: Bools, notices: list[str], files: Sequence[Path], **own: Any
) -> None:
    """The fields that both commands have, and the command's `own`."""
    advice = model.diagnostics_.advice
    record = {
        "verdict": model.diagnostics_.verdict,
        "factors": factor_verdicts(model),
        "confidence": model.diagnostics_.confidence,
        "reasons": list(map(with_flags, messages(model.diagnostics_))),
        "advice": advice,
        "advice_flags": advised_settings(advice, as_flags=True) if advice else None,
        "n_samples": len(outliers),
        "n_components": model.n_components_,
        "n_outliers": int(outliers.sum()),
        "periodic": model.periodic_.tolist(),
        "categorical": model.categorical_.tolist(),
        **own,
        "notices": list(map(with_flags, notices)),
        "files": list(map(str, files)),
        "version": __version__,
    }
    console.result(json.dumps(record, indent=2, allow_nan=False))


def fit_record(model: FactorModel) -> dict[str, Any]:
    figures = model.diagnostics_.measurements.items()
    return {
        "measurements": {name: x if x is None or np.isfinite(x) else None for name, x in figures},
        "n_features": model.n_features_in_,
        "n_pieces": len(np.unique(model.piece_)),
        "view": model.view_,
        "view_reason": model.view_reason_,
        "method": model.method_,
        "n_neighbors": model.n_neighbors_,
    }


def _causes(model: FactorModel) -> list[str]:
    return [with_flags(reason) for reason in causes(model.diagnostics_)]


def _each_factor(model: FactorModel) -> list[str]:
    kinds = ["an angle in radians" * bool(own) for own in model.periodic_]
    for j in np.flatnonzero(model.categorical_).tolist():
        kinds[j] = f"a category of {model.embedding_[:, j].max() + 1:.0f} classes"
    each = zip(confidences(model), factor_verdicts(model), kinds, strict=True)
    return [f"{factor_name(j)}: {', '.join(filter(None, own))}" for j, own in enumerate(each)]


def _advice(model: FactorModel) -> list[str]:
    flags = advised_settings(model.diagnostics_.advice or {}, as_flags=True)
    return [f"Fit again with {flags}, which did better on a sample."] if flags else []
