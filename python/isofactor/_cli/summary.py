"""What a fit found, as lines for a person and as JSON for a program."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .. import Calibrator, Disentangler, __version__
from .._explain.factors import factor_name, factor_verdicts
from .._explain.wording import confidences, method_name
from .._io import Samples
from .._util.advice import advised_settings
from .._util.flags import with_flags
from .._util.labels import as_names
from .._verdict import messages
from .._verdict.judging import causes
from .._views.catalogue import view_name


def summary_lines(model: Disentangler | Calibrator) -> list[str]:
    if isinstance(model, Calibrator):
        return summary_lines(model.disentangler_) + [f"Known:    {own}" for own in model._columns]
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
    if steps := step_names(model):
        lines.append(f"Steps:    {steps}")
    lines.append(f"View:     {view_name(model.view_)}. {model.view_reason_}".removesuffix(". "))
    return [*lines, f"Method:   {method_name(model)}"]


def verdict_in_a_line(model: Disentangler) -> str:
    each = "; ".join(_each_factor(model))
    return " ".join([f"{model.diagnostics_.verdict} ({each}).", *_causes(model), *_advice(model)])


def verdict_record(model: Disentangler) -> dict[str, Any]:
    advice = model.diagnostics_.advice
    return {
        "verdict": model.diagnostics_.verdict,
        "factors": factor_verdicts(model),
        "confidence": model.diagnostics_.confidence,
        "reasons": list(map(with_flags, messages(model.diagnostics_))),
        "advice": advice,
        "advice_flags": advised_settings(advice, as_flags=True) if advice else None,
    }


def summary_record(
    samples: Samples, model: Disentangler, notices: list[str], files: Sequence[Path]
) -> dict[str, Any]:
    measurements = model.diagnostics_.measurements.items()
    return {
        **verdict_record(model),
        "measurements": {
            name: x if x is None or np.isfinite(x) else None for name, x in measurements
        },
        "n_samples": len(samples.ids),
        "n_features": int(np.prod(samples.values.shape[1:])),
        "n_components": model.n_components_,
        "periodic": model.periodic_.tolist(),
        "view": model.view_,
        "view_reason": model.view_reason_,
        "method": model.method_,
        "n_neighbors": model.n_neighbors_,
        "n_outliers": int(model.outliers_.sum()),
        "n_pieces": len(np.unique(model.piece_)),
        "notices": list(map(with_flags, notices)),
        "files": [str(file) for file in files],
        "version": __version__,
    }


def input_settings(path: Path, model: Disentangler) -> dict[str, str]:
    assert model._schema is not None
    options = model._schema.options
    resize = options.resize
    settings = {
        "Input": path.absolute().name,
        "Key": options.key,
        "ID column": options.id_column,
        "Batches": ", ".join(as_names(options.batch)),
        "Time": ", ".join(as_names(options.time)),
        "Trials": ", ".join(as_names(options.trial)),
        "Codes for gaps": ", ".join(options.na_value),
        "Transposed": "yes" * options.transpose,
        "Resized to": " x ".join(map(str, resize)) if isinstance(resize, Sequence) else None,
        "Preprocessing": step_names(model) or "none",
    }
    return {name: setting for name, setting in settings.items() if setting}


def step_names(model: Disentangler) -> str:
    return ", ".join(view.describe() for view in model._views.views)


def _causes(model: Disentangler) -> list[str]:
    return [with_flags(reason) for reason in causes(model.diagnostics_)]


def _each_factor(model: Disentangler) -> list[str]:
    angles = ["an angle in radians" * bool(own) for own in model.periodic_]
    each = zip(confidences(model), factor_verdicts(model), angles, strict=True)
    return [f"{factor_name(j)}: {', '.join(filter(None, own))}" for j, own in enumerate(each)]


def _advice(model: Disentangler) -> list[str]:
    flags = verdict_record(model)["advice_flags"]
    return [f"Fit again with {flags}, which did better on a sample."] if flags else []
