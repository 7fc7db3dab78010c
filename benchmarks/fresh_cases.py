"""Manifolds that the automatic choice was not developed on. Never tune against them.

`FRESH` maps a name to ``(case, n_loops)``. ``case(rng)`` returns ``(X, Z)``; the first `n_loops`
columns of Z are angles in radians, proportional to arc length. Outliers come last in X and have no
rows in Z. Every manifold is a product of curves or a flat sheet bent without stretching, so it is
isometric once each factor is rescaled. The noise in any one direction is under a tenth of the
standard deviation of each factor's arc length.

`FRESH_UNANSWERABLE` maps a name to ``(case, d)``. ``case(rng)`` returns an X that does not have d
identifiable factors.
"""

import numpy as np


def _observe(rng, points, width, noise):
    """Turn the points at random in `width` dimensions, and add noise to every coordinate."""
    axes = np.linalg.qr(rng.standard_normal((width, points.shape[1])))[0]
    return points @ axes.T + rng.normal(0, noise, (len(points), width))


def _add_outliers(rng, X, share):
    """Append rows in random directions, two to four times as far out as the farthest sample."""
    centre = X.mean(axis=0)
    directions = rng.standard_normal((round(share * len(X)), X.shape[1]))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    reach = np.linalg.norm(X - centre, axis=1).max() * rng.uniform(2, 4, (len(directions), 1))
    return np.vstack([X, centre + reach * directions])


def _arc(length, radius):
    return radius * np.c_[np.sin(length / radius), np.cos(length / radius)]


def _catenary(length, scale):
    """At unit speed. It straightens far out, where heavy tails leave few samples."""
    return scale * np.c_[np.arcsinh(length / scale), np.hypot(1, length / scale)]


