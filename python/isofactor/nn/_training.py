"""The one training loop."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from .._numerics.matrix import SampleMatrix
from .._util.progress import bar_style
from ._batches import take_rows
from ._fixed_layers import Standardise
from ._objectives import Objective, Step

History = dict[str, list[float]]

_WARM_UP, _COOL_DOWN = 0.2, 0.6
_BETAS = (0.9, 0.99)


@dataclass
class Training:
    """A run's state. Each epoch's randomness depends on the seed and its number alone."""

    objective: Objective
    standardise: Standardise
    samples: SampleMatrix
    targets: Tensor | None
    epochs: int
    batch_size: int
    learning_rate: float
    seed: int
    history: History = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.device = self.standardise.mean.device
        self.optimizer = torch.optim.Adam(
            self.objective.parameters(), betas=_BETAS, fused=self.device.type in ("cpu", "cuda")
        )

    @property
    def epochs_done(self) -> int:
        return len(self.history.get("loss", []))

    @torch.enable_grad()
    def run(self, label: str, verbose: bool, after_epoch: Callable[[], None]) -> None:
        n, done = len(self.samples), self.epochs_done
        style = {"unit": " samples", "unit_scale": True, **bar_style(verbose, stays=True)}
        self.objective.train()
        with tqdm(desc=label, total=self.epochs * n, initial=done * n, **style) as bar:
            for epoch in range(done, self.epochs):
                for name, mean in self._run_epoch(epoch, bar.update).items():
                    self.history.setdefault(name, []).append(mean)
                loss = self.history["loss"][-1]
                bar.set_postfix_str(f"epoch {epoch + 1}/{self.epochs}, loss {loss:.3g}", False)
                after_epoch()
        self.objective.zero_grad()
        self.objective.eval()

    def _run_epoch(self, epoch: int, advance: Callable[[int], object]) -> dict[str, float]:
        n = len(self.samples)
        rng = np.random.default_rng([self.seed, epoch])
        generator = torch.Generator().manual_seed(int(rng.integers(2**62)))
        # The users' own modules, dropout for one, can draw only from the global generators.
        torch.default_generator.manual_seed(seed := int(rng.integers(2**62)))
        if self.device.type == "cuda":
            with torch.cuda.device(self.device):
                torch.cuda.manual_seed(seed)
        # Even sizes, since a last batch of a few rows would take a wild step.
        batches = np.array_split(rng.permutation(n), math.ceil(n / self.batch_size))
        sums: dict[str, float] = {}
        for number, rows in enumerate(batches):
            step = Step(
                self.standardise(take_rows(self.samples, rows, self.device)),
                None if self.targets is None else self.targets[rows].to(self.device),
                (epoch + (number + 0.5) / len(batches)) / self.epochs,
                generator,
            )
            for name, value in self._descend(step).items():
                sums[name] = sums.get(name, 0) + value * len(rows)
            advance(len(rows))
        if not all(weights.isfinite().all() for weights in self.objective.parameters()):
            raise self._diverged("weights turned NaN or infinite")
        return {name: total / n for name, total in sums.items()}

    def _descend(self, step: Step) -> dict[str, float]:
        terms = self.objective(step)
        values = {name: term.item() for name, term in terms.items()}
        if not math.isfinite(values["loss"]):
            raise self._diverged(
                f"loss turned {'NaN' if math.isnan(values['loss']) else 'infinite'}"
            )
        share = min(step.progress / _WARM_UP, 1, (1 - step.progress) / _COOL_DOWN)
        self.optimizer.param_groups[0]["lr"] = self.learning_rate * share
        self.optimizer.zero_grad()
        terms["loss"].backward()
        self.optimizer.step()
        return values

    def _diverged(self, symptom: str) -> RuntimeError:
        return RuntimeError(
            f"Training diverged in epoch {self.epochs_done + 1}: the {symptom}. "
            f"Use a learning_rate below {self.learning_rate:g}, and check any "
            "modules of your own for a division by zero or a log of a negative number."
        )
