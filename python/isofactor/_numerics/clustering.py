"""The means of groups of rows."""

import numpy as np
from scipy import sparse

from .._util.types import Floats, Ints


def group_means(values: Floats, labels: Ints) -> Floats:
    """Labels count from 0 with no gap."""
    members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    return members @ values / members.sum(axis=1)[:, None]
