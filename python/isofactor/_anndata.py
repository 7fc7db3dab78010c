"""Factors for an AnnData object."""

import warnings
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from ._blocks import holding_sample, rows_at_hand
from ._blocks.sampling import check_sample_size
from ._disentangler import Disentangler
from ._explain.factors import factor_verdicts
from ._explain.genes import with_genes
from ._explain.rows import Described
from ._explain.shares import signed_shares
from ._input.annotated import read_anndata
from ._input.options import ReadOptions
from ._input.schema import InputSchema
from ._manifold import warning_of_notices
from ._util.checks import check_missing, seed_from
from ._util.errors import InputError
from ._util.labels import ROLES, Labels
from ._util.naming import no_such
from ._verdict import VerdictWarning
from ._views.catalogue import is_plain, listed, view_name
from ._views.counts import looks_like_counts
from ._views.preprocessing import after_steps


def fit_anndata(
    adata: Any,
    n_components: int | str = 2,
    *,
    key: str = "X",
    counts: bool = False,
    n_genes: int | None = None,
    n_pcs: int | None = None,
    batch: Any = None,
    time: Any = None,
    trial: Any = None,
    groupby: str | None = None,
    key_added: str = "isofactor",
    **parameters: Any,
) -> Any:
    """Find the cells' factors, and put them in ``adata.obsm["X_isofactor"]``.

    ``obs`` gets each factor too, as "isofactor_1" and so on, with "isofactor_outlier" and any
    "isofactor_piece". ``varm`` gets the shares of `explain` as "isofactor", and with their signs
    as "isofactor_loadings". ``uns["isofactor"]`` gets the diagnostics. No matrix is changed.

    Parameters
    ----------
    adata : anndata.AnnData
    n_components : int or "auto"
    key : "X", "raw", or the name of a layer or of a representation such as "X_pca".
    counts : the values are raw counts: normalise their depth, and take log1p and then PCA.
    n_genes : keep only this many of the most variable genes.
    n_pcs : principal components to keep; 30 for counts, and otherwise no PCA.
    batch, time, trial : as in `Disentangler.fit`, or names of columns of ``obs``.
    groupby : str
        A column of ``obs``, such as the cell types. Each group is fitted alone. Its name then leads
        its columns in ``varm``, and is its key in ``uns["isofactor"]``.
    key_added : replaces "isofactor" in the names above.
    **parameters : passed to `Disentangler`
        Any `view` comes after the three steps above, and "auto" then applies only if it is given.

    Returns
    -------
    Disentangler, or with `groupby` a dict of them
        Fitted. Its `transform` takes another AnnData, and matches its genes by name.

    Examples
    --------
    >>> import anndata
    >>> import isofactor as iso
    >>> adata = anndata.AnnData(iso.datasets.make_gene_sets(1000)[0])
    >>> model = iso.fit_anndata(adata)
    >>> adata.obsm["X_isofactor"].shape, adata.uns["isofactor"]["verdict"]
    ((1000, 2), 'trusted')
    """
    if not hasattr(adata, "obsm"):
        raise ValueError(f"adata must be an AnnData object, not a {type(adata).__name__}.")
    views = listed(parameters.pop("view", []))
    view = after_steps(views, counts=counts, n_genes=n_genes, n_pcs=n_pcs)
    labels, fits = Labels.of(adata, batch=batch, time=time, trial=trial), {}
    for group, rows in _groups(adata, groupby).items():
        model, prefix = Disentangler(n_components, view=view, **parameters), ""
        cells, own = adata, labels
        if groupby is not None:
            cut = {r: tuple(pd.Series(c).iloc[rows] for c in getattr(labels, r)) for r in ROLES}
            cells, own, prefix = adata[rows], replace(labels, **cast(Any, cut)), f"{group}: "
        with warning_of_notices(stacklevel=2) as notices:
            try:
                shares = _fit(model, cells, key, own, not counts and is_plain(views), notices)
                fits[group] = rows, model, shares
            except InputError as error:
                if not fits:  # The largest group comes first, so the fault is not a small size.
                    raise
                notices.append(f"This group was left out, and has NaN. {error}")
            notices[:] = [prefix + notice for notice in notices]
        if group in fits and model.diagnostics_.verdict != "trusted":
            warnings.warn(f"{prefix}{model.diagnostics_}", VerdictWarning, stacklevel=2)
    _annotate_cells(adata, [own[:2] for own in fits.values()], key_added)
    _annotate_rest(adata, fits, key_added, groupby is not None)
    return model if groupby is None else {group: own[1] for group, own in fits.items()}


