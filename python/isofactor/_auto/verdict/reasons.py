"""What users are told. Only `tried` names a setting as a cure, since only that one was tried."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..._util.messages import Message, Part, Setting
from .. import settings


class Doubt(NamedTuple):
    reason: str
    factors: tuple[int, ...] | None = None  # None for all; with none, only the whole is in doubt.
    grave: bool = False
    pieces: tuple[int, ...] = ()


NOISE = (
    "The factors explain little of what varies, as happens with pure noise. Remove uninformative "
    "features, or collect more samples."
)
SPARE = "Nothing new shows here: the data hold fewer factors than were asked for."
FAINT = "It is faint and Gaussian, as noise is."
BLURRED = "The range is only a few times the noise, so the order of the samples is rough."
NO_HOLE = (
    "The loop has no clear hole, so the angle may only go round a filled patch, or be very noisy."
)
TORN = "The two ends of the range meet in the data: a loop was cut open, or a curve was torn."
BRANCHES = (
    "Different samples get the same value: they branch or fold back, or something else varies "
    "there. If they are a branching lineage, use a trajectory tool, such as PAGA or Slingshot."
)
LEFTOVER = (
    "Samples with equal factors still differ in an orderly way: there is a further factor or a "
    "batch effect, or two halves of a factor were folded onto each other."
)
DEPENDENT = (
    "The factors are not independent: some combinations are rare or missing, as where a lineage "
    "branches, or the surface is curved. At best they are coordinates, and not separate causes."
)
SHEARED = (
    "The factors do not act at right angles: the true ones are correlated, or the surface is "
    "curved. Each may hold some of another."
)
ROUND = (
    "The factors look Gaussian, or alike in every direction, so any mixture of them fits as well. "
    "Rely on the space that they span, or orient them with a known covariate."
)
UNREPEATED = (
    "Half of the data, or another method, gave a different result. Collect more samples, or check "
    "against something that you know."
)
GROUPS = "The samples nearly fall into separate groups, so a factor may only tell the groups apart."
COARSE = (
    "The factors come from a coarse method for noisy or repeated readings, which no exact method "
    "confirmed. Check them against something that you know."
)
BRIDGED = "The samples fall into clumps or groups, which were joined across their gaps."
NO_LOOP = Message(
    "The samples do not show as many closed loops as ",
    Setting("periodic"),
    " declares, so an angle may join two ends that do not meet.",
)
OFF_THE_LOOP = "Some samples lie off the loop, which may be a coil that nearly closes."
UNMIXED = (
    "Each factor is simply one column: the columns are independent already, as those of pure noise "
    "are."
)
PEELED_AFTER_FAILURE = (
    "The faintest factors were peeled off after a fit of all together had failed. Check them "
    "against something that you know."
)
CLOCK = (
    "It is nearly the clock: it passes through its range once, as slow drift does, and nothing "
    "shows that it would repeat."
)
GAIN = "It is mostly the overall level of a sample, such as its brightness or its depth."
PIXELS = Message(
    "If these are photographs, distances between their pixels may follow the light and the "
    "background. A pretrained network of 88 MB, which ",
    Setting("view", "dinov2"),
    " downloads, ignores those.",
)
ANGLE_IN_SOME = (
    "It is an angle here but not in every piece, so it is not marked as periodic. Fit this piece "
    "by itself."
)


def too_few(n: int) -> str:
    return (
        f"{n} distinct samples are too few to check the factors. Collect at least "
        f"{settings.FEWEST_POINTS}, and several hundred for two factors or more. If the samples "
        "are the columns of a table, transpose it."
    )


def further_factors(count: int) -> str:
    return f"The data split into {count} factors, of which these are the strongest."


def dominant(column: str, share: float) -> str:
    return (
        f"It is {column} alone, which holds {share:.0%} of the variance and hides the other "
        "columns. Leave it out, or give it in a smaller unit."
    )


def counter(column: str) -> str:
    return f"It is {column} alone, which counts the rows, as a clock or an ID does. Leave it out."


def explained_by_batch(name: str) -> str:
    return f'It mostly tells the batches apart, above all "{name}", although they were levelled.'


def unshared(leader: int, is_fitted: bool) -> str:
    why = (
        ": these act otherwise on the features, so their order, direction and zero may not match."
        if is_fitted
        else ", or are too small to show it. Their factors are those of its nearest samples."
    )
    return f"The groups do not share their factors with piece {leader}{why}"


def uncovered(n_unsampled: int, share: float) -> Message:
    return Message(
        f"The sample does not cover the data: of the {n_unsampled:,} rows outside it, {share:.1%} "
        "lie far from all that were fitted, so their factors mean little. They are marked in ",
        Setting("outliers_"),
        ". If they are not faults, raise ",
        Setting("sample_size"),
        " or fit them alone.",
    )


def tried(advice: dict[str, Any]) -> Message:
    parts: list[Part] = []
    for name, value in advice.items():
        parts += [" with "] * bool(parts) + [Setting(name, value)]
    return Message("Other settings gave a trusted fit of a sample: try ", *parts, ".")


def worded(doubt: Doubt, d: int) -> Message:
    """With the pieces and factors that it is about, unless that is all of them."""
    factors = [j + 1 for j in doubt.factors or ()]
    is_named = 0 < len(factors) < d or (len(factors) == 1 and doubt.reason.startswith("It "))
    subjects = _listed("piece", doubt.pieces), _listed("factor", factors) * is_named
    subject = ", ".join(filter(None, subjects)).capitalize()
    return Message(f"{subject}: " * bool(subject), doubt.reason)


def _listed(noun: str, numbers: Sequence[int]) -> str:
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}" * bool(numbers)
