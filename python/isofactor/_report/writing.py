"""The command's report, from Python."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._disentangler import Disentangler
from .._explain.genes import genes_for_representation
from .._explain.rows import describe
from .._input.samples import Samples
from .._io.formats import files_of
from .._known.calibrator import Calibrator
from .._util.archive import FilePath
from .._util.errors import InputError
from .._util.output import check_output, staged_output
from .data import ReportData
from .markup import tag
from .page import render_report

_NEW_ROWS = "These samples are not those of the fit. The confidence and the verdict are the fit's."


@dataclass(frozen=True)
class InlineReport:
    """A notebook shows it in a frame, whose script cannot reach the notebook."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 720px; border: 1px solid #dde2e8; resize: vertical"
        return tag("iframe", srcdoc=self.html, sandbox="allow-scripts allow-downloads", style=style)


def report(
    model: Disentangler | Calibrator,
    X: Any,
    path: FilePath | None = None,
    *,
    aside: Any = None,
    **labels: Any,
) -> InlineReport | None:
    """Make one HTML page that explains a fit, as ``isofactor fit`` does. It works offline.

    Parameters
    ----------
    model : a fitted Disentangler or Calibrator
    X : the training rows, or any others that the model can transform
        A DataFrame, an AnnData or a result of `read` also gives the names of rows and features.
    path : str, path or None
        A file of that name is replaced, once the page is complete. Without one, the result shows
        the page in a notebook, and holds it as `html`.
    aside : DataFrame, Series, array, dict of columns, or names of columns that come with X
        Numbers, dates or categories to compare with the factors, in the order of the rows or with
        their index. By default, those that come with an AnnData or a result of `read`.
    **labels : `batch`, `time` or `trial`, as in `explain`
        The factors are drawn against `time`, or against the times that the model was fitted with.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, truth = iso.datasets.make_swiss_roll(1000)
    >>> iso.report(iso.Disentangler(2).fit(X), X, "roll.html", aside={"height": truth[:, 1]})
    """
    if not isinstance(model, Disentangler | Calibrator):
        raise InputError(f"A report needs a fitted Disentangler, not a {type(model).__name__}.")
    if path is not None:
        if (path := Path(path)).is_dir():
            raise InputError(f"{path} is a folder. Name a file, such as {path / 'report.html'}.")
        inputs = files_of(X._source) if isinstance(X, Samples) and X._source else ()
        check_output(path.parent, [path.name], force=True, inputs=inputs)
    described = genes_for_representation(describe(model, X, **labels), X)
    data = ReportData.of(
        described,
        X,
        aside,
        notices=[_NEW_ROWS] * described.are_new + described.notices,
        title="Report" if path is None else path.stem,
        spells_flags=False,
        known=getattr(model, "_columns", ()),
    )
    if path is None:
        return InlineReport(render_report(data))
    with staged_output(path.parent, [path.name], force=True) as scratch:
        (scratch / path.name).write_text(render_report(data), encoding="utf-8")
    return None
