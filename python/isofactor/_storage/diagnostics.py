"""A verdict as an entry of the header, and back."""

from dataclasses import asdict
from typing import Any

from .._util.archive import require, value
from .._util.messages import Message, Part, Setting, parts_of
from .._verdict import VERDICTS, Diagnostics, messages


def pack_diagnostics(diagnostics: Diagnostics) -> dict[str, Any]:
    reasons = [pack_message(reason) for reason in messages(diagnostics)]
    return {**asdict(diagnostics), "reasons": reasons}


def unpack_diagnostics(entries: dict[str, Any]) -> Diagnostics:
    verdict = value(entries, "verdict", str)
    require(verdict in VERDICTS, "the verdict is garbled")
    reasons: list[str] = [unpack_message(reason) for reason in value(entries, "reasons", list)]
    factors = tuple(value(entries, "factors", list)) if "factors" in entries else ()
    require(all(own in VERDICTS for own in factors), "a factor's verdict is garbled")
    advice = value(entries, "advice", dict, type(None)) if "advice" in entries else None
    confidence = value(entries, "confidence", list, type(None)) if "confidence" in entries else None
    if confidence is not None:
        are_shares = all(type(own) is float and 0 <= own <= 1 for own in confidence)
        require(are_shares and len(confidence) == len(factors), "a factor's confidence is garbled")
        confidence = tuple(confidence)
    measurements = value(entries, "measurements", dict)
    return Diagnostics(verdict, reasons, measurements, factors, advice, confidence)


def pack_message(text: str) -> list[Any]:
    return [vars(part) if isinstance(part, Setting) else str(part) for part in parts_of(text)]


def unpack_message(parts: Any) -> Message:
    require(type(parts) is list, "a reason is garbled")
    return Message(*map(_part, parts))


def _part(part: Any) -> Part:
    if type(part) is str:
        return part
    return Setting(value(part, "name", str), value(part, "value", str, int, type(None)))
