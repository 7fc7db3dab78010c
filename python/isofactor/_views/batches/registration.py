"""Finds where one batch belongs among the rows that are level already."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._util.types import Floats
from .likeness import have_one_layout
from .moments import credible_gains
from .reference import Contact, Reference, neighbours, slopes

_STEPS = 15
_TRIAL_STEPS = 6
_MOSTLY_INSIDE = 0.5  # The reference's own rows have 0.7 to 0.9.
_LEAST_OVERLAP = 0.05
_FEW_ROWS = 50
_POLISH_MARGIN = 0.02
_MOVE_MARGIN = 0.1


@dataclass(frozen=True)
class Placement:
    gains: Floats
    position: Floats  # The scores of the batch's mean.
    spokes: Floats  # The scores of its rows, less that position.
    contact: Contact
    is_forced: bool = False  # It rests on gains that too few rows vouch for.
    is_unsure: bool = False  # It fits loosely, or places far from it fit about as well.

    @property
    def fit(self) -> float:
        return float(self.contact.fits.mean())

    @property
    def overlap(self) -> float:
        return float(self.contact.inside.mean())

    @property
    def is_matched(self) -> bool:
        is_enough = self.overlap >= max(3 / len(self.spokes), _LEAST_OVERLAP)
        is_close = self.contact.misfit < 0.75 and self.contact.hovering.mean() < 0.15 * self.overlap
        return bool(is_enough and is_close and not self.is_forced)

    @property
    def is_whole(self) -> bool:
        """Free gains can bend any part onto any other, so only such a match vouches for them."""
        is_clear = self.contact.hovering.sum() < 1 + 0.015 * len(self.spokes)
        return bool(self.is_matched and self.overlap >= _MOSTLY_INSIDE and is_clear)

    def beats(self, other: "Placement", margin: float) -> bool:
        """By the margin, and by three standard errors over the rows."""
        lead = self.contact.fits - other.contact.fits
        return bool(lead.mean() > max(margin, 3 * lead.std() / np.sqrt(len(lead))))


@dataclass(frozen=True)
class Registration:
    reference: Reference
    rows: Floats  # Some of the batch's, less its mean.
    cloud: Floats  # The scores of more of them.
    mean: Floats
    likely_gains: Floats  # Those that suit a batch which covers the whole reference.

    def is_level(self) -> bool:
        """Whether it joins the reference as it lies, more exactly than an offset would let it."""
        difference = self.mean - self.reference.centre
        placed = self._placed(np.ones(len(difference)), difference @ self.reference.axes)
        contact, apart = placed.contact, placed.position - self._centred.position
        # Without a normal direction, as for a plane in two columns, every offset would join.
        n_normals = len(difference) - np.trace(contact.alignment)
        if contact.is_near.sum() < 4 or contact.misfit > 1 or n_normals < 0.75:
            return False
        off_axes = difference @ difference - placed.position @ placed.position
        rows_off_axes = ((self.rows**2).sum() - (placed.spokes**2).sum()) / len(self.rows)
        unexplained = off_axes + ((contact.weights @ contact.residuals) ** 2).sum()
        if unexplained >= 0.03 * apart @ apart or off_axes > rows_off_axes + 1e-4 * apart @ apart:
            return False
        # Centring that fits as well is no coincidence, unless the surface is straight that way.
        is_straight = apart @ self._plain.contact.alignment @ apart > 0.9 * apart @ apart
        return bool(placed.is_whole or is_straight or not self._is_snug(self._plain))

    def best(self) -> Placement:
        """Centred and scaled, unless another placement is clearly better."""
        best, centred = self._plain, self._centred
        if self._is_snug(best):
            return best
        # A few noisy rows cannot show that they cover another range than the reference.
        is_mute = self.reference.is_noisy and len(self.rows) < _FEW_ROWS and best.is_matched
        held, rival = best if best.is_whole or is_mute else centred, self._searched(centred)
        is_firm = held.is_matched and held.overlap >= _MOSTLY_INSIDE / 2
        is_closer = 1.3 * rival.contact.misfit < held.contact.misfit
        # In noise, some part of any batch meets the reference wherever the two touch.
        is_credible = rival.is_matched and (rival.is_whole or not self.reference.is_noisy)
        if is_credible and (not is_firm or is_closer or rival.beats(held, _MOVE_MARGIN)):
            return rival
        is_nearly = best.overlap > _MOSTLY_INSIDE and best.contact.hovering.mean() < 0.05
        return replace(best, is_forced=True) if is_nearly and not held.is_matched else held

    @cached_property
    def _centred(self) -> Placement:
        return self._placed(np.ones(len(self.mean)), self.reference.scores.mean(axis=0))

    @cached_property
    def _plain(self) -> Placement:
        return self._polished(self._placed(self.likely_gains, self._centred.position))

    def covers_alike(self) -> bool:
        """Whether centring is right for a noisy batch that has no close match."""
        reference = self.reference
        return reference.is_noisy and have_one_layout(
            self._plain.spokes, reference.scores, reference.threads
        )

    def _is_snug(self, placed: Placement) -> bool:
        is_close = placed.contact.misfit < 1.3 * self.reference.surface.own_misfit
        return is_close and placed.is_whole and placed.overlap > 0.6

    def _searched(self, centred: Placement) -> Placement:
        starts = (centred.position, *self._guesses())
        trials = [self._met(centred.gains, at, centred.spokes, _TRIAL_STEPS) for at in starts]
        trials.sort(key=lambda trial: (not trial.is_matched, -trial.overlap))
        trials[:3] = (self._polished(t, t.overlap >= _MOSTLY_INSIDE) for t in trials[:3])
        best = max(trials, key=lambda trial: (trial.is_matched, trial.fit))
        evened = self._evened(best, centred.position)
        best = evened if evened.is_matched and evened.fit > 0.7 * best.fit else best
        far = 0.5 * np.linalg.norm(self.reference.scores.std(axis=0))
        others = (t for t in trials if np.linalg.norm(t.position - best.position) > far)
        has_equals = any(other.is_matched and other.fit > 0.8 * best.fit for other in others)
        is_loose = best.contact.misfit > 2 * self.reference.surface.own_misfit
        return replace(best, is_unsure=has_equals or is_loose)

    def _evened(self, placed: Placement, middle: Floats) -> Placement:
        """Centred along directions in which the surface is straight, where matches tell nothing."""
        shares, directions = np.linalg.eigh(placed.contact.alignment)
        straight = directions[:, shares > 0.9]
        shift = straight @ (straight.T @ (middle - placed.position))
        return self._met(placed.gains, placed.position + shift, placed.spokes, _TRIAL_STEPS)

    def _guesses(self) -> Iterator[Floats]:
        scores, threads = self.reference.scores, self.reference.threads
        yield (self.mean - self.reference.centre) @ self.reference.axes
        # Rows that belong together have like slopes, so such pairs vote for the position.
        alike = neighbours(self.reference.slopes, slopes(self.cloud), 2, threads)[1]
        votes = (scores[alike] - self.cloud[:, None]).reshape(-1, scores.shape[1])
        distances, backers = neighbours(votes, None, 15, threads)
        radii = distances[:, -1].copy()
        for _ in range(6):
            mode = int(radii.argmin())
            yield votes[backers[mode]].mean(axis=0)
            radii[np.linalg.norm(votes - votes[mode], axis=1) <= 3 * distances[mode, -1]] = np.inf
        # A small batch has no reliable slopes: try it in regions far from each other.
        gaps = np.linalg.norm(scores - scores.mean(axis=0), axis=1)
        for _ in range(6):
            reach = np.linalg.norm(scores - scores[gaps.argmax()], axis=1)
            yield scores[reach <= np.quantile(reach, 0.15)].mean(axis=0)
            gaps = np.minimum(gaps, reach)

    def _polished(self, start: Placement, by_column: bool = True) -> Placement:
        """Frees the offset, the common gain and the columns' gains; each must earn its place."""
        latest = self._met(start.gains, start.position, start.spokes, _STEPS)
        best = latest if latest.beats(start, _POLISH_MARGIN) else start
        latest = self._met(latest.gains, latest.position, latest.spokes, _STEPS, scales=True)
        best = latest if latest.beats(best, _POLISH_MARGIN) else best
        for _ in range(_STEPS * by_column):
            earlier, latest = latest, self._rescaled(latest)
            if latest.fit < earlier.fit + 0.003:
                break
        return latest if latest.beats(best, _POLISH_MARGIN) else best

    def _rescaled(self, placed: Placement) -> Placement:
        """Regresses each column on the points of the surface that the rows lie nearest to."""
        weights, axes = placed.contact.weights, self.reference.axes
        feet = placed.position + placed.spokes - placed.contact.residuals
        wanted, found = (feet - weights @ feet) @ axes.T, self.rows - weights @ self.rows
        variance, shared = weights @ wanted**2, weights @ (wanted * found)
        explained = np.maximum(shared**2 / (variance * (weights @ found**2) + 1e-300), 1e-9)
        doubt = np.maximum(1 / explained - 1, 0) * (weights @ weights)
        gains = placed.gains * credible_gains(variance, shared * placed.gains, doubt)
        spokes = self.rows @ (gains[:, None] * axes)
        return self._met(gains, weights @ (feet - spokes), spokes, 1, scales=True)

    def _placed(self, gains: Floats, position: Floats) -> Placement:
        return self._met(gains, position, self.rows @ (gains[:, None] * self.reference.axes))

    def _met(
        self, gains: Floats, position: Floats, spokes: Floats, steps: int = 0, scales: bool = False
    ) -> Placement:
        """After so many steps of sliding, which with `scales` also change the common gain."""
        slide = self.reference.surface.slide
        gain, position, *contact = slide(position, spokes, self._least_extent, steps, scales)
        return Placement(gain * gains, position, gain * spokes, Contact(*contact))

    @cached_property
    def _least_extent(self) -> float:
        versions = (self.rows, self.rows * self.likely_gains)
        return min(float(np.linalg.norm(rows @ self.reference.axes)) for rows in versions)
