"""Calibrator beside ridge, PLS and a Gaussian process on the corpus; and suggested rows.

python benchmarks/known_values.py [--real-data FOLDER] [--draws N] [NAME ...]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cross_decomposition import PLSRegression
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold

import isofactor as iso
import real_sets
from isofactor._known.calibration import plain_and_viewed
from isofactor._known.column import Column
from isofactor._known.values import Known
from isofactor._util.labels import Labels
from real_score import TURN, mixed_mcc

FEW, MANY = (5, 10, 20, 50), 200
# Known rows are drawn from so many, and so many others are predicted.
ROWS, TESTED = 600, 300
Z_90 = 1.645


def ridge(X, Y, new):
    return RidgeCV(np.geomspace(1e-8, 1e3, 23)).fit(X, Y).predict(new)


def pls(X, Y, new):
    """With the number of components that does best in four folds."""

    def nested(train, rows):
        model = PLSRegression(most, scale=False).fit(X[train], Y[train])
        steps = model.transform(rows).T[:, :, None] * model.y_loadings_.T[:, None]
        return Y[train].mean(axis=0) + steps.cumsum(axis=0)

    most = min(len(X) // 2, X.shape[1], 20)
    errors = [((nested(a, X[b]) - Y[b]) ** 2).sum(axis=(1, 2)) for a, b in KFold(4).split(X)]
    return nested(slice(None), new)[np.nan_to_num(np.sum(errors, axis=0), nan=np.inf).argmin()]


def gaussian_process(X, Y, new):
    kernel = ConstantKernel() * RBF(1.0, (0.05, 1000)) + WhiteKernel(0.05, (1e-6, 10))
    return GaussianProcessRegressor(kernel, normalize_y=True).fit(X, Y).predict(new)


PEERS = {"ridge": ridge, "PLS": pls, "GP": gaussian_process}


def bare(X):
    """With means in the gaps, a total variance of 1, and no more columns than rows."""
    X = X.reshape(len(X), -1).astype(float)
    X = np.nan_to_num(X - np.nanmean(X, axis=0))
    energies, axes = np.linalg.eigh(X @ X.T / (X**2).sum(axis=1).mean())
    return (axes * np.abs(energies) ** 0.5)[:, energies > 1e-11 * energies[-1]]


def agreement(found, true, is_angle):
    if np.ptp(found) == 0:
        return 0.0
    return mixed_mcc(found[:, None], [False], true[:, None], [is_angle])


def by_peer(peer, X, z, is_angle, known, rest):
    Y = np.column_stack([np.cos(z), np.sin(z)]) if is_angle else z[:, None]
    found = peer(X[known], Y[known], X[rest]).reshape(len(rest), -1)
    return np.arctan2(found[:, 1], found[:, 0]) if is_angle else found[:, 0]


def trials(case, draws):
    """One fit of the pool serves every draw, which the public `Calibrator.fit` would repeat."""
    labels, random = Labels.of(case.X, **case.beside), np.random.default_rng(0)
    model = iso.Disentangler(case.Z.shape[1], **case.settings)
    rivals, calibrator = model._fit(case.X, [], labels).rivals, iso.Calibrator()
    suggested, drawn = iso.suggest_rows(model, 10), random.permutation(len(case.X))[:ROWS]
    rows = np.r_[drawn, np.setdiff1d(suggested, drawn)]
    X, Z = bare(case.X[rows]), case.Z[rows]
    viewed = [own.take(rows) for own in plain_and_viewed(model, case.X, labels, [])]

    few = [("random", random.permutation(len(drawn))[:m]) for m in FEW for _ in range(draws)]
    few.append(("suggested", np.flatnonzero(np.isin(rows, suggested))))
    many = [("random", np.arange(MANY))] * (len(rows) >= MANY + 100)
    for choices in filter(None, (few, many)):
        some = rows[: len(choices[0][1])]  # Only their number matters: it sets that of the axes.
        stand_in = Known("", some, np.arange(len(some), dtype=float), 0)
        calibrator._calibrate(model, rivals, [stand_in], (case.X, labels))
        points, remoteness = calibrator._map.apply(*viewed, model.embedding_[rows], model.periodic_)
        for how, known in choices:
            rest = np.setdiff1d(np.arange(len(drawn)), known)[:TESTED]
            for z, is_angle in zip(Z.T, case.is_angle, strict=True):
                values = Known("", known, z[known], TURN * is_angle)
                if not values.varies(z[known]):
                    continue
                column = Column(values, [own[known] for own in points])
                mean, sd = column.predict([own[rest] for own in points], remoteness[rest])
                errors = np.angle(np.exp(1j * (mean - z[rest]))) if is_angle else mean - z[rest]
                found = {
                    name: by_peer(own, X, z, is_angle, known, rest) for name, own in PEERS.items()
                }
                yield {
                    "rows": how,
                    "known": len(known),
                    "Calibrator": agreement(mean, z[rest], is_angle),
                    **{name: agreement(own, z[rest], is_angle) for name, own in found.items()},
                    "angles inside" if is_angle else "inside": np.mean(abs(errors) < Z_90 * sd),
                    "accused": column.is_suspect.any(),
                }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--real-data", type=Path, default=real_sets.FOLDER)
    parser.add_argument("--draws", type=int, default=5)
    arguments = parser.parse_args()
    if not (corpus := real_sets.corpus(arguments.real_data)):
        parser.exit(message=f"Skipped: there is no corpus in {arguments.real_data}.\n")
    warnings.simplefilter("ignore")
    tables = {}
    for name in arguments.names or corpus:
        table = pd.DataFrame(trials(corpus[name](), arguments.draws))
        tables[name] = table.groupby(["rows", "known"]).mean()
        print(name, tables[name].round(3).to_string(), sep="\n", flush=True)
    each = pd.concat(tables, names=["set"]).groupby(["rows", "known"])
    print("mean", each.mean().assign(sets=each.size()).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
