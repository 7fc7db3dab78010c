import numpy as np
import pytest

from isofactor import Disentangler, nn
from isofactor.datasets import make_gene_sets
from torch_threads import one_torch_thread  # noqa: F401


@pytest.fixture
def table():
    return make_gene_sets(300, genes_per_factor=12)[0].astype(np.float64)


@pytest.fixture(params=["Autoencoder", "IRMAE", "VAE", "HessianAutoencoder"])
def model(request):
    """Each kind of autoencoder, set to train briefly."""
    model = getattr(nn, request.param)(epochs=3)
    if request.param == "HessianAutoencoder":
        model.disentangler = Disentangler(method="geodesic", n_neighbors=12)
    return model
