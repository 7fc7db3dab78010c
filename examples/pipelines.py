"""
With scikit-learn and torch
===========================

Use the factors as features in a pipeline, and as the targets of your own network.
"""

# %%
# A `~isofactor.Disentangler` is a scikit-learn transformer. Here it reduces 256 pixels to two
# factors, in which the square's position is linear.
import matplotlib.pyplot as plt
import torch
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import isofactor as iso

X, position = iso.datasets.make_shapes_xy(1200, size=16)
for step in PCA(2), iso.Disentangler(2):
    pipeline = make_pipeline(step, LinearRegression()).fit(X[:1000], position[:1000])
    score = pipeline.score(X[1000:], position[1000:])
    print(f"{type(step).__name__}: R² {score:.3f} on new rows")
assert score > 0.97

# %%
# The factors can also hold the code of your own autoencoder in place, so that each of its axes has
# one meaning. isofactor takes CPU tensors as they are.
torch.manual_seed(0)
images = torch.tensor(X, dtype=torch.float32)
factors = torch.tensor(pipeline[0].transform(images), dtype=torch.float32)


def network(inputs: int, outputs: int) -> torch.nn.Module:
    layers = torch.nn.Linear(inputs, 128), torch.nn.Tanh(), torch.nn.Linear(128, outputs)
    return torch.nn.Sequential(*layers)


encoder, decoder = network(256, 2), network(2, 256)
optimiser = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], lr=0.005)
for batch in torch.randint(1000, (1000, 64)):
    codes = encoder(images[batch])
    error = torch.nn.functional.mse_loss(decoder(codes), images[batch])
    optimiser.zero_grad()
    (10 * error + torch.nn.functional.mse_loss(codes, factors[batch])).backward()
    optimiser.step()

# %%
# The plots and the metrics take your networks too.
iso.plot.traversals((encoder, decoder), images, shape=(16, 16))
score = iso.metrics.mcc(encoder(images[1000:]), position[1000:], "spearman")
print(f"Rank correlation of the code with the true position: {score:.3f}")
assert score > 0.97
plt.show()
