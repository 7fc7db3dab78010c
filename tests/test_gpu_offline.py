"""`make gpu-offline`: what it needs with no registry, and what its exit code says."""

import re
import runpy
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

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


@pytest.mark.parametrize(
    ("is_right", "seconds_for_check", "seconds_for_benchmark", "code"),
    [(True, 60, 60, 0), (False, 60, 60, 1), (True, 60, 0, 0), (True, 0, 0, 1)],
)
def test_the_exit_code_says_only_whether_results_are_right(
    tmp_path, is_right, seconds_for_check, seconds_for_benchmark, code
):
    (check := tmp_path / "test_check.py").write_text("def test(): assert 1 + 1 == 2")
    slow = f"def test(): print('Speed: neighbours 0.1'); assert {is_right}"
    (benchmark := tmp_path / "test_benchmark.py").write_text(slow)
    prove = runpy.run_path(str(ROOT / "benchmarks" / "gpu_offline.py"))["prove"]
    prove.__globals__.update(
        dict.fromkeys(["check_machine", "build", "open_gpu"], lambda proof: "ok"),
        ROOT=tmp_path,
        WORK=tmp_path,
        CHECKS={"parity tests": ([check], seconds_for_check)},
        BENCHMARK=([benchmark, "-s"], seconds_for_benchmark),
    )
    with mock.patch("signal.signal"):
        assert prove(tmp_path / "results.txt", 300) == code
    summary = (tmp_path / "results.txt").read_text().partition("## Summary")[2]
    assert ("neighbours 0.1" in summary) == (seconds_for_benchmark > 0)
