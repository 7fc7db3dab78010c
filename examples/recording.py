"""
A recording
===========

Find the two conditions behind a day's log of sixteen sensors, and follow them through the next day.

With a CSV file, the command is ``isofactor fit monday.csv --time when -d 2 -o monday``.
"""

# %%
# The sensors are read every 30 seconds. Each mixes both conditions and saturates, so no column is
# either of them. On Monday the logger is off for an hour.
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import isofactor as iso

readings, conditions = iso.datasets.make_recording(5760)
log = pd.DataFrame(readings).add_prefix("sensor ")
log["when"] = pd.date_range("2025-03-03", periods=5760, freq="30s", tz="Europe/Berlin")
monday, tuesday = log[:2880].drop(range(1200, 1320)), log[2880:]

# %%
# With the times, isofactor measures distances by how far the readings move in one step, which
# undoes the saturation. Nothing is joined across the missing hour.
model = iso.Disentangler(2).fit(monday, time="when")
model

# %%
# These sensors follow each factor most.
iso.plot.features(model, monday, n=3)

# %%
# The model remembers the column of times, and Tuesday's factors are on Monday's scale. A low score
# marks a state that Monday never reached.
factors, scores = model.transform(tuesday), model.score_samples(tuesday)
truth = conditions[[*monday.index, *tuesday.index]]
score = iso.metrics.mcc(np.vstack([model.embedding_, factors]), truth, "spearman")
print(f"{(scores < -3).mean():.1%} of Tuesday is far from Monday.")
print(f"Rank correlation with the true conditions on both days: {score:.3f}")
assert score > 0.97
plt.show()
