"""The paper's contrast: HLLE+ICA works on both manifolds, and LEM+ICA only on the square one."""

import pytest

import isofactor as iso
from isofactor.datasets import make_shapes_xc, make_shapes_xy

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")


def score(make, method, ica):
    X, Z = make(3000)
    found = iso.Disentangler(method=method, n_neighbors=10, ica=ica).fit_transform(X)
    return iso.metrics.mcc(found, Z, "spearman")


@pytest.mark.parametrize("ica", ["entropy", "fastica"])
class TestContrast:
    @pytest.mark.parametrize("method", ["hlle", "lem"])
    def test_both_find_two_positions(self, method, ica):
        assert score(make_shapes_xy, method, ica) >= 0.98

    def test_only_hlle_finds_position_and_colour(self, ica):
        assert score(make_shapes_xc, "hlle", ica) >= 0.98
        assert score(make_shapes_xc, "lem", ica) < 0.7
