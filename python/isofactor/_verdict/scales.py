"""Written by benchmarks/calibrate.py, which is the only source of these numbers."""

# For each measure: the limit at which it alone ends the trust, and the power by which it counts.
SCALES: dict[str, tuple[float, float]] = {
    "blur": (0.27, 4.36),
    "leftover": (0.519, 2.12),
    "branching": (0.0643, 1.06),
    "folding": (0.33, 1.45),
    "forking": (0.198, 1.94),
    "roughness": (0.165, 0.5),
    "residual": (0.961, 3),
    "filling": (0.143, 2.57),
    "seam": (0.201, 2),
    "gap": (0.458, 3.68),
    "redundancy": (0.121, 1.87),
    "association": (0.315, 1.34),
    "obliquity": (0.55, 3.34),
    "roundness": (0.752, 2.77),
    "disagreement": (1.18, 3.58),
    "novelty": (0.179, 2.68),
}
