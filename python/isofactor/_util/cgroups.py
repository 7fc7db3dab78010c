"""Find the files in which Linux states this process's memory limits."""

from pathlib import Path, PurePosixPath

_LIMIT_FILES = {"cgroup2": "memory.max", "cgroup": "memory.limit_in_bytes"}


def memory_files(process: Path) -> list[Path]:
    """Those of the cgroup of `process`, a folder of /proc, and of every cgroup above it.

    Slurm and systemd limit a job, and run its tasks in cgroups below that have no limit.
    """
    try:
        memberships, mounts = (
            (process / name).read_text("utf-8", "surrogateescape").splitlines()
            for name in ("cgroup", "mountinfo")
        )
    except OSError:  # This is not Linux.
        return []
    groups = {}
    for _, controllers, path in (line.split(":", 2) for line in memberships):
        if not controllers or "memory" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)

    files = []
    for line in mounts:
        place, _, system = (part.split(" ") for part in line.partition(" - "))
        kind, options = system[0], system[-1].split(",")
        if kind in groups and (kind == "cgroup2" or "memory" in options):
            # A container sees only its own part of the tree.
            root, folder, group = place[3], Path(place[4]), groups[kind]
            below = group.relative_to(root) if group.is_relative_to(root) else PurePosixPath()
            files += [folder / level / _LIMIT_FILES[kind] for level in (below, *below.parents)]
    return files
