"""Builds and proves the CUDA code on a machine with no package registry. See docs/cuda.md.

It needs only the standard library, and writes only to build/ and the results file. Its exit code
says whether the results are right. Speeds are reported beside that, and decide nothing.
"""

import argparse
import ast
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parents[1]
WHEELS, WORK = ROOT / ".gpu-wheels", ROOT / "build" / "gpu-offline"
TOOLS, SITE = WORK / "tools", WORK / "site"
# pip follows the markers of the Python that gathers, and the one that builds may be older.
BACKPORTS = ["exceptiongroup", "tomli", "typing-extensions"]
MODULES = ["matplotlib", "numpy", "pandas", "pytest", "scipy", "sklearn", "tqdm"]
# What the package imports at once beyond those and their own needs. They go beside the build.
CARRIED = ["charset_normalizer", "lazy_loader"]
SECONDS_TO_STOP = 5
# Each has pytest's arguments and its most seconds.
CHECKS = {
    "parity tests": (["tests/cuda", "--cuda-build", "--require-gpu"], 120),
    "autoencoder": (["benchmarks/test_gpu_networks.py", "-s", "-k", "autoencoder"], 60),
    "DINOv2 view": (["benchmarks/test_gpu_networks.py", "-s", "-k", "dinov2"], 60),
}
# It gets the time that is left. It ends at a wrong result, so if time runs out there was none.
BENCHMARK = (["benchmarks/test_cuda_speed.py", "-s", "--exitfirst"], float("inf"))


def gather_wheels():
    """Only wheels of pure Python or headers, so they suit any machine."""
    line = re.search(r"^requires = (.*)$", (ROOT / "pyproject.toml").read_text(), re.MULTILINE)
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
    download += ["--platform=any", "--python-version=3.10", *ast.literal_eval(line[1])]
    download += [*BACKPORTS, *CARRIED]
    with TemporaryDirectory() as fresh:
        if subprocess.run([*download, "--dest", fresh]).returncode != 0:
            sys.exit("pip could not gather the wheels. Run this where a registry can be reached.")
        shutil.rmtree(WHEELS, ignore_errors=True)
        shutil.copytree(fresh, WHEELS)
    WHEELS.chmod(0o755)
    sizes = [wheel.stat().st_size for wheel in WHEELS.iterdir()]
    print(f"{WHEELS.name}/ holds {len(sizes)} wheels, {sum(sizes) / 1e6:.1f} MB.")


class Proof:
    """Runs steps against one deadline. Their output goes into the results file as it comes."""

    def __init__(self, results, seconds):
        results.parent.mkdir(parents=True, exist_ok=True)
        results.write_text("")
        self.results, self.deadline = results, time.monotonic() + seconds
        self.outcomes = {}

    def say(self, text):
        print(text, flush=True)
        with self.results.open("a") as file:
            print(text, file=file)

    def run(self, arguments, most_seconds=float("inf"), **variables):
        """The exit status of Python with these arguments, or None if it ran out of time."""
        seconds = min(most_seconds, self.deadline - time.monotonic() - SECONDS_TO_STOP)
        if seconds <= 0:
            return None
        with self.results.open("a") as file:
            process = subprocess.Popen(
                [sys.executable, "-u", *arguments],
                cwd=ROOT,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        try:
            return process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            stop(process)

    def step(self, name, work, *arguments):
        self.say(f"\n## {name}")
        self.outcomes[name], start = "INTERRUPTED", time.monotonic()
        outcome = work(self, *arguments)
        self.outcomes[name] = f"{outcome} ({time.monotonic() - start:.0f} s)"
        self.say(f"{name}: {self.outcomes[name]}")
        return outcome.startswith(("ok", "skipped"))


def stop(process):
    """With its children. An interrupt comes first, so that pytest prints what it has."""
    if process.poll() is not None:
        return
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(process.pid, signal.SIGINT)
        process.wait(SECONDS_TO_STOP)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def outcome_of(status):
    return {0: "ok", None: "OUT OF TIME"}.get(status, "FAILED")


def output_of(*command):
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL, timeout=20)
    return ""


def unpack(wheels, folder):
    shutil.rmtree(folder, ignore_errors=True)
    for wheel in wheels:
        with ZipFile(wheel) as archive:
            archive.extractall(folder)


def find_nvcc():
    return os.environ.get("CUDACXX") or shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"


def check_machine(proof):
    nvcc = find_nvcc()
    proof.say(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} CPUs")
    proof.say("commit " + (output_of("git", "-C", ROOT, "rev-parse", "HEAD").strip() or "unknown"))
    proof.say("nvcc " + " ".join(re.findall(r"release .*", output_of(nvcc, "--version"))))
    query = "--query-gpu=name,driver_version,memory.total"
    proof.say(output_of("nvidia-smi", query, "--format=csv").strip() or "nvidia-smi lists no GPU")
    missing = [f"the module {name}" for name in MODULES if not find_spec(name)]
    if not shutil.which(nvcc):
        missing.append("nvcc (on PATH, or in CUDACXX)")
    if not (find_spec("cmake") or shutil.which("cmake")):
        missing.append("CMake")
    if not any(WHEELS.glob("*.whl")):
        missing.append(f"{WHEELS.name}/ (from `make gpu-wheels`, where there is a registry)")
    return f"FAILED: missing {', '.join(missing)}" if missing else "ok"


