"""Plain words for the model's terms."""

VERDICTS = {
    "trusted": "Every check passed: the data behave like a flat sheet with independent factors, "
    "and they determine the factors' directions.",
    "doubtful": "The factors may be useful, but not every check passed. Compare them with what "
    "you know of the samples before you rely on them.",
    "failed": "These factors do not describe the data. Draw no conclusions from them.",
}

METHODS = {
    "hlle": "Hessian eigenmaps",
    "ltsa": "Tangent space alignment (LTSA)",
    "lem": "Laplacian eigenmaps",
    "geodesic": "Geodesic embedding",
    "pca": "Principal components",
    "tour": "Closed tour",
}

MEASUREMENTS: dict[str, str] = {}
