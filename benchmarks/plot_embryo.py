"""Draws the README's picture: python benchmarks/plot_embryo.py DATA_FOLDER FIGURE.png"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import spearmanr

import isofactor as iso
import real_data
from isofactor.plot._contrast import save_compact

AXES, COLOURS = ("head to tail", "belly to back"), ("viridis", "plasma")


def main(folder, picture):
    genes, places = real_data.fly_embryo(Path(folder))
    model = iso.Disentangler(2).fit(genes)
    print(model.diagnostics_)
    figure = Figure(figsize=(9, 2.35), dpi=130, layout="constrained", facecolor="white")
    for j, axes in enumerate(figure.subplots(1, 2)):
        factor = model.embedding_[:, j]
        scores = np.abs([spearmanr(factor, place)[0] for place in places.T])
        axes.scatter(*places.T, c=factor, cmap=COLOURS[j], s=17, linewidths=0)
        title = f"Factor {j + 1} runs from {AXES[scores.argmax()]}"
        axes.set_title(f"{title} (rank correlation {scores.max():.2f})", fontsize=11)
        axes.set(aspect="equal", xticks=[], yticks=[], frame_on=False)
    save_compact(figure, Path(picture))


if __name__ == "__main__":
    main(*sys.argv[1:])
