"""How many cores this process may use."""

import math
import os
from contextlib import suppress
from pathlib import Path

# A container's quota and its period, in the two versions of Linux's control groups.
_QUOTAS = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def usable_cores() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    for names in _QUOTAS:
        with suppress(OSError, ValueError):  # there is none, or it is "max"
            texts = (Path("/sys/fs/cgroup", name).read_text() for name in names)
            quota, period = map(int, " ".join(texts).split())
            cores = min(cores, math.ceil(quota / period)) if quota > 0 else cores
    return cores
