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
    parts = value(entries, "reasons", list, of=list)
    reasons: list[str] = [Message(*map(_part, own)) for own in parts]
    factors = tuple(value(entries, "factors", list, None) or ())
    require(all(own in VERDICTS for own in (verdict, *factors)), "a verdict is garbled")
    if (confidence := value(entries, "confidence", list, None, of=float)) is not None:
        are_shares = all(0 <= own <= 1 for own in confidence)
        require(are_shares and len(confidence) == len(factors), "a factor's confidence is garbled")
    measured, advice = value(entries, "measurements", dict), value(entries, "advice", dict, None)
    return Diagnostics(verdict, reasons, measured, factors, advice, confidence)


def pack_message(text: str) -> list[Any]:
    return [vars(part) if isinstance(part, Setting) else str(part) for part in parts_of(text)]


def _part(part: Any) -> Part:
    if type(part) is str:
        return part
    return Setting(value(part, "name", str), value(part, "value", str, int, None))
