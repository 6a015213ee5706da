"""A target, held against a compiled kernel and against the device that is really there."""

import math
import re

from ...encodings.iree.budgets import budgets
from ...encodings.iree.llvmgpu.matrix.empty_copies import miscompiles_narrow_minimum
from ...targets.hardware import (
    CUDA_CONSTANT_MEMORY_BYTES,
    CUDA_LOCAL_MEMORY_BYTES,
    product_architectures,
    product_called,
)
from ...targets.target import Target
from .runner.folder import Record
from .runner.limits import Limits
from .runner.outcomes import Outcome

# What a driver's name for a device holds, by the vendor that a target states.
_BRANDS = {
    "mesa": "llvmpipe",
    "swiftshader": "SwiftShader",
    "nvidia": "NVIDIA|GeForce|Tesla|Quadro",
    "amd": "AMD|Radeon",
    "arm": "Mali|Immortalis",
    "qualcomm": "Adreno",
    "apple": "Apple",
    "intel": "Intel",
    "broadcom": "V3D",
    "imagination": "PowerVR",
}


def fault_on(target: Target, kernel: Record) -> Record | None:
    """The outcome and its detail, if a compiled kernel cannot work on the device."""
    if excess := _limits_of(target).excess(kernel):
        return {"outcome": Outcome.OVER_THE_LIMIT, "detail": excess}
    if kernel.get("tests_narrow_minimum") and miscompiles_narrow_minimum(target):
        detail = (
            "it tests a 16-bit minimum against its bound, which NVIDIA's driver gets wrong before CUDA 13.4"
        )
        return {"outcome": Outcome.MISCOMPILED, "detail": detail}
    return None


def _limits_of(target: Target) -> Limits:
    """The device's own limits, whatever IREE believes of it."""
    private = math.inf
    if target.vendor == "nvidia":
        # The Vulkan driver states no limit, and refuses kernels past one that was measured.
        private = CUDA_LOCAL_MEMORY_BYTES if target.api == "cuda" else budgets()["private-memory"].bound
    return Limits(
        target.max_shared_memory_bytes,
        target.max_invocations,
        target.max_workgroup_size,
        target.max_workgroup_counts,
        target.subgroup_sizes,
        private_memory_bytes=private,
        constant_memory_bytes=CUDA_CONSTANT_MEMORY_BYTES if target.api == "cuda" else math.inf,
    )


def why_not_the_target(device: str, target: Target) -> str | None:
    """Whether the device that a driver calls so is of another vendor than the target, or another product.

    A product of the target's own architecture passes, since the same configs fit it and suit it.
    """
    vendor = next((name for name, words in _BRANDS.items() if re.search(words, device)), None)
    product = product_called(device.partition(" (")[0])
    other_vendor = vendor and target.vendor and vendor != target.vendor
    other_product = (
        product and target.device.product and product_architectures()[product] != target.device.architecture
    )
    return f"the device {device} is not the target, {target.name}" if other_vendor or other_product else None
