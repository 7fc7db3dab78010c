"""What images get besides the choice among views of their pixels."""

from collections.abc import Iterator

import numpy as np

from .._auto import settings
from .._auto.candidates.coarse import CoarseCandidates, Proposal
from .._auto.race import Race
from .._auto.verdict import Diagnostics
from .._auto.verdict.judging import with_hint
from .._auto.verdict.reasons import PIXELS
from .._util.errors import InputError
from .._util.subsets import random_subset
from .._util.types import Ints
from .._views.images import ImageLayout, Transport, has_plain_ground
from .._views.view import Shape
from .attempt import Attempt, Job
from .factors import request_for
from .result import Findings


def transported(job: Job, first: Attempt) -> tuple[Attempt, str] | None:
    """A fit by optimal transport and why it won, if it does better than one of the pixels.

    It needs a race of its own. Among eight views of the pixels, whose leading components all follow
    the object's position, its targets would be outvoted; and only the full search finds a faint
    factor such as a turn.
    """
    if first.findings is not None and first.findings.verdict == "trusted":
        return None
    if not _are_images(job.samples.sample_shape) or not has_plain_ground(
        job.samples, settings.MOST_GROUND_NOISE, settings.MOST_COVERED
    ):
        return None
    try:
        prepared = job.prepared_in(Transport.name)
    except InputError:  # Too few of the images differ in this view, which nobody asked for.
        return None
    rival = job.searched(prepared)
    findings = rival.findings
    if findings is None or (len(findings.interpolators) > 1 and not findings.is_aligned):
        return None
    if not findings.has_angles(job.options.n_angles):
        return None

    fitted = np.intersect1d(first.prepared.fitted_ids, rival.prepared.fitted_ids)
    ids = np.sort(fitted[random_subset(len(fitted), settings.RACE_ROWS, job.options.seed)])
    if len(ids) < settings.FEWEST_POINTS:
        return None
    d = first.prepared.d
    fewest = d + (job.options.n_angles or 0)
    race = Race(job.samples, ids, ["raw", rival.view], fewest, job.beside, job.backend)
    race.enter(rival.view, _found(findings, ids), is_searched=True)
    if first.findings is not None:
        race.enter("raw", _found(first.findings, ids), is_searched=True)
    else:
        request = request_for(d, first.prepared, job.options, job.progress)
        race.enter("raw", CoarseCandidates(race.graphs["raw"], request).quick())

    winner, holder = race.leader(rival.view), race.leader("raw")
    # The leading components of the pixels hardly show a size, so a right fit gains little merit.
    is_close = (1 + settings.VIEW_MARGIN) * winner.merit > holder.merit
    # Aligned factors leave out the group, which a fit of all rows gains merit by following.
    is_sound = findings.is_shared or (is_close and findings.verdict == "trusted")
    if not (winner.beats(holder, 0) or is_sound):
        return None
    own, other = (min(each.merit / race.full_merit, 1) for each in (winner, holder))
    return rival, (
        f"The images have a plain ground. Its {winner.d} factor(s) explain {own:.0%} of the "
        f"leading components of this view and the pixels, against {other:.0%} for the {holder.d} "
        "found without it."
    )


def advised(attempt: Attempt, diagnostics: Diagnostics) -> Diagnostics:
    """With a hint, if there is doubt and no advice, and images were compared by their pixels."""
    shape = attempt.views.output_shape
    are_pixels = shape == attempt.views.input_shape and _are_images(shape)
    is_stuck = diagnostics.verdict != "trusted" and diagnostics.advice is None
    return with_hint(diagnostics, PIXELS) if are_pixels and is_stuck else diagnostics


def _are_images(shape: Shape) -> bool:
    layout = ImageLayout.of(shape)
    return layout is not None and min(layout.height, layout.width) >= settings.SHORTEST_IMAGE_SIDE


def _found(findings: Findings, ids: Ints) -> Iterator[Proposal]:
    about, kinds = findings.attributes, findings.interpolators[0].kinds
    yield Proposal(about["method"], about["n_neighbors"], "", findings.factors_of(ids), kinds)
