"""What users are told. Only `tried` names a setting as a cure, since only that one was tried."""

from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple

from .._util.messages import Message, Part, Setting


class Reason(Enum):
    NOISE = (
        "The factors explain little of what varies. The rest is noise, or varies in more ways than "
        "there are factors. Remove uninformative features, or collect more samples."
    )
    SPARE = "Nothing new shows here: the data hold fewer factors than were asked for."
    BLURRED = "The range is only a few times the noise, so the order of the samples is rough."
    ROUGH = "Samples that are nearly alike get different values, so only the coarse order holds."
    UNEXPLAINED = (
        "The factors leave much of the variation unexplained, so noise or another cause may be "
        "mixed into them."
    )
    NO_HOLE = (
        "The loop has no clear hole, so the angle may only go round a filled patch, or be very "
        "noisy."
    )
    TORN = "The two ends of the range meet in the data: a loop was cut open, or a curve was torn."
    UNCLOSED = (
        "The samples do not go all the way round, so the angle joins two ends that do not meet."
    )
    BRANCHES = (
        "Different samples get the same value: they branch or fold back, or something else varies "
        "there. If they branch, fit each branch by itself."
    )
    LEFTOVER = (
        "Samples with equal factors still differ in an orderly way: there is a further factor or a "
        "batch effect, or two halves of a factor were folded onto each other."
    )
    DEPENDENT = (
        "The factors are not independent: some combinations are rare or missing, or the surface is "
        "curved. At best they are coordinates, and not separate causes."
    )
    SHEARED = (
        "The factors do not act at right angles: the true ones are correlated, or the surface is "
        "curved. Each may hold some of another."
    )
    ROUND = (
        "The factors look Gaussian, or alike in every direction as on a disc or a curved dome, so "
        "any mixture fits as well. Rely on the space that they span, or use known values."
    )
    DISPUTED = (
        "Other methods or views fit about as well, and order the samples differently. Check "
        "against something that you know."
    )
    TOO_FEW = (
        "{} distinct samples are too few to check the factors. Collect several hundred. If the "
        "samples are the columns of a table, transpose it."
    )
    PEELED = "It is faint, and was found in what the other factors leave."
    POSITION = "It says where each group lies."
    UNSHARED = (
        "The groups do not share their factors with piece 0: these act otherwise on the features, "
        "so their order, direction and zero may not match."
    )
    ANGLE_IN_SOME = (
        "It is an angle here but not in every piece, so it is not marked as periodic. Fit this "
        "piece by itself."
    )
    UNMIXED = (
        "Each factor is simply one column: the columns are independent already, as those of pure "
        "noise are."
    )
    DOMINANT = (
        "It is {} alone, which holds {:.0%} of the variance and hides the other columns. Leave it "
        "out, or scale it down."
    )
    FEW_COLUMNS = (
        "It shows only in {}, and may be an artefact there. If it is, leave out those columns."
    )
    COUNTER = "It is {} alone, which counts the rows, as a clock or an ID does. Leave it out."
    GAIN = "It is mostly the overall level of a sample, such as its brightness or its depth."
    BATCH = 'It mostly tells the batches apart, above all "{}", although they were levelled.'
    CLOCK = (
        "It is nearly the clock: it passes through its range once, as slow drift does, and nothing "
        "shows that it would repeat."
    )


class Cause(NamedTuple):
    reason: Reason
    details: tuple[Any, ...] = ()


PIXELS = Message(
    "If these are photographs, distances between their pixels may follow the light and the "
    "background. A pretrained network of 88 MB, which ",
    Setting("view", "dinov2"),
    " downloads, ignores those.",
)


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


def worded(cause: Cause, pieces: Sequence[int], factors: Sequence[int], d: int) -> Message:
    """With the pieces and factors that it is about, unless that is all of them."""
    is_named = len(factors) < d or (len(factors) == 1 and cause.reason.value.startswith("It "))
    subjects = _listed("piece", pieces), _listed("factor", [j + 1 for j in factors]) * is_named
    subject = ", ".join(filter(None, subjects)).capitalize()
    return Message(f"{subject}: " * bool(subject), cause.reason.value.format(*cause.details))


def _listed(noun: str, numbers: Sequence[int]) -> str:
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}" * bool(numbers)