def _groups(adata: Any, groupby: str | None) -> dict[Any, Any]:
    """Their rows, from the largest."""
    if groupby is None:
        return {"": slice(None)}
    if groupby not in list(adata.obs):
        raise no_such("column", str(groupby), list(map(str, adata.obs)))
    groups = adata.obs.groupby(groupby, observed=True).indices
    if len({_as_key(group) for group in groups}) < max(len(groups), 1):
        raise InputError(f'"{groupby}" has no groups, or two whose names differ only in a slash.')
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _as_key(group: Any) -> str:
    """HDF5 takes a slash for a folder."""
    return str(group).replace("/", "_")


def _fit(
    model: Disentangler, cells: Any, key: str, labels: Labels, is_unstated: bool, notices: list[str]
) -> pd.DataFrame | None:
    """Returns the genes' signed shares."""
    options = ReadOptions(key, **cast(Any, labels.names))
    samples, seed = read_anndata(cells, options), seed_from(model.random_state)
    size, has_gaps = check_sample_size(model.sample_size), check_missing(model.missing)
    X = holding_sample(samples.values, size, seed, has_gaps)
    if is_unstated and looks_like_counts(rows_at_hand(X)[1]):
        notices.append("The values look like raw counts. If they are, pass counts=True.")
    schema = InputSchema.of(samples, options, from_images=False)
    model._fit(X, notices, labels, schema=schema)
    fitted = Described.of_model(model).holding(X, samples.feature_names)
    are_genes = fitted.names is not None and list(fitted.names) == list(cells.var_names)
    if (described := fitted if are_genes else with_genes(fitted, cells)) is not None:
        return signed_shares(described).set_axis(cells.var_names)
    if cells.n_vars:
        notices.append("The AnnData has no matrix of genes, so nothing was written to varm.")
    return None


def _annotate_cells(adata: Any, fits: list[tuple[Any, Disentangler]], name: str) -> None:
    n, d = adata.n_obs, max(model.n_components_ for _, model in fits)
    factors, outliers, piece = np.full((n, d), np.nan), np.zeros(n, bool), np.full(n, -1)
    are_classes = np.ones(d, bool)
    for rows, model in fits:
        factors[rows, : model.n_components_], outliers[rows] = model.embedding_, model.outliers_
        piece[rows] = model.piece_
        are_classes[: model.n_components_] &= model.categorical_
    earlier = np.shape(adata.obsm.get(f"X_{name}", [[]]))[1]
    stale = [f"{name}_{end}" for end in ("piece", *range(d + 1, earlier + 1))]
    adata.obs = adata.obs.drop(columns=stale, errors="ignore")
    adata.obsm[f"X_{name}"] = factors
    for j, values in enumerate(factors.T):
        adata.obs[f"{name}_{j + 1}"] = _classes(values) if are_classes[j] else values.copy()
    adata.obs[f"{name}_outlier"] = outliers
    if any(model._reports_pieces for _, model in fits):
        adata.obs[f"{name}_piece"] = _classes(piece)


def _classes(numbers: Any) -> Any:
    codes = np.nan_to_num(numbers, nan=-1).astype(int)
    return pd.Categorical.from_codes(codes, pd.Index(list(map(str, range(codes.max() + 1)))))


def _annotate_rest(adata: Any, fits: dict[Any, Any], name: str, are_grouped: bool) -> None:
    tables, records = [], {}
    for group, (_, model, shares) in fits.items():
        if shares is not None:
            tables.append(shares.add_prefix(f"{_as_key(group)} " * are_grouped))
        records[_as_key(group)] = {
            "verdict": model.diagnostics_.verdict,
            "factors": np.array(factor_verdicts(model), dtype=object),
            "confidence": np.array(model.diagnostics_.confidence),
            "advice": dict(model.diagnostics_.advice or {}),
            "reasons": np.array(model.diagnostics_.reasons, dtype=object),
            "method": model.method_,
            "view": view_name(model.view_),
            "periodic": model.periodic_.copy(),
            "categorical": model.categorical_,
        }
    adata.uns[name] = records if are_grouped else records[""]
    for key in {name, f"{name}_loadings"}.intersection(adata.varm):
        del adata.varm[key]
    if tables:
        loadings = adata.varm[f"{name}_loadings"] = pd.concat(tables, axis=1)
        adata.varm[name] = loadings.abs()