def _turn(sheet, degrees):
    """Turn a flat sheet, so that the bend that follows runs across both factors."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return sheet @ np.array([[cos, sin], [-sin, cos]])


def widening_helix(rng):
    z = rng.random(300)
    angle, radius = 4 * np.pi * z, 1 + z
    points = np.c_[radius * np.cos(angle), radius * np.sin(angle), 5 * z]
    return _observe(rng, points, 6, 0.04), z[:, None]


def two_peaked_s_sheet(rng):
    n = 2500
    along = rng.uniform(-1.3 * np.pi, 1.3 * np.pi, n)
    across = rng.choice([-0.9, 0.9], n, p=[0.4, 0.6]) + rng.normal(0, 0.55, n)
    points = np.c_[np.sin(along), np.sign(along) * (np.cos(along) - 1), across]
    return _observe(rng, points, 5, 0.03), np.c_[along, across]


def corrugated_grid(rng):
    along, across = np.meshgrid(np.linspace(0, 9, 42), np.linspace(0, 4, 17))
    Z = rng.permutation(np.c_[along.ravel(), across.ravel()])
    return np.c_[Z, 0.6 * np.sin(1.4 * Z[:, 0])], Z


def skewed_cone_with_outliers(rng):
    n, sine = 1800, 0.45
    Z = np.c_[1.2 + 2.6 * rng.beta(1.5, 3.5, n), rng.triangular(-1.4, 0.9, 1.4, n)]
    slant, angle = np.hypot(*Z.T), np.arctan2(Z[:, 1], Z[:, 0]) / sine
    circle = sine * np.c_[np.cos(angle), np.sin(angle)]
    points = slant[:, None] * np.c_[circle, np.full(n, np.sqrt(1 - sine**2))]
    return _add_outliers(rng, _observe(rng, points, 8, 0.012), 0.02), Z


def heavy_tailed_catenaries(rng):
    Z = np.c_[rng.laplace(0, 1, 4000), 0.8 * rng.standard_t(5, 4000)]
    points = np.c_[_catenary(Z[:, 0], 1.5), _catenary(Z[:, 1], 1.0)]
    return _observe(rng, points, 12, 0.02), Z


def unequal_gaussians(rng):
    Z = rng.normal(0, [1.8, 0.8], (3000, 2))
    sheet = _turn(Z, 35)
    return _observe(rng, np.c_[_catenary(sheet[:, 0], 1.2), sheet[:, 1]], 7, 0.02), Z


def three_noisy_cascades(rng):
    """Each factor switches 25 features on or off, one after another."""
    n = 5000
    Z = np.c_[rng.random(n), rng.beta(1.3, 2.5, n), rng.beta(0.7, 0.7, n)]
    thresholds = np.linspace(-0.05, 1.05, 25)
    blocks = [
        height * np.tanh((z[:, None] - thresholds) / softness) * rng.choice([-1, 1], 25)
        for z, softness, height in zip(Z.T, (0.2, 0.3, 0.15), (0.6, 0.7, 0.4), strict=True)
    ]
    return np.hstack(blocks) + rng.normal(0, 0.05, (n, 75)), Z


def four_arcs(rng):
    n = 8000
    Z = np.c_[rng.random((n, 2)), rng.beta(2, 1, n), rng.beta(0.8, 0.8, n)]
    lengths, radii = (3.0, 2.0, 2.6, 1.7), (1.1, 1.0, 1.5, 0.8)
    arcs = [_arc(length * z, radius) for z, length, radius in zip(Z.T, lengths, radii, strict=True)]
    return _observe(rng, np.hstack(arcs), 20, 0.015), Z


def wide_waves_with_outliers(rng):
    """Each factor drives 150 pairs of sine and cosine waves of random frequency."""
    n = 900
    truncated_exponential = -np.log1p(-rng.random(n) * (1 - np.exp(-2))) / 2
    Z = np.c_[truncated_exponential, rng.beta(0.6, 0.6, n)]
    phases = [np.outer(z, rng.normal(0, pace, 150)) for z, pace in zip(Z.T, (4, 2.5), strict=True)]
    points = np.hstack([wave(phase) for phase in phases for wave in (np.cos, np.sin)])
    return _add_outliers(rng, points + rng.normal(0, 0.15, points.shape), 0.04), Z


def ring_and_stripes(rng):
    """Images of 24 by 48 pixels: a ring grows on the left, and a patch of stripes turns."""
    Z = rng.random((1500, 2))
    y, x = np.mgrid[-11.5:12, -11.5:12]
    radius, angle = 3 + 5.5 * Z[:, 0, None, None], 1.6 * Z[:, 1, None, None]
    ring = np.exp(-0.5 * ((np.hypot(x, y) - radius) / 1.5) ** 2)
    stripes = np.cos(0.55 * (x * np.cos(angle) + y * np.sin(angle))) * np.exp(-(x**2 + y**2) / 60)
    images = np.concatenate([ring, 1.5 * stripes], axis=2).reshape(len(Z), -1)
    return (images + rng.normal(0, 0.02, images.shape)).astype(np.float32), Z


def knotted_loop(rng):
    """A trefoil on a flat torus, where it has constant speed."""
    angle = rng.uniform(-np.pi, np.pi, 600)
    points = np.c_[_arc(2 * angle, 1), 0.7 * _arc(3 * angle, 1)]
    return _observe(rng, points, 10, 0.04), angle[:, None]


def bent_three_lobed_tube(rng):
    n = 3500
    angle, height = rng.uniform(-np.pi, np.pi, n), 5 * rng.beta(1.5, 2.5, n)
    polar = np.linspace(0, 2 * np.pi, 4001)
    outline = (1 + 0.2 * np.cos(3 * polar)) * np.exp(1j * polar)
    travelled = np.r_[0, np.abs(np.diff(outline)).cumsum()]
    section = np.interp((angle + np.pi) / (2 * np.pi), travelled / travelled[-1], outline)
    points = np.c_[section.real, section.imag, _arc(height, 2.5)]
    return _add_outliers(rng, _observe(rng, points, 9, 0.03), 0.01), np.c_[angle, height]


FRESH = {
    "widening helix": (widening_helix, 0),
    "two-peaked S sheet": (two_peaked_s_sheet, 0),
    "corrugated grid": (corrugated_grid, 0),
    "skewed cone, outliers": (skewed_cone_with_outliers, 0),
    "heavy-tailed catenaries": (heavy_tailed_catenaries, 0),
    "unequal Gaussians": (unequal_gaussians, 0),
    "three noisy cascades": (three_noisy_cascades, 0),
    "four arcs": (four_arcs, 0),
    "wide waves, outliers": (wide_waves_with_outliers, 0),
    "ring and stripes": (ring_and_stripes, 0),
    "knotted loop": (knotted_loop, 1),
    "three-lobed tube, outliers": (bent_three_lobed_tube, 1),
}


def pure_noise(rng):
    return rng.standard_normal((1500, 15))


def saddle(rng):
    x, y = rng.uniform(-1, 1, (2, 2500))
    return _observe(rng, np.c_[x, y, x**2 - y**2], 6, 0.01)


def forked_curve(rng):
    """Three bent branches of unlike lengths that leave one point."""
    branch = rng.choice(3, 900, p=[0.4, 0.35, 0.25])
    length = rng.random(900) * np.array([4, 3.5, 2.5])[branch]
    place = length * np.exp(1j * (2 * np.pi / 3 * branch + 0.1 * length))
    return _observe(rng, np.c_[place.real, place.imag], 5, 0.03)


def dependent_factors(rng):
    """The second factor's range grows with the first, which no linear map undoes."""
    first = 4 * np.sqrt(rng.random(2500))
    second = first * rng.uniform(-0.4, 0.4, 2500)
    return _observe(rng, np.c_[_arc(first, 1.5), second], 6, 0.01)


def equal_gaussians(rng):
    sheet = _turn(rng.standard_normal((3000, 2)), 20)
    return _observe(rng, np.c_[_arc(sheet[:, 0], 2.0), sheet[:, 1]], 6, 0.01)


def _box_of_arcs(rng, n, lengths):
    arcs = [_arc(length * rng.random(n), 1.3) for length in lengths]
    return _observe(rng, np.hstack(arcs), 10, 0.015)


FRESH_UNANSWERABLE = {
    "pure noise": (pure_noise, 2),
    "curved surface": (saddle, 2),
    "branching curve": (forked_curve, 1),
    "dependent factors": (dependent_factors, 2),
    "equal Gaussians": (equal_gaussians, 2),
    "too few factors asked for": (lambda rng: _box_of_arcs(rng, 3000, (3.0, 2.5, 2.0)), 2),
    "too many factors asked for": (lambda rng: _box_of_arcs(rng, 2000, (3.5, 2.2)), 3),
}
