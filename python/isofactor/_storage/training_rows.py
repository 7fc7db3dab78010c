"""What a model remembers of its training rows for explanations, as part of an archive, and back."""

from .._model import ManifoldModel
from .._numerics.baseline import FIGURES, Baseline
from .._util.archive import Archive, require, value
from .._util.beside import Batches
from .._util.recorded import Recorded
from .._util.times import Times


def pack_training_rows(model: ManifoldModel, archive: Archive) -> None:
    archive.header["fingerprint"] = model._fingerprint
    if model._baseline is not None:
        archive.arrays["baseline"] = model._baseline.figures
    if (recorded := model._recorded) is None:
        return
    times, batches = recorded.times, recorded.batches
    archive.header["recorded"] = {
        "name": recorded.name,
        "first": recorded.first,
        "origin": times.origin,
        "are_dates": times.are_dates,
        "form": times.form,
        "batches": [] if batches is None else batches.names,
    }
    archive.arrays["recorded/times"] = times.offsets
    if batches is not None:
        archive.arrays["recorded/batches"] = batches.codes


def unpack_training_rows(model: ManifoldModel, archive: Archive) -> None:
    """Files of the first version have none of it."""
    header, n = archive.header, len(model.embedding_)
    model._fingerprint = value(header, "fingerprint", int, None)
    if "baseline" in archive.arrays:
        columns = model.n_features_in_ if len(model._sample_shape) == 1 else 1
        model._baseline = Baseline(archive.array("baseline", "float64", FIGURES, columns))
    if "recorded" not in header:
        return
    entries, batches = value(header, "recorded", dict), None
    offsets = archive.array("recorded/times", "float64", n)
    origin, are_dates = value(entries, "origin", float), value(entries, "are_dates", bool)
    times = Times(offsets, origin, are_dates, value(entries, "form", str, None) or "")
    if names := value(entries, "batches", list, of=str):
        batches = Batches(archive.array("recorded/batches", "int32", n), tuple(names))
        require(0 <= batches.codes.min() <= batches.codes.max() < len(names), "a batch is unknown")
    name, first = value(entries, "name", str), value(entries, "first", str)
    model._recorded = Recorded(name, times, first, batches)
