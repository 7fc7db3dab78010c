"""Fits that use time, beside the same without it, time-lagged ICA and CEBRA."""

import time
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.signal import hilbert
from sklearn.decomposition import FastICA

import isofactor as iso
import real_data
from isofactor._cli import main
from isofactor.datasets import make_recording, make_swiss_roll
from real_score import mixed_mcc
from test_accuracy import REAL, SYNTHETIC
from test_film import mean_column_of_red

pytestmark = pytest.mark.filterwarnings("ignore")

SEEDS = range(100, 105)
TICA_LAGS = (1, 3, 10)
CEBRA_STEPS = 1000  # A tenth of its default.


def with_ica(embedding):
    return FastICA(random_state=0, max_iter=2000).fit_transform(embedding.astype(np.float64))


def tica(X, width):
    """Every lag, with and without ICA: the best is picked by the truth."""
    decomposition = pytest.importorskip("deeptime.decomposition")
    for lag in TICA_LAGS:
        found = decomposition.TICA(lagtime=lag, dim=width).fit_fetch(X).transform(X)
        yield from (found, with_ica(found))


def cebra(X, width):
    model = pytest.importorskip("cebra").CEBRA(
        model_architecture="offset10-model-mse",
        distance="euclidean",
        output_dimension=width,
        time_offsets=10,
        batch_size=256,
        learning_rate=1e-3,
        max_iterations=CEBRA_STEPS,
        device="cpu",
    )
    pytest.importorskip("torch").manual_seed(0)
    found = model.fit_transform((X - X.mean(axis=0)) / X.std(axis=0))
    return found, with_ica(found)


def peer_score(peer, X, Z, is_angle):
    width = Z.shape[1] + int(is_angle.sum())
    readings = peer(X.astype(np.float64), width)
    return max(mixed_mcc(found, np.zeros(width, bool), Z, is_angle) for found in readings)


def own_score(X, Z, is_angle, times):
    model = iso.Disentangler(Z.shape[1], periodic=int(is_angle.sum()) or "auto").fit(X, time=times)
    return mixed_mcc(model.embedding_, model.periodic_, Z, is_angle)


def loaded(folder, name, seed=SEEDS[0]):
    """A real case, or so many walks."""
    if isinstance(name, int):
        return *make_recording(5000, n_factors=name, random_state=seed), np.zeros(name, bool)
    case = real_data.measurements(folder, name)
    return case.X, case.Z, case.is_angle


@cache
def compared(folder, name, seed):
    X, Z, is_angle = loaded(folder, name, seed)
    return {
        "With time": own_score(X, Z, is_angle, range(len(X))),
        "Without": own_score(X, Z, is_angle, None),
        "TICA": peer_score(tica, X, Z, is_angle),
    }


@pytest.fixture
def folder(pytestconfig):
    return pytestconfig.getoption("--real-data")


@pytest.mark.parametrize(("name", "goal"), [("head_direction", 0.95), ("place_cells", 0.70)])
def test_neurons(folder, add_row, name, goal):
    scores = compared(folder, name, SEEDS[0])
    add_row("Recordings", {"Case": name} | {who: f"{s:.3f}" for who, s in scores.items()})
    assert scores["With time"] >= goal


@pytest.mark.parametrize(("d", "goal"), [(2, 0.99), (3, 0.95)])
def test_mixed_walks(folder, add_row, d, goal):
    scores = pd.DataFrame([compared(folder, d, seed) for seed in SEEDS])
    cells = {who: f"{own.mean():.3f} ({own.min():.3f})" for who, own in scores.items()}
    add_row("Recordings", {"Case": f"{d} walks: mean (least)"} | cells)
    assert scores["With time"].mean() >= goal


@pytest.mark.parametrize("name", ["head_direction", "place_cells", 2, 3])
def test_cebra(folder, add_row, name):
    X, Z, is_angle = loaded(folder, name)
    own, peer = compared(folder, name, SEEDS[0])["With time"], peer_score(cebra, X, Z, is_angle)
    add_row("Beside CEBRA", {"Case": name, "isofactor": f"{own:.3f}", "CEBRA": f"{peer:.3f}"})
    assert own >= peer


def test_the_phase_of_a_pendulum(folder, tmp_path, add_row):
    film = real_data.located(folder, "pendulum.mp4")
    assert main(["fit", str(film), "--lags", "auto", "-d", "1", "-o", str(tmp_path)]) == 0
    position = np.array([mean_column_of_red(frame) for frame in iso.read(film).values])
    phase = np.angle(hilbert(position - position.mean()))[:, None]
    found = pd.read_csv(tmp_path / "factors.csv")[["factor_1"]].to_numpy()
    score = mixed_mcc(found, [True], phase, [True])
    add_row("Recordings", {"Case": "The pendulum's phase", "With time": f"{score:.3f}"})
    assert score >= 0.97


@pytest.mark.parametrize("name", SYNTHETIC | REAL)
def test_shuffled_times_change_nothing(folder, name):
    X, Z = SYNTHETIC[name]() if name in SYNTHETIC else REAL[name](folder)
    model, times = iso.Disentangler(Z.shape[1]), np.random.default_rng(0).permutation(len(X))
    np.testing.assert_array_equal(model.fit_transform(X, time=times), model.fit_transform(X))


@pytest.mark.parametrize("kind", ["clean", "noisy", "shuffled"])
def test_a_million_rows(add_row, kind):
    n = 1_000_000
    if kind == "shuffled":
        (X, Z), times = make_swiss_roll(n), np.random.default_rng(0).permutation(n)
    else:
        (X, Z), times = make_recording(n, noise=0.003 if kind == "clean" else 0.1), np.arange(n)
    row, seconds = {"Rows": kind}, []
    for name, given in {"without": None, "with time": times}.items():
        start = time.process_time()
        found = iso.Disentangler(2).fit_transform(X, time=given)
        seconds.append(time.process_time() - start)
        score = iso.metrics.mcc(found[::50], Z[::50], "spearman")
        row |= {f"CPU s {name}": f"{seconds[-1]:.1f}", f"Score {name}": f"{score:.3f}"}
    add_row("A million rows", row | {"Ratio": f"{seconds[1] / seconds[0]:.2f}"})
    assert seconds[1] <= 3 * seconds[0]
