"""Plain words for the model's terms."""

from .._graph import methods

VERDICTS = {
    "trusted": "Every check passed: the data behave like a flat sheet with independent factors, "
    "and they determine the factors' directions.",
    "doubtful": "The factors may be useful, but not every check passed. Compare them with what "
    "you know of the samples before you rely on them.",
    "failed": "These factors do not describe the data. Draw no conclusions from them.",
}
SOME_TRUSTED = (
    "The trusted factors passed every check. Compare a doubtful one with what you know of the "
    "samples before you rely on it, and draw no conclusions from a failed one."
)

METHODS = {
    **{name: method.title for name, method in methods.METHODS.items()},
    "pca": "Principal components",
    "tour": "Closed tour",
    "ica": "Linear ICA",
    "subspaces": "Independent subspaces",
    "peeling": "Peeling of weak factors",
    "slow": "Slow features",
}

VARIANTS = {
    "isometric": "mixed from more eigenvectors to keep distances",
    "pruned": "without the short cuts between folds",
    "extended": "carried over from a fit on fewer samples",
    "wide": "with wide neighbourhoods, which average out noise",
    "narrow": "with narrow neighbourhoods, and bridges across any gaps",
    "centres": "fitted on cluster centres, which stand for repeated readings",
    "half-whitened": "with more weight on the weaker principal components",
    "ring": "an angle read off the plane in which the samples are most nearly a circle",
    "cut open": "the open factors were found with the loops cut",
    "steps": "with distances measured by the steps in time",
    "did not converge": "dropped, because its eigenvectors did not converge",
}

# The verdict's own come first, and then those that steered the search.
MEASUREMENTS = {
    "redundancy": "Share of a factor that longer factors explain, for the worst.",
    "branching": "How much the leftover spread grows along a factor, as it does past a fork.",
    "folding": "Share of pairs with equal factors that lie further apart than noise explains.",
    "filling": "The share of samples in the hole of a loop.",
    "forking": "Length of a side arm, over that of the curve; measured for a single factor.",
    "blur": "Noise over a factor's spread, for the worst.",
    "seam": "Share of samples with a neighbour at the other end of a factor.",
    "leftover": "Spread among samples with equal factors, over a factor's spread.",
    "association": "Dependence between two factors, beyond chance; 0 is none.",
    "obliquity": "Cosine of the angle between two factors, beyond noise; 0 is a right angle.",
    "anisotropy": "Evidence that the data fix the factors' directions; about 3 if they do not.",
    "recurrence": "How closely half of the data, or another method, gives the same; 1 is the same.",
    "n_points": "Distinct samples that the checks looked at.",
    "n_factors": "Factors found.",
    "detached_share": "Share of samples that are barely linked to the rest.",
    "local_dimension": "Directions in which small patches of the data vary.",
    "dimension_margin": "How much better that number fits than the number of factors.",
    "overlap": "Share of pairs with nearly equal factors that lie far apart in the data.",
    "tearing": "Share of samples with a near neighbour at the far side of a factor.",
    "roughness": "Step between neighbours in the roughest factor, relative to its spread.",
    "noise": "Spread that the factors leave out, relative to the weakest factor.",
    "shear": "Cosine of the angle between two factors, for the worst pair; 0 is a right angle.",
    "stretch": "How much a factor's scale changes from place to place.",
    "misfit": "Share of the squared distances between neighbours that the factors miss.",
    "dependence": "Strongest association between factors; 0 is independent.",
    "rotation_contrast": "How firmly the data fix the factors' directions; higher is better.",
    "agreement": "How closely another method finds the same factors; 1 is the same.",
    "n_subspaces": "Independent subspaces that were fitted one by one.",
    "explained": "Share of a subspace's signal that its factors explain, for the worst.",
    "uncovered_share": "Share of the samples outside the fitted ones that lie far from them all.",
}
