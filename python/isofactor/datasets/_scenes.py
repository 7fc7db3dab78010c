"""A solid in a walled yard, seen by a camera that goes round it, after Shapes3D."""

import numpy as np

from .._util.types import Floats
from ._arguments import Dataset, Seed, check_counts
from ._canvas import Canvas

_LEVELS = np.array([10, 10, 10, 8, 4, 15])
_SKY = np.array([0.6, 0.8, 0.95], np.float32)
# Heights in the image, and how flat a level circle looks.
_HORIZON, _FOOT, _TILT = 0.3, 0.8, 0.25
_SUN = -0.7


def make_scenes(n: int, *, size: int = 32, blur: float = 0.0, random_state: Seed = 0) -> Dataset:
    """A lit solid in a walled yard, with the six factors of Shapes3D and as many levels of each.

    The pictures are drawn here, and are not those of Shapes3D. No scene comes twice unless `n` is
    above the 480,000 that there are.

    Returns
    -------
    X : float32, ``(n, size * size * 3)``. ``X.reshape(n, size, size, 3)`` gives RGB in [0, 1].
    Z : ``(n, 6)``. The hues of the floor, the wall and the solid are angles in radians, of 10
        levels. The scale has 8 levels in [0, 1]. The shape is 0, 1, 2 or 3 for a cube, a cylinder,
        a ball or a capsule. The camera's turn through 60 degrees has 15 levels in [0, 1].

    References
    ----------
    Kim, H. and Mnih, A. (2018). Disentangling by factorising. International Conference on Machine
    Learning.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_scenes(10)
    >>> X.reshape(10, 32, 32, 3).shape, Z.shape
    ((10, 32, 32, 3), (10, 6))
    """
    check_counts(n=n)
    canvas, total = Canvas(size, blur), _LEVELS.prod()
    scenes = np.random.default_rng(random_state).choice(total, n, replace=n > total)
    Z = np.column_stack(np.unravel_index(scenes, _LEVELS)) * [*[np.pi / 5] * 3, 1 / 7, 1, 1 / 14]
    sextants = Z[:, :3, None] * 3 / np.pi + [0, 4, 2]
    paints = (np.abs(sextants % 6 - 3) - 1).clip(0, 1).astype(np.float32)
    X = np.empty((n, size * size, 3), np.float32)
    layouts, layout_of = np.unique(Z[:, 3:], axis=0, return_inverse=True)
    for number, (scale, shape, turn) in enumerate(layouts):
        rows = layout_of.ravel() == number
        light = _light(canvas, scale, int(shape), np.radians(60 * (turn - 0.5)))
        X[rows] = light[:, :3] @ paints[rows] + light[:, 3:] * _SKY
    return X.clip(0, 1, out=X).reshape(n, -1), Z


def _light(canvas: Canvas, scale: float, shape: int, turn: float) -> Floats:
    """How much of the floor's, the wall's, the solid's and the sky's colour each pixel shows."""
    # Each column of pixels looks along one bearing, at the nearer of two walls that meet ahead.
    across = 1.4 * (canvas.x - 0.5)
    left, right = (np.cos(a) - across * np.sin(a) for a in (turn + np.pi / 4, turn - np.pi / 4))
    nearness = np.maximum(left, right)
    floor = canvas.fill(canvas.y - _HORIZON - 0.24 * nearness)
    sky = canvas.fill(_HORIZON - 0.2 * nearness - canvas.y)
    wall = (1 - floor - sky) * (0.7 + 0.25 * canvas.fill((left - right) / 2))

    radius, sun = 0.13 + 0.08 * scale, _SUN + turn
    shadow = canvas.ellipse(0.5 - radius * np.sin(sun), _FOOT, 1.3 * radius, 0.4 * radius)
    depth, shade = _solid(canvas, shape, radius, turn)
    cover = canvas.fill(depth)
    behind = [floor * (0.9 - 0.35 * canvas.fill(shadow)), wall, 0 * sky, sky]
    light = np.stack(behind, axis=-1) * (1 - cover[..., None])
    light[..., 2] = cover * shade
    return light.reshape(-1, 4).astype(np.float32)


def _solid(canvas: Canvas, shape: int, radius: float, turn: float) -> tuple[Floats, Floats]:
    """The depth and the brightness of a cube, a cylinder, a ball or a capsule on the floor."""
    x, height = canvas.x - 0.5, _FOOT - canvas.y

    def lit(bearing: Floats | float) -> Floats:
        return 0.6 + 0.3 * np.cos(bearing - _SUN - turn)

    if shape >= 2:
        up = height - height.clip(radius, radius * (1 if shape == 2 else 2))
        sideways, upward = (x / radius).clip(-1, 1), (up / radius).clip(-1, 1)
        return radius - np.hypot(x, up), lit(np.arcsin(sideways)) * (0.85 + 0.25 * upward)
    if shape == 1:
        front = np.sqrt((radius**2 - x**2).clip(0))
        back, half_width, side = front, radius, lit(np.arcsin((x / radius).clip(-1, 1)))
    else:
        # Seen from above, the corners are at the bearings `turn` and every quarter turn from it.
        corner, (a, b) = 1.2 * radius, (turn - np.pi / 4, turn + np.pi / 4)
        front, back = (
            np.minimum(*((corner / np.sqrt(2) - u * np.sin(c)) / np.cos(c) for c in (a, b)))
            for u in (x, -x)
        )
        half_width = corner * np.cos(turn)
        side = lit(a) + canvas.fill(x - corner * np.sin(turn)) * (lit(b) - lit(a))
    top = height - 1.8 * radius
    depth = np.minimum(np.minimum(height + _TILT * front, _TILT * back - top), half_width - abs(x))
    return depth, side + canvas.fill(top + _TILT * front) * (1 - side)
