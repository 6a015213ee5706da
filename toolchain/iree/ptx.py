"""What only the PTX of a CUDA kernel shows. NVIDIA's driver compiles it when the module is loaded."""

import re
from collections.abc import Sequence

from .runner.folder import Record

_CONSTANT = re.compile(r"^\.const .*\.b8 \S+\[(\d+)\]", re.M)
_NARROW_MINIMUM = re.compile(r"\b(?:min|max)\.[us]16\s+(%\w+), %\w+, (-?\d+);")
_NARROW_TEST = re.compile(r"\bsetp\.eq\.[bus]16\s+%\w+, (%\w+), (-?\d+);")


def read_ptx(modules: Sequence[str]) -> Record:
    """The most constant memory that one takes, and whether any tests a 16-bit minimum against its bound."""
    kernels = [kernel for module in modules for kernel in module.split(".entry ")]
    return {
        "constant_memory_bytes": max((sum(map(int, _CONSTANT.findall(each))) for each in modules), default=0),
        "tests_narrow_minimum": any(
            set(_NARROW_MINIMUM.findall(each)) & set(_NARROW_TEST.findall(each)) for each in kernels
        ),
    }
