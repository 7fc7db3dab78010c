"""The limits that a machine sets, and machines that are not Linux."""

import subprocess
import sys

import numpy as np
import pytest

import isofactor as iso
from isofactor._util import cgroups, runtime

UNLIMITED_V1 = 9223372036854771712
V2 = "30 23 0:26 {root} {folder} rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"
V1 = "41 32 0:36 {root} {folder} rw,nosuid - cgroup cgroup rw,memory"
OTHERS = (
    "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n40 32 0:35 / {folder}/cpu rw - cgroup cgroup rw,cpu\n"
)


@pytest.mark.parametrize(
    ("mount", "root", "membership", "limits"),
    [
        (V2, "/", "0::/slurm/job/step/task", {"slurm": 5000, "slurm/job": 1000, "other": 10}),
        (V2, "/", "0::/job/task", {"job": "max", "job/task": 1000}),
        (V2, "/", "0::/", {"": 1000}),
        (V1, "/", "5:cpu:/b\n4:memory:/a/b\n0::/", {"a": 1000, "a/b": UNLIMITED_V1, "b": 10}),
        (V1, "/docker/abc", "4:memory:/docker/abc/job", {"": 5000, "job": 1000}),
        (V1, "/docker/abc", "4:memory:/elsewhere", {"": 1000}),
    ],
)
def test_the_tightest_cgroup_above_the_process_limits_memory(
    tmp_path, monkeypatch, mount, root, membership, limits
):
    folder, name = tmp_path / "fs", "memory.max" if mount == V2 else "memory.limit_in_bytes"
    (tmp_path / "mountinfo").write_text((OTHERS + mount).format(root=root, folder=folder))
    (tmp_path / "cgroup").write_text(membership + "\n")
    for group, limit in limits.items():
        (folder / group).mkdir(parents=True, exist_ok=True)
        (folder / group / name).write_text(f"{limit}\n")
    monkeypatch.setattr(runtime, "_cgroup_files", lambda: cgroups.memory_files(tmp_path))
    assert runtime.memory_limit() == 1000


def test_a_system_without_cgroups_has_no_such_limit(tmp_path):
    assert cgroups.memory_files(tmp_path) == []


@pytest.mark.skipif(sys.platform != "linux", reason="others do not enforce ulimit -v")
def test_an_array_beyond_the_address_space_is_refused_by_name(tmp_path):
    import resource

    np.lib.format.open_memmap(tmp_path / "huge.npy", "w+", "f8", (10**6, 10**5))  # All a hole.
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (400 * 10**9, before[1]))
    try:
        assert runtime._address_space() == 400e9
        with pytest.raises(ValueError, match=r"huge\.npy: its 800 GB do not fit .* ulimit -v"):
            iso.read(tmp_path / "huge.npy")
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
        (tmp_path / "huge.npy").unlink()


# The other libraries know their platform by its name, so they are imported first.
WITHOUT_POSIX = """
import os, signal, sys
import joblib, matplotlib.figure, pandas, scipy.stats, sklearn.decomposition, tqdm.auto
import threadpoolctl

threadpoolctl.threadpool_info()
for name in ("sysconf", "fork", "register_at_fork", "getuid", "killpg", "uname", "O_DIRECTORY"):
    delattr(os, name)
for name in ("SIGHUP", "SIGKILL", "SIGPIPE", "pthread_sigmask"):
    delattr(signal, name)
sys.modules.update(dict.fromkeys(["fcntl", "resource", "termios", "pwd", "grp"]))

import isofactor as iso
import isofactor._cli.fit

X = iso.datasets.make_swiss_roll(300)[0]
iso.save(iso.LTSA().fit(X), sys.argv[1])
print(iso.load(sys.argv[1]).transform(X).shape)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="every other test shows it")
def test_a_fit_needs_nothing_that_windows_lacks(tmp_path):
    command = [sys.executable, "-c", WITHOUT_POSIX, tmp_path / "model.npz"]
    assert subprocess.check_output(command, text=True) == "(300, 2)\n"
