"""Written by benchmarks/calibrate.py, which is the only source of these numbers."""

# For each measure: the limit at which it alone ends the trust, and the power by which it counts.
SCALES: dict[str, tuple[float, float]] = {
    "blur": (0.272, 4.44),
    "leftover": (0.544, 2.17),
    "branching": (0.059, 0.98),
    "folding": (0.379, 1.8),
    "forking": (0.157, 1.68),
    "roughness": (0.253, 0.732),
    "residual": (0.996, 3.21),
    "filling": (0.178, 3.08),
    "seam": (0.202, 2),
    "gap": (0.457, 3.68),
    "redundancy": (0.112, 1.78),
    "association": (0.379, 1.48),
    "obliquity": (0.345, 0.635),
    "roundness": (0.784, 2.39),
    "disagreement": (1.31, 3.97),
    "novelty": (0.183, 2.73),
}
