"""Decides whether the first fit stands, is refused, or has to face other views."""

from .._auto import settings
from .._auto.gate import leaves_little
from .._util.errors import InputError
from .._util.messages import Setting
from .attempt import Attempt, Job
from .challenge import IN_PIECES, Challenge
from .images import transported
from .prepare import refusal_of_pieces

_TRUSTED = "Its fit passed the screen, and leaves little unexplained in other views."
_NOISE = "The values look like Gaussian noise, so no other view was tried."
_TOO_MANY = "Views are not compared for so many factors."
_TOO_FEW = "There are too few samples to compare views."


def best_attempt(job: Job, first: Attempt) -> tuple[Attempt, str]:
    """Also a sentence on why its view won."""
    options, findings = job.options, first.findings
    allows_coarse = first.prepared.leaves_all_open(options)
    has_rows = len(first.prepared.fitted_ids) >= settings.FEWEST_POINTS
    if findings is None and not (allows_coarse and has_rows):
        raise refusal_of_pieces(first.prepared, options)
    if findings is not None and findings.is_aligned:
        allows_coarse = False  # The groups' own fits have faced them.
    elif findings is not None and len(findings.interpolators) > 1:
        return _with_declared_angles(job, first), IN_PIECES
    if findings is not None and findings.has_angles(options.n_angles):
        if not (has_rows and (allows_coarse or options.chooses_view)):
            return first, _TOO_FEW
        if findings.is_noise:
            return first, _NOISE
        d = len(findings.interpolators[0].kinds)
        if d > settings.MOST_RACED_FACTORS and (findings.subspaces or not options.counts_factors):
            return first, _TOO_MANY
        if findings.verdict == "trusted" and (
            not options.chooses_view
            or leaves_little(first.prepared.samples, findings.interpolators[0], options.seed)
        ):
            return first, _TRUSTED
    if options.chooses_view and has_rows and (winner := transported(job, first)):
        return winner
    return Challenge(job, first, allows_coarse).decide()


def _with_declared_angles(job: Job, attempt: Attempt) -> Attempt:
    """Pieces are fitted by the search alone, which cannot make up a loop."""
    assert attempt.findings is not None
    declared = job.options.n_angles
    for number, piece in enumerate(attempt.findings.interpolators):
        if declared not in (None, piece.kinds.n_angles):
            raise InputError(
                f"Piece {number} shows {piece.kinds.n_angles} closed loop(s), not the number in ",
                Setting("periodic", declared),
                ". Fit that piece by itself, or leave the number open.",
            )
    return attempt
