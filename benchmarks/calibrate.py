"""Sets the verdict's limits on random problems, and reports its errors on others.

    python benchmarks/calibrate.py [--write] [--seeds N] [--cache FOLDER]

Each problem is fitted once with no limits, which records every measure. Any limits can then be
tried on those records. Seeds below N set them, and the next N are held out.
"""

import argparse
import re
import warnings
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from joblib import Memory, Parallel, delayed
from scipy.special import expit

import isofactor as iso
import problems
from development_cases import UNANSWERABLE
from isofactor._auto import settings

SETTINGS = Path(__file__).parents[1] / "python/isofactor/_auto/settings.py"
RIGHT, WRONG = 0.97, 0.9
# Trusting a wrong fit costs this many right ones.
PRICE = 6
# The log ratio to a limit at which a measure is about half way to being certain of its side.
SOFTNESS = 0.1
# Each measure on a scale where 0 is perfect, and back.
FAULT = {"anisotropy": lambda x: 1 / np.maximum(x, 1e-9), "recurrence": lambda x: 1 - x}


class Record(NamedTuple):
    name: str
    standing: str
    score: float
    passes: bool  # Whether nothing but a limit could have doubted it.
    measures: dict

    @property
    def is_right(self):
        return self.standing == "fair" and self.score > RIGHT

    @property
    def worth(self):
        """Of trusting it. It falls evenly from right to wrong, which keeps limits off the edge."""
        if self.standing == "void":
            return -PRICE
        return np.interp(self.score, [WRONG, RIGHT], [-PRICE, self.standing == "fair"])


def fault(name, value):
    return FAULT.get(name, lambda x: x)(value)


def record(key):
    """Of a seed, or of a development case that has no answer."""
    if key in UNANSWERABLE:
        make, d = UNANSWERABLE[key]
        X = make(np.random.default_rng(0))
        problem = problems.Problem(key, X, X[:, :d], standing="void")
    else:
        problem = problems.draw(key)
    unlimited = {name: -np.inf if name in FAULT else np.inf for name in settings.LIMITS}
    with patch.dict(settings.LIMITS, unlimited), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            model = iso.Disentangler(problem.Z.shape[1], n_jobs=1).fit(problem.X)
        except ValueError:  # In pieces.
            return tuple(Record(problem.name, problem.standing, 0.0, False, {}))
    found = model.diagnostics_
    measures = {name: found.measurements[name] for name in unlimited if name in found.measurements}
    score = float(problem.scores(model).mean())
    return tuple(
        Record(problem.name, problem.standing, score, found.verdict == "trusted", measures)
    )


def margins(records, limits):
    """By record and measure, the log of the limit over the fault: negative if it is exceeded."""
    return np.array(
        [
            [
                np.log(fault(name, limit) / max(fault(name, own.measures[name]), 1e-9))
                if name in own.measures
                else np.inf
                for name, limit in limits.items()
            ]
            for own in records
        ]
    )


def calibrated(records):
    """One limit at a time, to the stricter part of the range where it serves best."""
    records = [own for own in records if own.passes]
    worth = np.array([own.worth for own in records])
    limits, faults = dict(settings.LIMITS), np.geomspace(0.01, 0.6, 80)
    for _ in range(4):
        for name in limits:
            tried = [limits | {name: fault(name, own)} for own in faults]
            gains = np.array(
                [expit(margins(records, own) / SOFTNESS).prod(1) @ worth for own in tried]
            )
            best = np.flatnonzero(gains > gains.max() - 0.5)
            limits[name] = float(
                f"{fault(name, faults[best[len(best) // 3]]):.{3 if name in FAULT else 2}g}"
            )
    return limits


def report(title, records, limits):
    is_trusted = (margins(records, limits) >= 0).all(axis=1) & [own.passes for own in records]
    groups = {
        f"over {RIGHT}": [own.is_right for own in records],
        f"under {WRONG}": [own.standing != "void" and own.score < WRONG for own in records],
        "with no answer": [own.standing == "void" for own in records],
    }
    print(f"{title}, {len(records)} problems. Trusted:")
    for name, members in groups.items():
        print(f"  {is_trusted[members].sum()} of {sum(members)} {name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--write", action="store_true", help="put the limits in the settings file")
    parser.add_argument("--seeds", type=int, default=24 * len(problems.KINDS))
    parser.add_argument("--cache", help="keep the records here; empty it when the package changes")
    arguments = parser.parse_args()
    recorded, n = Memory(arguments.cache, verbose=0).cache(record), arguments.seeds

    def records(keys):
        return [Record(*own) for own in Parallel(-1)(delayed(recorded)(key) for key in keys)]

    used = records([*UNANSWERABLE, *range(n)])
    limits = calibrated(used)
    print(limits)
    report("Used to set them", used, limits)
    report("Held out", records(range(n, 2 * n)), limits)
    if arguments.write:
        text = SETTINGS.read_text()
        for name, limit in limits.items():
            text = re.sub(rf'(?m)^(    "{name}": ).*,$', rf"\g<1>{limit},", text)
        SETTINGS.write_text(text)


if __name__ == "__main__":
    main()
