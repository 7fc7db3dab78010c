"""The parts of the page that are words and tables: verdict, candidates, settings."""

import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import groupby
from operator import itemgetter
from typing import Any

from .._disentangler import Disentangler
from .._explain.factors import factor_name, factor_verdicts
from .._explain.rows import Described
from .._explain.wording import CONFIDENCE, METHODS, VARIANTS, VERDICTS, confidences, method_name
from .._util.flags import advised_settings, with_flags
from .._verdict.judging import causes
from .._views.catalogue import view_name
from ..plot._names import shorten
from .data import ReportData
from .markup import Html, counted, join, note, table, tag

_MOST_ITEMS, _MOST_CANDIDATES, _LONGEST_SENTENCE = 100, 300, 1000
_PART = "The plots and pictures on this page are of {:,} samples, drawn at random."
_PACKAGES = ("isofactor", "numpy", "scipy", "scikit-learn")


def badges(model: Disentangler) -> list[Html]:
    """Each factor's confidence and verdict."""
    each = zip(confidences(model), factor_verdicts(model), strict=True)
    return [
        tag("span", own, " ", tag("span", word, class_=f"badge {word}"), class_="confidence")
        for own, word in each
    ]


def verdict_section(data: ReportData) -> Html:
    diagnostics = data.model.diagnostics_
    spell = with_flags if data.spells_flags else str
    notices = _bullets(map(spell, data.notices), "notices")
    each = [tag("li", factor_name(j), " ", own) for j, own in enumerate(badges(data.model))]
    scope = " This is the verdict on the worst piece." * data.model._has_unrelated_pieces
    return join(
        tag(
            "div",
            tag("h2", f"Verdict: {diagnostics.verdict}"),
            tag("ul", *each, id="each-factor"),
            note(CONFIDENCE) if diagnostics.confidence else "",
            tag("p", VERDICTS[diagnostics.verdict], scope),
            _bullets(map(spell, causes(diagnostics)), "reasons"),
            _advice(data),
            class_=f"verdict {diagnostics.verdict}",
        ),
        _facts(data),
        note(f"View: {view_name(data.model.view_)}. {why}")
        if (why := data.model.view_reason_)
        else "",
        "" if data.described.rows is None else note(_PART.format(len(data.ids))),
        join(tag("h3", "Notices"), notices) if notices else "",
    )


def _advice(data: ReportData) -> Html:
    if not (advice := data.model.diagnostics_.advice):
        return join()
    settings = tag("code", advised_settings(advice, as_flags=data.spells_flags))
    why = ". That was tried on a sample, and did better."
    return tag("p", tag("b", "Advice:"), " fit again with ", settings, why, id="advice")


def candidates_section(model: Disentangler) -> Html:
    tried = model.candidates_
    if not tried:
        return note(f"No candidates were compared. The fit used {method_name(model)}.")
    several = len({candidate["piece"] for candidate in tried}) > 1
    rows: list[Sequence[str]] = []
    for piece, of_piece in groupby(tried[:_MOST_CANDIDATES], key=itemgetter("piece")):
        best, *others = ([str(piece)] * several + _candidate(entry) for entry in of_piece)
        rows += [[tag("b", cell) for cell in best], *others]
    header = ["Piece"] * several + ["Method", "Variant", "View", "Neighbours", "Angles", "Score"]
    cut = f" These are the first {len(rows)} of {len(tried):,}." * (len(rows) < len(tried))
    variants = [
        f"{name.capitalize()}: {meaning}."
        for name, meaning in VARIANTS.items()
        if any(name in candidate["variant"] for candidate in tried)
    ]
    return tag(
        "details",
        tag("summary", counted(len(tried), "candidate")),
        note(f"A lower score is better. The factors are closest to the one in bold.{cut}"),
        table(header, rows),
        note(" ".join(variants)),
    )


def settings_section(data: ReportData) -> Html:
    given = [[shorten(k), shorten(v, _LONGEST_SENTENCE)] for k, v in data.settings.items()]
    parameters = [[name, shorten(value)] for name, value in data.model.get_params().items()]
    versions = [[name, version(name)] for name in _PACKAGES]
    return tag(
        "div",
        table(["Setting", "Value"], given) if given else "",
        table(["Model parameter", "Value"], parameters),
        table(["Software", "Version"], [*versions, ["Python", platform.python_version()]]),
        class_="tables",
    )


def _facts(data: ReportData) -> Html:
    model, rows, shape = data.model, data.described, data.described.samples.shape[1:]
    whole = rows if rows.are_new else Described.of_model(model)
    pieces = int(whole.piece.max()) + 1
    facts = {
        "Samples": f"{rows.n_given:,}",
        "Values in each": " \N{MULTIPLICATION SIGN} ".join(f"{size:,}" for size in shape),
        "View": view_name(model.view_),
        "Angles": ", ".join(own.name for own in rows.factors if own.periodic),
        "Categories": ", ".join(f"{own.name} ({own.kind})" for own in rows.factors if own.levels),
        "Pieces": f"{pieces:,}" if pieces > 1 else "",
        "Outliers": f"{whole.outliers.sum():,}",
        "Method on the largest piece" if pieces > 1 else "Method": method_name(model),
    }
    cells = [tag("div", tag("dt", name), tag("dd", text)) for name, text in facts.items() if text]
    return tag("dl", *cells, class_="facts")


def _candidate(tried: dict[str, Any]) -> list[str]:
    return [
        METHODS.get(tried["method"], tried["method"]),
        tried["variant"],
        tried.get("view", ""),
        str(tried["n_neighbors"] or ""),
        str(tried["loops"]),
        "" if tried["score"] is None else f"{tried['score']:.3f}",
    ]


def _bullets(sentences: Iterable[str], name: str) -> Html:
    items = [shorten(sentence, _LONGEST_SENTENCE) for sentence in sentences]
    if len(items) > _MOST_ITEMS:
        items[_MOST_ITEMS:] = [f"And {len(items) - _MOST_ITEMS:,} more, not shown."]
    return tag("ul", *(tag("li", item) for item in items), id=name) if items else join()
