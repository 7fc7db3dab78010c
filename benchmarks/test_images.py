"""The image views: photographs of heads, and sprites."""

import re
import warnings

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import adjusted_rand_score

import isofactor as iso
from real_data import located
from real_score import mixed_mcc

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

PEOPLE = ("person01", "person04", "person08")


@pytest.fixture
def head_score(pytestconfig, add_row):
    """Fits some people's photographs. Files are PERSON/SERIES/tilt+15_pan-30.jpg."""
    folder = located(pytestconfig.getoption("--real-data"), "heads")

    def score(*people):
        files = [file for person in people for file in sorted((folder / person).glob("*/*.jpg"))]
        X = np.stack([np.asarray(Image.open(file)) for file in files])
        Z = np.array([re.findall(r"[+-]\d+", file.stem) for file in files], float)
        series = [str(file.parent.relative_to(folder)) for file in files]
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Batches")
            model = iso.Disentangler(2, view="dinov2").fit(X, batch=series)
        found = mixed_mcc(model.embedding_, model.periodic_, Z, np.zeros(2, bool))
        row = {"People": ", ".join(people), "Images": len(X), "Score": f"{found:.3f}"}
        add_row("Head pose", row | {"Verdict": model.diagnostics_.verdict})
        return found

    return score


def test_each_person_alone(head_score):
    assert np.mean([head_score(person) for person in PEOPLE]) >= 0.97


def test_three_people_in_six_batches(head_score):
    assert head_score(*PEOPLE) >= 0.95


def test_turning_hearts(add_row):
    X, Z = iso.datasets.make_sprites(4000, shapes="heart")
    model = iso.Disentangler(4).fit(X.reshape(-1, 64, 64))
    score = mixed_mcc(model.embedding_, model.periodic_, Z, np.arange(4) == 1)
    row = {"Case": "Turning hearts", "Score": f"{score:.3f}", "View": model.view_}
    add_row("Sprites", row | {"Verdict": model.diagnostics_.verdict})
    assert score >= 0.99


def test_three_shapes_share_their_position_and_scale(add_row):
    X, Z = iso.datasets.make_sprites(3000, rotation=0)
    model = iso.Disentangler(3, pieces="align").fit(X.reshape(-1, 64, 64))
    score = iso.metrics.mcc(model.embedding_, Z[:, 1:], "spearman")
    row = {"Case": "Three shapes", "Score": f"{score:.3f}", "View": model.view_}
    add_row("Sprites", row | {"Verdict": model.diagnostics_.verdict})
    assert score >= 0.95
    assert adjusted_rand_score(model.piece_, Z[:, 0]) > 0.95
