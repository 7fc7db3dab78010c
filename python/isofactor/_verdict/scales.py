"""Written by benchmarks/calibrate.py, which is the only source of these numbers."""

# For each measure: where it adds half of its error variance, and the whole.
SCALES: dict[str, tuple[float, float]] = {
    "blur": (0.742, 3.12),
    "leftover": (0.619, 0.282),
    "branching": (0.0426, 0.277),
    "folding": (0.261, 0.0928),
    "forking": (0.104, 0.636),
    "roughness": (0.0211, 0.0839),
    "residual": (1.11, 0.914),
    "filling": (0.31, 0.193),
    "seam": (0.17, 0.351),
    "gap": (0.506, 2.14),
    "redundancy": (0.172, 1.25),
    "association": (0.391, 0.223),
    "obliquity": (0.0298, 0.0539),
    "roundness": (1.15, 0.699),
    "disagreement": (1.53, 0.994),
}
