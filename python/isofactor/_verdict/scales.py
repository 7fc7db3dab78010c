"""Written by benchmarks/calibrate.py, which is the only source of these numbers."""

# For each measure: where it adds half of its error variance, and the whole.
SCALES: dict[str, tuple[float, float]] = {
    "blur": (0.78, 3.03),
    "leftover": (0.588, 0.315),
    "branching": (0.0432, 0.307),
    "folding": (0.217, 0.142),
    "forking": (0.11, 0.65),
    "roughness": (0.0242, 0.0822),
    "residual": (0.953, 0.471),
    "filling": (0.354, 0.175),
    "seam": (0.164, 0.366),
    "gap": (0.516, 2.2),
    "redundancy": (0.171, 1.4),
    "association": (0.265, 0.188),
    "obliquity": (0.0341, 0.0437),
    "roundness": (1.29, 0.799),
    "disagreement": (1.47, 1.01),
    "novelty": (1.0, 0.5),
}
