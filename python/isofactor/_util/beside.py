"""What goes along with some rows, wherever a step works on them."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Beside:
    threads: int = 1
    seed: int = 0
    notices: list[str] = field(default_factory=list)  # Gets what a step has to say of the rows.
