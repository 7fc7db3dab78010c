"""The shim finds the faults that it is trusted to find. They are planted in shim/faults.cu."""

import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("only_shim")
FAULTS = {
    "a shuffle in place of __syncwarp": (1, "tsan", "data race"),
    "__syncwarp in place of __syncthreads": (2, "tsan", "data race"),
    "a race between blocks": (3, "tsan", "data race"),
    "a lane left behind": (4, "asan", "A warp's threads wait at lines"),
    "a write past shared memory": (5, "asan", "use-after-poison"),
    "a write past device memory": (6, "asan", "use-after-poison"),
}


def run(shim, fault):
    program = Path(shim.__file__).with_name("faults")
    return subprocess.run([program, str(fault)], capture_output=True, text=True)


def test_a_sound_kernel_passes(shim):
    result = run(shim, 0)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(("fault", "finder", "report"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_found(shim, sanitizer, fault, finder, report):
    if sanitizer != finder:
        pytest.skip(f"that is for the build with {finder}")
    result = run(shim, fault)
    assert result.returncode != 0
    assert report in result.stderr
