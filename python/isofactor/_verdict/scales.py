"""Written by benchmarks/calibrate.py, which is the only source of these numbers."""

# For each measure: the limit at which it alone ends the trust, and its power.
SCALES: dict[str, tuple[float, float]] = {
    "blur": (0.23, 3),
    "leftover": (0.534, 1.83),
    "branching": (0.065, 1.02),
    "folding": (0.288, 1.6),
    "forking": (0.172, 1.68),
    "roughness": (0.131, 1),
    "residual": (0.992, 3),
    "filling": (0.151, 2.53),
    "seam": (0.202, 2),
    "gap": (0.387, 3),
    "redundancy": (0.131, 3),
    "association": (0.334, 1.28),
    "obliquity": (0.479, 1),
    "roundness": (0.755, 2.94),
    "disagreement": (1.15, 3),
    "novelty": (0.201, 2.92),
}
