"""Runs every method on every manifold, and keeps each result so that a study can be resumed."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

from .._util.output import check_output, staged_output
from .methods import COMPARED, LONG_RUNS, make_model
from .outcome import Outcome, Run, measure
from .settings import Manifold, Setting

_SETTING_FILE, _SOURCE_FILE = "setting.json", "source.txt"


@dataclass(frozen=True)
class Study:
    folder: Path
    setting: Setting
    manifolds: Sequence[Manifold]
    seeds: int
    device: str = "cpu"
    jobs: int | None = None
    verbose: bool = False

    def runs(self) -> list[Run]:
        """The sharpness study costs the most, so it comes last, for one manifold and one seed."""
        comparison = [
            Run(manifold.name, seed, method)
            for seed in range(self.seeds)
            for manifold in self.manifolds
            for method in COMPARED
        ]
        return comparison + [Run(self.manifolds[0].name, 0, method) for method in LONG_RUNS]

    def complete(
        self, runs: Sequence[Run], report: Callable[[Run, Outcome | Exception], None]
    ) -> dict[Run, Outcome]:
        """Do the runs that the folder lacks. One that fails is reported and left out."""
        self._claim_folder()
        for manifold in self.manifolds:
            self._claim_runs(manifold)
        manifolds = {manifold.name: manifold for manifold in self.manifolds}
        sample = lru_cache(1)(lambda name, seed: manifolds[name].sample(self.setting, seed))
        outcomes = {}
        for run in runs:
            name = run.method.lower().replace(" ", "-")
            path = self.folder / "runs" / run.manifold / f"seed-{run.seed}" / f"{name}.npz"
            checkpoint = path.with_suffix(".checkpoint.npz")
            if not path.exists():
                periodic = manifolds[run.manifold].periodic
                X, Z = sample(run.manifold, run.seed)
                model = make_model(
                    run.method,
                    self.setting,
                    Z.shape[1],
                    is_table=X.ndim == 2,
                    seed=run.seed,
                    checkpoint=checkpoint,
                    device=self.device,
                    jobs=self.jobs,
                    verbose=self.verbose,
                )
                try:
                    outcome = measure(model, X, Z, periodic, resumed=checkpoint.exists())
                except (ValueError, RuntimeError) as error:
                    report(run, error)
                    continue
                outcome.save(path)
            checkpoint.unlink(missing_ok=True)
            outcomes[run] = Outcome.load(path)
            report(run, outcomes[run])
        return outcomes

    def _claim_folder(self) -> None:
        """Results of different settings must never meet in one table."""
        check_output(self.folder, [_SETTING_FILE], force=True)
        file, wanted = self.folder / _SETTING_FILE, json.dumps(asdict(self.setting), indent=2)
        if file.exists():
            if file.read_bytes() != wanted.encode():
                raise ValueError(
                    f"{self.folder} holds a study with another setting. Choose another folder."
                )
            return
        if self.folder.exists() and any(self.folder.glob("[!.]*")):
            raise ValueError(f"{self.folder} holds other files. Choose a new or empty folder.")
        with staged_output(self.folder, [_SETTING_FILE], force=False) as scratch:
            (scratch / _SETTING_FILE).write_bytes(wanted.encode())

    def _claim_runs(self, manifold: Manifold) -> None:
        """Nor may results of two files that went by one name."""
        file = self.folder / "runs" / manifold.name / _SOURCE_FILE
        if file.exists():
            if file.read_bytes() != manifold.source.encode():
                raise ValueError(
                    f'{self.folder} holds runs on other data called "{manifold.name}". '
                    "Rename the file, or choose another folder."
                )
        elif manifold.source:
            with staged_output(file.parent, [_SOURCE_FILE], force=False) as scratch:
                (scratch / _SOURCE_FILE).write_bytes(manifold.source.encode())
