"""One column of known values: its posterior, the values that it doubts, and how well it does."""

from collections.abc import Iterator, Sequence

import numpy as np

from .._util.types import Floats
from .regression import Posterior
from .units import Units
from .values import Known

# A blunder needs odds of this times the rows squared: among many, tails are long and one is weak.
_ODDS, _MOST_BLUNDERS, _FEWEST_WITNESSES = 0.5, 3, 5
# No known value vouches for a trend beyond their range: this share of the excess is doubt.
_BEYOND = 0.3
_LEAST_EXPLAINED = 0.1


class Column:
    def __init__(self, known: Known, points: list[Floats]) -> None:
        self.known, self.points, self.left_out = known, points, np.empty((2, len(known.rows)))
        self.is_suspect = np.zeros(len(known.rows), bool)
        while True:
            kept = np.flatnonzero(~self.is_suspect)
            units = Units(known.values[kept], known.period)
            self._posterior = own = Posterior([block[kept] for block in points], units)
            self.left_out[:, kept], worst = own.left_out, own.blunders.argmax()
            may_go = len(kept) > max(_FEWEST_WITNESSES, len(known.rows) - _MOST_BLUNDERS)
            may_go &= known.varies(np.delete(units.values, worst))
            if not may_go or own.blunders[worst] < np.log(_ODDS * len(kept) ** 2):
                break
            self.is_suspect[kept[worst]] = True
        # Their R². Half the mean square of the values' differences is their variance.
        self._spread = np.sqrt(np.mean(units.errors(units.values[:, None]) ** 2) / 2)
        self.explained = float(1 - np.mean((units.errors(own.left_out[0]) / self._spread) ** 2))

    def predict(self, points: list[Floats], remoteness: Floats) -> tuple[Floats, Floats]:
        """`remoteness` is over 1 off the data, which interpolation alone would not notice."""
        (mean, sd), values = self._posterior.predict(points), self._posterior.units.values
        off = (1 - 1 / np.maximum(remoteness, 1)) * self._spread
        beyond = 0 if self.known.period else mean - mean.clip(values.min(), values.max())
        return mean, np.sqrt(sd**2 + off**2 + (_BEYOND * beyond) ** 2)

    def __str__(self) -> str:
        return f"{self.known.name}, R² {self.explained:.2f} with each known row left out"

    def remarks(self, ids: Sequence[object]) -> Iterator[str]:
        name, rows, values, _ = self.known
        for at in np.flatnonzero(self.is_suspect):
            others = "where the others predict {:.4g} ± {:.2g}".format(*self.left_out[:, at])
            yield f'"{name}" is {values[at]:g} in row {ids[rows[at]]}, {others}. It was left out.'
        if self.explained < _LEAST_EXPLAINED:
            yield f'The known values of "{name}" follow nothing in the data, or are too few.'
