"""Factors for an AnnData object."""

from typing import Any, cast

import numpy as np

from ._blocks import holding_sample, rows_at_hand
from ._blocks.sampling import check_sample_size
from ._disentangler import Disentangler
from ._explain.factors import factor_verdicts
from ._explain.genes import with_genes
from ._explain.rows import Described
from ._explain.shares import share_table
from ._input.annotated import read_anndata
from ._input.options import ReadOptions
from ._input.schema import InputSchema
from ._manifold import warning_of_notices
from ._util.checks import check_missing, seed_from
from ._util.labels import Labels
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
    key_added: str = "isofactor",
    **parameters: Any,
) -> Disentangler:
    """Find the cells' factors, and put them in ``adata.obsm["X_isofactor"]``.

    The outliers go to ``obs["isofactor_outlier"]``, any pieces to ``obs["isofactor_piece"]``, the
    verdict to ``uns["isofactor"]``, and the share of each gene's variance that each factor explains
    to ``varm["isofactor"]``. No matrix is changed.

    Parameters
    ----------
    adata : anndata.AnnData
    n_components : int or "auto"
    key : "X", "raw", or the name of a layer or of a representation such as "X_pca".
    counts : the values are raw counts: normalise their depth, and take log1p and then PCA.
    n_genes : keep only this many of the most variable genes.
    n_pcs : principal components to keep; 30 for counts, and otherwise no PCA.
    batch : the name of a column of ``obs`` or a list of them, or a label for each cell.
        Batches are levelled.
    time : likewise a column's name, or a time for each row of a recording.
    trial : likewise. Nothing is joined in time across trials.
    key_added : replaces "isofactor" in the names above.
    **parameters : passed to `Disentangler`, such as ``pieces="align"``. The three steps above
        are views that come before any `view`. After them, "auto" applies only if it is given.

    Returns
    -------
    Disentangler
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
    model = Disentangler(n_components, view=view, **parameters)
    labels = Labels.of(adata, batch=batch, time=time, trial=trial)
    options = ReadOptions(key, **cast(Any, labels.names))
    samples, seed = read_anndata(adata, options), seed_from(model.random_state)
    with warning_of_notices(stacklevel=2) as notices:
        X = holding_sample(
            samples.values, check_sample_size(model.sample_size), seed, check_missing(model.missing)
        )
        if not counts and is_plain(views) and looks_like_counts(rows_at_hand(X)[1]):
            notices.append("The values look like raw counts. If they are, pass counts=True.")
        schema = InputSchema.of(samples, options, from_images=False)
        model._fit(X, notices, labels, schema=schema)
        shares = _gene_shares(adata, Described.of_fit(model, X, samples.feature_names), notices)
    model._warn_of_verdict()
    _annotate(adata, model, key_added)
    if shares is not None:
        adata.varm[key_added] = shares
    elif key_added in adata.varm:
        del adata.varm[key_added]
    return model


def _gene_shares(adata: Any, fitted: Described, notices: list[str]) -> Any:
    are_genes = fitted.names is not None and list(fitted.names) == list(adata.var_names)
    described = fitted if are_genes else with_genes(fitted, adata)
    if described is not None:
        return share_table(described.model, described.samples, None).set_axis(adata.var_names)
    if adata.n_vars:
        notices.append("The AnnData has no matrix of genes, so nothing was written to varm.")
    return None


def _annotate(adata: Any, model: Disentangler, name: str) -> None:
    import pandas as pd

    adata.obsm[f"X_{name}"] = model.embedding_.copy()
    adata.obs[f"{name}_outlier"] = model.outliers_.copy()
    if model._reports_pieces:
        labels = pd.Index([str(piece) for piece in range(model.piece_.max() + 1)])
        adata.obs[f"{name}_piece"] = pd.Categorical.from_codes(model.piece_, labels)
    elif f"{name}_piece" in adata.obs:
        del adata.obs[f"{name}_piece"]
    adata.uns[name] = {
        "verdict": model.diagnostics_.verdict,
        "factors": np.array(factor_verdicts(model), dtype=object),
        "confidence": np.array(model.diagnostics_.confidence),
        "advice": dict(model.diagnostics_.advice or {}),
        "reasons": np.array(model.diagnostics_.reasons, dtype=object),
        "method": model.method_,
        "view": view_name(model.view_),
        "periodic": model.periodic_.copy(),
    }