def architectures():
    """Only this machine's, which shortens the build."""
    listed = output_of("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
    found = {major + minor for major, minor in re.findall(r"(\d+)\.(\d)", listed) if int(major) > 7}
    return os.environ.get("CUDAARCHS") or ";".join(sorted(found)) or "90"


def build(proof):
    wheels = sorted(WHEELS.glob("*.whl"))
    names, stamp = "\n".join(wheel.name for wheel in wheels), TOOLS / "unpacked"
    if not stamp.exists() or stamp.read_text() != names:  # Fresh headers would rebuild everything.
        unpack(wheels, TOOLS)
        stamp.write_text(names)
    settings = {
        "build-dir": str(WORK / sys.implementation.cache_tag),
        "cmake.define.ISOFACTOR_CUDA": "ON",
        "cmake.define.CMAKE_CUDA_ARCHITECTURES": architectures(),
        "cmake.define.CMAKE_CUDA_COMPILER": find_nvcc(),
        "cmake.define.Eigen3_DIR": str(TOOLS / "cmeel.prefix/share/eigen3/cmake"),
        "cmake.define.pybind11_DIR": str(TOOLS / "pybind11/share/cmake/pybind11"),
    }
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    with TemporaryDirectory(dir=WORK) as folder:
        call = f"from scikit_build_core import build; build.build_wheel({folder!r}, {settings!r})"
        status = proof.run(
            ["-c", call], PYTHONPATH=search_path(TOOLS), CMAKE_BUILD_PARALLEL_LEVEL=jobs
        )
        if status == 0:
            carried = [wheel for wheel in wheels if wheel.name.split("-")[0] in CARRIED]
            unpack([*Path(folder).glob("*.whl"), *carried], SITE)
    return outcome_of(status)


def search_path(first):
    return os.pathsep.join(filter(None, [str(first), os.environ.get("PYTHONPATH")]))


def open_gpu(proof):
    program = """
import sys
from isofactor._cli import main
from isofactor._numerics.backend import check_device
main(["info"])
try:
    check_device("cuda")
except RuntimeError as error:
    print(error)
    sys.exit(3)
"""
    status = proof.run(["-c", program], 90, PYTHONPATH=search_path(SITE))
    return "FAILED: no usable GPU" if status == 3 else outcome_of(status)


def run_pytest(proof, arguments, most_seconds):
    report = WORK / "report.xml"
    report.unlink(missing_ok=True)
    status = proof.run(
        ["-m", "pytest", "-q", "-p", "no:cacheprovider", f"--junitxml={report}", *arguments],
        most_seconds,
        PYTHONPATH=search_path(SITE),
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
        HF_HUB_OFFLINE="1",
    )
    if not report.exists():
        return outcome_of(status or None)
    cases = [case for case in ElementTree.parse(report).iter("testcase") if case.get("name")]
    ends = [{child.tag for child in case} for case in cases]
    failed = sum(bool(end & {"failure", "error"}) for end in ends)
    skipped = sum("skipped" in end for end in ends)
    passed = len(ends) - failed - skipped
    word = "skipped" if status == 0 and passed == 0 else outcome_of(status)
    return f"{word}: {passed} passed, {failed} failed, {skipped} skipped"


def run_benchmark(proof):
    outcome = run_pytest(proof, *BENCHMARK)
    is_only_slow = outcome.startswith("OUT OF TIME") and not re.search(r"[1-9]\d* failed", outcome)
    return f"ok so far, but {outcome}" if is_only_slow else outcome


def prove(results, seconds):
    proof = Proof(results, seconds)
    proof.say(f"# isofactor on a GPU, {time.strftime('%Y-%m-%d %H:%M %Z')}")
    setting_up = {"machine": check_machine, "build": build, "GPU": open_gpu}
    # The steps are in sessions of their own, so a signal would not reach them by itself.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    passed = False
    with suppress(KeyboardInterrupt):
        if all(proof.step(name, work) for name, work in setting_up.items()):
            checks = [proof.step(name, run_pytest, *check) for name, check in CHECKS.items()]
            passed = all([*checks, proof.step("benchmark", run_benchmark)])

    proof.say("\n## Summary")
    for name in (*setting_up, *CHECKS, "benchmark"):
        proof.say(f"{name:<14}{proof.outcomes.get(name, 'not run')}")
    for speed in re.findall(r"^Speed: (.*)", results.read_text(errors="replace"), re.MULTILINE):
        proof.say(f"{'speed':<14}{speed}")
    on_a_gpu = re.search(r"[1-9]\d* passed", proof.outcomes.get("parity tests", ""))
    if not on_a_gpu:
        proof.say("FAILED: no GPU is known to have run the tests.")
    print(f"Each step's output is in {results}.")
    return 0 if passed and on_a_gpu else 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("wheels")
    run = commands.add_parser("run")
    run.add_argument("--results", type=Path, required=True)
    run.add_argument("--seconds", type=float, required=True)
    options = parser.parse_args()
    if options.command == "wheels":
        return gather_wheels()
    try:
        return prove(options.results.resolve(), options.seconds)
    except OSError as error:
        sys.exit(f"gpu-offline cannot go on: {error}")


if __name__ == "__main__":
    sys.exit(main())
