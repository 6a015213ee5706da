"""What a device can launch, asked of its own driver: IREE's runtime neither checks nor reports it."""

import ctypes
import math
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from .folder import Record


class Limits(NamedTuple):
    shared_memory_bytes: int
    invocations: int
    workgroup_size: tuple[int, ...]
    workgroup_count: tuple[int, ...]
    subgroup_sizes: tuple[int, ...] = ()  # empty if any will do
    cooperative_matrices: bool = True
    private_memory_bytes: float = math.inf  # of one thread
    constant_memory_bytes: float = math.inf

    def excess(self, kernel: Record) -> str | None:
        """Why this kernel must not be launched, if so."""
        threads = kernel.get("threads") or math.prod(kernel["workgroup_size"])  # older folders lack it
        needs = [
            ("B of shared memory", kernel["shared_memory_bytes"] or 0, self.shared_memory_bytes),
            (
                "B of private memory a thread",
                kernel.get("private_memory_bytes", 0),
                self.private_memory_bytes,
            ),
            ("B of constant memory", kernel.get("constant_memory_bytes", 0), self.constant_memory_bytes),
            ("invocations in a workgroup", threads, self.invocations),
        ]
        for at, axis in enumerate("xyz"):
            needs += [
                (f"invocations along {axis}", kernel["workgroup_size"][at], self.workgroup_size[at]),
                (f"workgroups along {axis}", kernel["workgroup_count"][at], self.workgroup_count[at]),
            ]
        for what, needed, limit in needs:
            if needed > limit:
                return f"needs {needed:,} {what}; the limit is {limit:,}"
        for size in (kernel["subgroup_size"], kernel.get("least_subgroup_size")):
            if self.subgroup_sizes and size not in (None, *self.subgroup_sizes):
                return (
                    f"needs subgroups of {size}; the device has {' or '.join(map(str, self.subgroup_sizes))}"
                )
        if kernel.get("cooperative_matrices") and not self.cooperative_matrices:
            return "needs cooperative matrices, which the device lacks"
        return None


def device_limits(api: str, name: str, description: str) -> Limits:
    """The limits of the device that IREE's driver calls `name` and describes so."""
    for found, limits in _vulkan_devices(description) if api == "vulkan" else _compute_devices(api):
        if name.startswith(found):
            return limits
    raise LookupError(f"the {api} driver does not report the limits of {name}")


# Offsets into VkPhysicalDeviceProperties (vulkan_core.h), which is 824 bytes long.
_DEVICE_NAME, _MAX_COMPUTE_SHARED_MEMORY_SIZE = 20, 512


def _vulkan_devices(description: str) -> Iterator[tuple[str, Limits]]:
    vulkan = ctypes.CDLL("libvulkan.so.1")
    create_info = ctypes.create_string_buffer(struct.pack("I", 1), 64)  # a VkInstanceCreateInfo of defaults
    instance, count, devices = ctypes.c_void_p(), ctypes.c_uint32(64), (ctypes.c_void_p * 64)()
    if vulkan.vkCreateInstance(create_info, None, ctypes.byref(instance)):
        return
    if vulkan.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), devices):
        return
    bounds = [int(size) for size in re.findall(r"m(?:in|ax)SubgroupSize=(\d+)", description)]
    subgroups = tuple(2**n for n in range(8) if bounds and min(bounds) <= 2**n <= max(bounds))
    matrices = "cooperativeMatrix=no" not in description
    for device in devices[: count.value]:
        properties = ctypes.create_string_buffer(824)
        vulkan.vkGetPhysicalDeviceProperties(ctypes.c_void_p(device), properties)
        # maxComputeSharedMemorySize, maxComputeWorkGroupCount, ...Invocations and ...Size
        values = struct.unpack_from("8I", properties, _MAX_COMPUTE_SHARED_MEMORY_SIZE)
        name = properties.raw[_DEVICE_NAME:].partition(b"\0")[0].decode()
        yield name, Limits(values[0], values[4], values[5:], values[1:4], subgroups, matrices)


# The library, its functions' prefix, and the numbers of these attributes in cuda.h and hip_runtime_api.h:
# shared memory per block (with opt-in), threads per block, block dimensions, grid dimensions.
_COMPUTE_APIS = {
    "cuda": ("libcuda.so.1", "cu", (97, 1, 2, 3, 4, 5, 6, 7)),
    "hip": ("libamdhip64.so", "hip", (74, 56, 26, 27, 28, 29, 30, 31)),
}


def _compute_devices(api: str) -> Iterator[tuple[str, Limits]]:
    library, prefix, attributes = _COMPUTE_APIS[api]
    driver = ctypes.CDLL(library)
    driver[f"{prefix}Init"](0)
    name, device = ctypes.create_string_buffer(256), 0
    while driver[f"{prefix}DeviceGetName"](name, len(name), device) == 0:
        values = []
        for attribute in attributes:
            value = ctypes.c_int(0)  # a failed query leaves a limit of 0, which launches nothing
            driver[f"{prefix}DeviceGetAttribute"](ctypes.byref(value), attribute, device)
            values.append(value.value)
        yield name.value.decode(), Limits(values[0], values[1], tuple(values[2:5]), tuple(values[5:]))
        device += 1
