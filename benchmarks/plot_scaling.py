"""Draws time against n: python benchmarks/plot_scaling.py RESULTS.json FIGURE.png

RESULTS.json is what `pytest benchmarks/test_speed.py --benchmark-json` writes.
"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

ROWS = {
    "roll 3k": 3e3,
    "roll 20k": 2e4,
    "roll 100k": 1e5,
    "roll 300k": 3e5,
    "roll 1M": 1e6,
    "roll 10M": 1e7,
}
CURVES = {
    "scikit-learn hessian": 'scikit-learn, method="hessian"',
    "LTSA": "isofactor LTSA",
    "Disentangler": "isofactor Disentangler, automatic",
}


def main(results, picture):
    runs = json.loads(Path(results).read_text())["benchmarks"]
    seconds = {
        (r["params"]["workload"], r["params"]["contender"]): r["extra_info"]["seconds"]
        for r in runs
    }
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for contender, label in CURVES.items():
        points = [
            (n, seconds[name, contender])
            for name, n in ROWS.items()
            if (name, contender) in seconds
        ]
        axes.loglog(*zip(*points, strict=True), "o-", label=label)
    axes.set(xlabel="Points on the Swiss roll", ylabel="Seconds for the whole fit")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(picture, dpi=120)


if __name__ == "__main__":
    main(*sys.argv[1:])
