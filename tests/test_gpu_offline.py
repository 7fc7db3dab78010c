"""With no registry, the package must import with what `make gpu-offline` asks for or brings."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
# By the names that they are installed under: scikit-learn, and what it and Matplotlib bring.
IMPLIED = {"scikit_learn", "joblib", "threadpoolctl", "pillow"}


def test_no_other_dependency_is_imported_at_once():
    script = runpy.run_path(str(ROOT / "benchmarks" / "gpu_offline.py"))
    listed = re.search(r"(?ms)^dependencies = \[(.*?)^\]", (ROOT / "pyproject.toml").read_text())
    declared = {name.replace("-", "_") for name in re.findall(r'"([\w-]+)', listed[1])}
    absent = sorted(declared - {*script["MODULES"], *script["CARRIED"], *IMPLIED})
    assert "imagecodecs" in absent
    program = f"import sys; sys.modules.update(dict.fromkeys({absent})); import isofactor._cli.fit"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
