"""From a Vulkan device's version, features and extensions to SPIR-V, by the Vulkan specification's table."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import attrs

from .spirv import Version
from .target import Target

# The newest SPIR-V that Vulkan 1.0, 1.1, 1.2 and 1.3 or later take.
SPIRV_VERSIONS = ((1, 0), (1, 3), (1, 5), (1, 6))

# VkSubgroupFeatureFlagBits, lowest bit first.
SUBGROUP_OPERATIONS = (
    "BASIC",
    "VOTE",
    "ARITHMETIC",
    "BALLOT",
    "SHUFFLE",
    "SHUFFLE_RELATIVE",
    "CLUSTERED",
    "QUAD",
    "PARTITIONED",
)
# An extension grants a capability only once it is enabled, and IREE's runtime enables just the core features.
_NEVER_ENABLED = {"VK_AMD_gpu_shader_half_float", "VK_AMD_gpu_shader_int16"}
# Beside Vulkan 1.3, by iree_hal_vulkan_physical_device_supports_baseline.
_RUNTIME_NEEDS = ("timelineSemaphore", "scalarBlockLayout", "synchronization2")


@cache
def _table() -> Any:
    return json.loads((Path(__file__).parent / "khronos/vulkan.json").read_bytes())


def with_vulkan(
    target: Target,
    version: Version,
    extensions: Iterable[str],
    features: Mapping[str, bool],
    subgroup_operations: Iterable[str],
    *,
    complete: bool = False,
) -> Target:
    """Give the target its SPIR-V version, capabilities and extensions.

    `features` holds the Boolean features and properties, by member name. Unless they are `complete`, one
    that is left out still counts where the version or an extension requires it: a report leaves out what
    is newer than the tool that made it.
    """
    offered = {f"VK_VERSION_1_{minor}" for minor in range(min(version[1], 9) + 1)} | set(extensions)
    if not complete:
        required = {feature for name in offered for feature in _table()["required_features"].get(name, ())}
        offered |= required - features.keys()
    offered |= {feature for feature, supported in features.items() if supported}
    offered |= {
        f"VK_SUBGROUP_FEATURE_{name}_BIT{suffix}" for name in subgroup_operations for suffix in ("", "_NV")
    }

    def enabled(kind: str) -> frozenset[str]:
        rows = _table()[kind].items()
        return frozenset(name for name, ways in rows if any(offered.issuperset(way) for way in ways))

    spirv_extensions = enabled("extensions")
    offered -= _NEVER_ENABLED
    capabilities = enabled("capabilities")
    if "Int8" not in capabilities:
        # The table grants it with the other dot products, but it would imply Int8.
        capabilities -= {"DotProductInput4x8Bit"}
    lacks = (
        ("Vulkan 1.3",) if version < (1, 3) else tuple(f for f in _RUNTIME_NEEDS if features.get(f) is False)
    )
    spirv_version = SPIRV_VERSIONS[min(version[1], len(SPIRV_VERSIONS) - 1)]
    if "VK_KHR_spirv_1_4" in offered:
        spirv_version = max(spirv_version, (1, 4))
    return attrs.evolve(
        target,
        spirv_version=spirv_version,
        capabilities=capabilities,
        extensions=spirv_extensions,
        runtime_lacks=lacks,
    )


def operations_in(mask: int) -> frozenset[str]:
    return frozenset(name for bit, name in enumerate(SUBGROUP_OPERATIONS) if mask >> bit & 1)
