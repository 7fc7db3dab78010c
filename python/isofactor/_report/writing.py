"""The command's report, from Python."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._disentangler import Disentangler
from .._explain.genes import genes_for_representation
from .._explain.rows import Described
from .._input.samples import RowNumbers, Samples
from .._input.schema import unasked_columns
from .._io.formats import files_of
from .._manifold import warning_of_notices
from .._util.archive import FilePath
from .._util.errors import InputError
from .._util.labels import by_index
from .._util.output import check_output, staged_output
from .data import ReportData
from .page import render_report

_NEW_ROWS = "These samples are not those of the fit. The confidence and the verdict are the fit's."


def report(
    model: Disentangler,
    X: Any,
    path: FilePath,
    *,
    aside: Any = None,
    batch: Any = None,
    time: Any = None,
    trial: Any = None,
) -> None:
    """Write one HTML page that explains a fit, as ``isofactor fit`` does. It works offline.

    Parameters
    ----------
    model : Disentangler
        Fitted.
    X : the training rows, or any others that ``model.transform`` takes
        A DataFrame, an AnnData or a result of `read` also gives the names of rows and features.
    path : str or path
        A file of that name is replaced, once the page is complete.
    aside : DataFrame, Series or dict of columns
        Numbers, dates or categories to compare with the factors, in the order of the rows or with
        their index. By default, those that come with an AnnData or a result of `read`.
    batch, time, trial : as in `Disentangler.transform`. The training rows need none.
        The factors are drawn against `time`, or against the times that the model was fitted with.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, truth = iso.datasets.make_swiss_roll(1000)
    >>> iso.report(iso.Disentangler(2).fit(X), X, "roll.html", aside={"height": truth[:, 1]})
    """
    if not isinstance(model, Disentangler):
        raise InputError(f"A report needs a fitted Disentangler, not a {type(model).__name__}.")
    if (path := Path(path)).is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'report.html'}.")
    inputs = files_of(X._source) if isinstance(X, Samples) and X._source else ()
    check_output(path.parent, [path.name], force=True, inputs=inputs)
    with warning_of_notices(stacklevel=2) as notices:
        described = Described.of(model, X, notices, batch=batch, time=time, trial=trial)
        described = genes_for_representation(described, X)
    data = ReportData.of(
        described,
        model,
        _ids(X, described.n_given),
        _columns(X, aside),
        unasked=unasked_columns(X) if aside is None else (),
        notices=[_NEW_ROWS] * described.are_new + notices,
        title=path.stem,
        spells_flags=False,
    )
    with staged_output(path.parent, [path.name], force=True) as scratch:
        (scratch / path.name).write_text(render_report(data), encoding="utf-8")


def _ids(X: Any, n: int) -> Sequence[str]:
    if isinstance(X, Samples):
        return X.ids
    if hasattr(X, "obs_names") or (hasattr(X, "iloc") and isinstance(X.shape[0], int)):
        return list(map(str, getattr(X, "obs", X).index))
    return RowNumbers(n)


def _columns(X: Any, aside: Any) -> Mapping[str, Any]:
    if aside is None:
        aside = X.aside if isinstance(X, Samples) else X.obs if hasattr(X, "obs_names") else {}
    if hasattr(aside, "to_frame"):
        aside = aside.to_frame()
    if not hasattr(aside, "items"):
        raise InputError(
            'aside must be a DataFrame or a dict such as {"age": ages}, '
            f"not a {type(aside).__name__}."
        )
    return {
        str(name): np.array(values, object)
        if isinstance(values, list | tuple)
        else by_index(values, X, "aside")
        for name, values in aside.items()
    }
