import numpy as np
import pytest
import torch
from sklearn.base import clone
from torch.utils.data import (
    ChainDataset,
    DataLoader,
    IterableDataset,
    Subset,
    SubsetRandomSampler,
    TensorDataset,
)

from isofactor import nn
from isofactor.datasets import make_shapes_xc

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

IMAGES = make_shapes_xc(150, size=8)[0].reshape(-1, 8, 8, 3)[:, 1:]
TENSOR = torch.tensor(IMAGES).permute(0, 3, 1, 2)
LABELLED = TensorDataset(TENSOR, torch.arange(150))


class Stream(IterableDataset):
    def __iter__(self):
        return iter(TENSOR.numpy())


def test_a_dataset_trains_the_model_that_its_array_does(model, tmp_path):
    expected, state = clone(model).fit(IMAGES), torch.get_rng_state()
    found = model.fit_transform(DataLoader(LABELLED, 64, shuffle=True, drop_last=True))
    assert torch.equal(state, torch.get_rng_state())
    np.testing.assert_allclose(found, expected.transform(IMAGES), atol=1e-4)
    model.save(tmp_path / "model.npz")
    decoded = nn.load(tmp_path / "model.npz").inverse_transform(found)
    np.testing.assert_allclose(
        np.moveaxis(decoded, 1, -1), expected.inverse_transform(found), atol=1e-4
    )


@pytest.mark.parametrize(
    ("source", "rows"),
    [
        (LABELLED, range(150)),
        (Stream(), range(150)),
        (DataLoader(Stream(), 64, drop_last=True), range(150)),
        (Subset(LABELLED, [7, 2]), [7, 2]),
        (DataLoader(LABELLED, 2, sampler=SubsetRandomSampler([9, 4, 6])), [4, 6, 9]),
        (DataLoader(LABELLED, 2, sampler=[9, 4, 6]), [9, 4, 6]),
        (DataLoader(LABELLED, batch_sampler=[[3], [1, 2]]), [3, 1, 2]),
    ],
)
def test_rows_come_in_an_order_that_the_user_knows(source, rows):
    model = nn.Autoencoder(epochs=1).fit(TENSOR[:20])
    np.testing.assert_array_equal(model.transform(source), model.transform(TENSOR[list(rows)]))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (ChainDataset([]), "not none"),
        (DataLoader([{"image": TENSOR[0]}]), "not a dict"),
        (DataLoader([TENSOR[0], TENSOR[0, :2]]), "one type and shape"),
        (TensorDataset(torch.tensor([[0, 1], [2, torch.nan]])), "NaN, first at row 1"),
    ],
)
def test_bad_items_are_refused(source, message):
    with pytest.raises(ValueError, match=message):
        nn.Autoencoder().fit(source)
