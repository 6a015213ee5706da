"""Refuses an array that this machine cannot hold."""

import os
from contextlib import suppress
from pathlib import Path

from ..errors import TilesatError


def _available_bytes() -> int:
    limits = []
    with suppress(AttributeError, ValueError, OSError):  # Windows has no sysconf
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(ValueError, OSError):  # a container's limit
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits, default=2**34)


def require_memory(rows: int, columns: int, itemsize: int = 8) -> None:
    needed = rows * columns * itemsize
    if needed > 2**28 and needed > _available_bytes() // 2:
        raise TilesatError(
            f"an array of {rows:,} configs needs {needed // 2**20:,} MiB, over half of all memory: "
            "iterate over the space, index it, take a sample(n), or pin some knobs"
        )
