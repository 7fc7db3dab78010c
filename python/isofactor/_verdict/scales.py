"""Written by benchmarks/calibrate.py, which is the only source of these numbers."""

# For each measure: where it adds half of its error variance, and the whole.
SCALES: dict[str, tuple[float, float]] = {
    "blur": (0.78, 2.97),
    "leftover": (0.577, 0.334),
    "branching": (0.0446, 0.314),
    "folding": (0.218, 0.154),
    "forking": (0.117, 0.634),
    "roughness": (0.023, 0.0702),
    "residual": (0.97, 0.514),
    "filling": (0.388, 0.176),
    "seam": (0.167, 0.358),
    "gap": (0.506, 2.19),
    "redundancy": (0.164, 1.38),
    "association": (0.277, 0.195),
    "obliquity": (0.0333, 0.0404),
    "roundness": (1.31, 0.775),
    "disagreement": (1.48, 1.05),
}
