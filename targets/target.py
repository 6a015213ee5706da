"""A device, as far as a tiling config can tell."""

from collections.abc import Iterable

import attrs

from .speeds import Speeds
from .spirv import with_implied

APIS = ("vulkan", "metal", "webgpu", "cuda", "hip")
SPIRV_APIS = ("vulkan", "metal", "webgpu")


def _three(values: Iterable[int]) -> tuple[int, int, int]:
    x, y, z = values
    return x, y, z


def _ascending(values: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted(set(values)))


@attrs.frozen
class CooperativeMatrix:
    """One entry of a device's list of native matrix shapes. Types are spelled as in MLIR."""

    m: int
    n: int
    k: int
    a_type: str
    b_type: str
    c_type: str
    result_type: str
    scope: str = "Subgroup"


@attrs.frozen(kw_only=True)
class Target:
    """A device under one API. Limits left out are the least that Vulkan guarantees.

    The capabilities that the given ones imply are added.
    """

    name: str
    api: str = "vulkan"  # one of APIS
    vendor: str | None = None  # nvidia, amd, arm, qualcomm, apple, intel, mesa, ...
    # The name under which iree-compile knows it, such as sm_80 or gfx942; None if it does not.
    architecture: str | None = None
    # IREE's name for the very chip, such as mi300x, from which it takes the number of compute units.
    product: str | None = None

    max_shared_memory_bytes: int = 16384
    # IREE's own figure decides whether it pads, even where it overstates the device.
    iree_shared_memory_bytes: int = attrs.field(
        default=attrs.Factory(lambda self: self.max_shared_memory_bytes, takes_self=True)
    )
    max_invocations: int = 128
    max_workgroup_size: tuple[int, int, int] = attrs.field(default=(128, 128, 64), converter=_three)
    max_workgroup_counts: tuple[int, int, int] = attrs.field(default=(65535,) * 3, converter=_three)
    subgroup_sizes: tuple[int, ...] = attrs.field(default=(), converter=_ascending)  # empty if unknown

    # Vulkan's maxComputeWorkgroupSubgroups and maxStorageBufferRange; None if unknown.
    max_workgroup_subgroups: int | None = None
    max_buffer_bytes: int | None = None
    runtime_lacks: tuple[str, ...] = ()  # what IREE's runtime asks of every device, and this one has not
    spirv_version: tuple[int, int] | None = (1, 0)  # None under CUDA and HIP
    capabilities: frozenset[str] = attrs.field(default=frozenset({"Shader"}), converter=with_implied)
    extensions: frozenset[str] = frozenset()
    matrices: tuple[CooperativeMatrix, ...] | None = ()  # None if a report does not list them
    intrinsics: tuple[str, ...] = ()  # IREE's names, such as MFMA_F32_16x16x16_F16
    speeds: Speeds | None = None

    source: str = attrs.field(default="", eq=False)
    notes: tuple[str, ...] = attrs.field(default=(), eq=False)
