"""Factors for an AnnData object."""

from typing import Any

import numpy as np

from ._blocks import holding_sample, rows_at_hand
from ._blocks.sampling import check_sample_size
from ._disentangler import Disentangler
from ._io import ReadOptions
from ._io.annotated import read_anndata
from ._io.schema import InputSchema
from ._manifold import warning_of_notices
from ._util.checks import seed_from
from ._views.counts import looks_like_counts
from ._views.preprocessing import preprocessing


def fit_anndata(
    adata: Any,
    n_components: int | str = 2,
    *,
    key: str = "X",
    counts: bool = False,
    n_genes: int | None = None,
    n_pcs: int | None = None,
    key_added: str = "isofactor",
    **parameters: Any,
) -> Disentangler:
    """Find the cells' factors, and put them in ``adata.obsm["X_isofactor"]``.

    The outliers go to ``obs["isofactor_outlier"]``, any pieces to ``obs["isofactor_piece"]`` and
    the verdict to ``uns["isofactor"]``. No matrix is changed.

    Parameters
    ----------
    adata : anndata.AnnData
    n_components : int or "auto"
    key : "X", "raw", or the name of a layer or of a representation such as "X_pca".
    counts : the values are raw counts: normalise their depth, and take log1p and then PCA.
    n_genes : keep only this many of the most variable genes.
    n_pcs : principal components to keep; 30 for counts, and otherwise no PCA.
    key_added : replaces "isofactor" in the names above.
    **parameters : passed to `Disentangler`, such as ``pieces="each"``.

    Returns
    -------
    Disentangler
        Fitted. Its `transform` takes another AnnData, and matches its genes by name.
    """
    if not hasattr(adata, "obsm"):
        raise ValueError(f"adata must be an AnnData object, not a {type(adata).__name__}.")
    model, options = Disentangler(n_components, **parameters), ReadOptions(key)
    samples, seed = read_anndata(adata, options), seed_from(model.random_state)
    with warning_of_notices(stacklevel=2) as notices:
        X = holding_sample(samples.values, check_sample_size(model.sample_size), seed)
        if not counts and looks_like_counts(rows_at_hand(X)[1]):
            notices.append("The values look like raw counts. If they are, pass counts=True.")
        views = preprocessing(counts=counts, n_genes=n_genes, n_pcs=n_pcs, seed=seed)
        model._fit(X, notices, preprocessing=views, schema=InputSchema.of(samples, options, False))
    model._warn_of_verdict()
    _annotate(adata, model, key_added)
    return model


def _annotate(adata: Any, model: Disentangler, name: str) -> None:
    import pandas as pd

    adata.obsm[f"X_{name}"] = model.embedding_.copy()
    adata.obs[f"{name}_outlier"] = model.outliers_.copy()
    if model.pieces == "each":
        labels = pd.Index([str(piece) for piece in range(model.piece_.max() + 1)])
        adata.obs[f"{name}_piece"] = pd.Categorical.from_codes(model.piece_, labels)
    elif f"{name}_piece" in adata.obs:
        del adata.obs[f"{name}_piece"]
    adata.uns[name] = {
        "verdict": model.diagnostics_.verdict,
        "reasons": np.array(model.diagnostics_.reasons, dtype=object),
        "method": model.method_,
        "periodic": model.periodic_.copy(),
    }
