"""Runs every method on every manifold, and keeps each result so that a study can be resumed."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from .._util.output import check_output, staged_output
from .methods import make_model
from .outcome import Outcome, Run, measure
from .settings import COMPARED, LONG_RUNS, METHODS, Manifold, Setting

_SETTING_FILE, _SOURCE_FILE = "setting.json", "source.txt"


@dataclass(frozen=True)
class Study:
    folder: Path
    setting: Setting
    manifolds: Sequence[Manifold]
    methods: Collection[str]
    seeds: int
    where: dict[str, Any]
    """The models' `device`, `n_jobs` and `verbose`."""

    @property
    def compared(self) -> list[str]:
        return [method for method in COMPARED if method in self.methods]

    @property
    def long_runs(self) -> list[str]:
        return [method for method in LONG_RUNS if method in self.methods]

    def runs(self) -> list[Run]:
        """The sharpness study costs the most, so it comes last, for one manifold and one seed."""
        comparison = [
            Run(manifold.name, seed, method)
            for seed in range(self.seeds)
            for manifold in self.manifolds
            for method in self.compared
        ]
        return comparison + [Run(self.manifolds[0].name, 0, method) for method in self.long_runs]

    def complete(
        self, runs: Sequence[Run], report: Callable[[Run, Outcome | Exception], None]
    ) -> dict[Run, Outcome]:
        """Do the runs that the folder lacks. One that fails is reported and left out."""
        self._claim_folder()
        manifolds = {manifold.name: manifold for manifold in self.manifolds}
        sample = lru_cache(1)(lambda name, seed: manifolds[name].sample(self.setting, seed))
        outcomes, names = {}, {method: name for name, method in METHODS.items()}
        for run in runs:
            manifold, name = manifolds[run.manifold], names[run.method]
            path = self.folder / "runs" / run.manifold / f"seed-{run.seed}" / f"{name}.npz"
            checkpoint = path.with_suffix(".checkpoint.npz")
            if not path.exists():
                X, Z = sample(run.manifold, run.seed)
                model = make_model(
                    run.method,
                    self.setting,
                    manifold,
                    run.seed,
                    checkpoint=checkpoint,
                    **self.where,
                )
                try:
                    arrays = measure(model, X, Z, resumed=checkpoint.exists())
                except (ValueError, RuntimeError) as error:
                    report(run, error)
                    continue
                with staged_output(path.parent, [path.name], force=True) as scratch:
                    np.savez_compressed(scratch / path.name, **arrays)
            checkpoint.unlink(missing_ok=True)
            outcomes[run] = Outcome.load(path, manifold, run.method)
            report(run, outcomes[run])
        return outcomes

    def _claim_folder(self) -> None:
        """Results of two settings, or of two files of one name, must never meet in one table."""
        check_output(self.folder, [_SETTING_FILE], force=True)
        file = self.folder / _SETTING_FILE
        if not file.exists() and any(self.folder.glob("[!.]*")):
            raise ValueError(f"{self.folder} holds other files. Choose a new or empty folder.")
        setting = json.dumps(asdict(self.setting), indent=2)
        self._claim(file, setting, "a study with another setting. Choose another folder.")
        for name, source in ((each.name, each.source) for each in self.manifolds):
            fault = f'runs on other data called "{name}". Rename the file, or use another folder.'
            self._claim(self.folder / "runs" / name / _SOURCE_FILE, source, fault)

    def _claim(self, file: Path, text: str, fault: str) -> None:
        if file.exists():
            if file.read_bytes() != text.encode():
                raise ValueError(f"{self.folder} holds {fault}")
        elif text:
            with staged_output(file.parent, [file.name], force=False) as scratch:
                (scratch / file.name).write_bytes(text.encode())
