"""
Single cells
============

Find two gene programs in raw counts, the genes at each end of them, and programs within groups.

With a file, the command is ``isofactor fit cells.h5ad --counts -d 2 -o results``.
"""

# %%
# Two programs drive 60 of 400 genes each, and the sequencing depth varies fivefold. One program
# follows the day on which a cell was collected.
import anndata
import matplotlib.pyplot as plt
import numpy as np

import isofactor as iso

random = np.random.default_rng(0)
levels, programs = iso.datasets.make_gene_sets(1000)
levels = np.hstack([levels, np.ones((1000, 280))])
cells = anndata.AnnData(random.poisson(6 * levels * random.uniform(1, 5, (1000, 1))))
cells.var_names = [f"gene{j}" for j in range(400)]
cells.obs["day"] = (7 * programs[:, 0]).astype(int)
cells.obs["donor"] = random.choice(["A", "B", "C"], 1000)

model = iso.fit_anndata(cells, 2, counts=True)
model

# %%
# The factors are in ``obsm``, and in ``obs`` as "isofactor_1" and "isofactor_2", where scanpy can
# colour by them. One follows the day, and neither follows the donor.
iso.plot.factors(model, cells, aside=["day", "donor"])

# %%
# The signed loadings tell a factor's two ends apart.
loadings = cells.varm["isofactor_loadings"]["factor_1"]
print("Low end: ", *loadings.nsmallest(5).index)
print("High end:", *loadings.nlargest(5).index)
iso.plot.features(model, cells)

# %%
# The report has all this, and an interactive plot. Given a path, it is written to a file.
iso.report(model, cells)

# %%
# With ``groupby``, each known group gets factors of its own. It would usually name the cell types.
models = iso.fit_anndata(cells, 2, counts=True, groupby="donor", key_added="within")
for donor, own in models.items():
    truth = programs[cells.obs["donor"] == donor]
    score = iso.metrics.mcc(own.embedding_, truth, "spearman")
    print(f"Donor {donor}: rank correlation with the true programs {score:.3f}")
    assert score > 0.9
assert iso.metrics.mcc(cells.obsm["X_isofactor"], programs, "spearman") > 0.97
plt.show()
