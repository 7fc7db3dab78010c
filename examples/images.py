"""
Images
======

Find what varies in a set of pictures, see each factor, and place new pictures.

For a folder of files, ``isofactor fit pictures/ -o results`` does the same. Add
``--view transport`` for an object that moves far on a plain ground, or ``--view dinov2`` for
photographs, whose pixels follow the light and the background.
"""

# %%
# Each picture shows a square at some place on the diagonal, in some colour from red to green. The
# fit gets no labels. In a notebook, the fitted model shows as a card.
import matplotlib.pyplot as plt

import isofactor as iso

X, truth = iso.datasets.make_shapes_xc(1600, size=24, blur=1.0)
images, new_images = X[:1500].reshape(-1, 24, 24, 3), X[1500:].reshape(-1, 24, 24, 3)
model = iso.Disentangler(2).fit(images)
model

# %%
# Real pictures along each factor show what it means. Below each stands how the mean picture changes
# there, which also reveals effects that are too small to see.
iso.plot.features(model, images)

# %%
# The model can make a picture for any combination of the factors.
iso.plot.traversals(model, images, pair=(0, 1), steps=6)

# %%
# New pictures get their factors from their neighbours. A factor has no unit and its direction is
# arbitrary, so the check compares ranks.
score = iso.metrics.mcc(model.transform(new_images), truth[1500:], "spearman")
print(f"Rank correlation with the true position and colour: {score:.3f}")
assert score > 0.97
plt.show()
