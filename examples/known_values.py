"""
A table with known values
=========================

You have 300 spectra and can afford ten lab assays. Choose the ten, and then give every spectrum its
glucose and ethanol.

With a CSV file, ``isofactor fit`` does the same with ``--suggest 10`` and then
``--known glucose ethanol``.
"""

# %%
# A row is a sample, and the columns are wavelengths. Two bands overlap, on a baseline that changes
# from sample to sample.
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import isofactor as iso

random, bands = np.random.default_rng(0), np.arange(850, 1150, 2)
lab = pd.DataFrame(random.random((350, 2)) * [50, 10], columns=["glucose", "ethanol"])
peaks = np.exp(-(((bands - np.array([[970], [1020]])) / 40) ** 2)) * [[0.02], [0.07]]
baseline, noise = random.normal(1, 0.5, (350, 1)), random.normal(0, 0.005, (350, 150))
table = pd.DataFrame(lab.to_numpy() @ peaks + baseline + noise, columns=bands)
spectra, tomorrow = table[:300], table[300:]

# %%
# The derivative view removes the baseline. The rows that are most worth measuring lie well apart in
# the factors.
survey = iso.Disentangler(2, view="derivative").fit(spectra)
rows = iso.suggest_rows(survey, 10)
chosen = np.where(spectra.index.isin(rows), "measure", None)
iso.plot.factors(survey, aside={"suggested": chosen})

# %%
# The assays go into a table with a row for each spectrum, and NaN wherever nothing is known. The
# card says how well each assay is predicted from the other nine.
assays = lab.iloc[rows].reindex(spectra.index)
model = iso.Calibrator(iso.Disentangler(2, view="derivative")).fit(spectra, assays)
model

# %%
# New spectra get values in the lab's units, with error bars. About nine true values in ten should
# lie within 1.65 standard deviations.
mean, sd = model.predict(tomorrow, return_std=True)
figure, panels = plt.subplots(1, 2, figsize=(8, 3.2), layout="constrained")
for j, (name, true) in enumerate(lab[300:].items()):
    errors = mean[:, j] - true
    panels[j].errorbar(true, errors, 1.65 * sd[:, j], fmt=".")
    panels[j].axhline(0, color="grey")
    panels[j].set(xlabel=f"true {name}", ylabel="error of the prediction")
    assert errors.abs().mean() < true.std() / 20
    assert (errors.abs() < 1.65 * sd[:, j]).mean() > 0.8
plt.show()
