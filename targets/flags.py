"""How to ask iree-compile for a target."""

from .target import Target

ARCHITECTURE_FLAGS = {
    "vulkan": "--iree-vulkan-target",
    "cuda": "--iree-cuda-target",
    "hip": "--iree-rocm-target",
}


def compiler_flags(target: Target) -> list[str]:
    """The flags that select it. A device that IREE has no name for gets the compiler's default."""
    flags = [f"--iree-hal-target-device={target.api}"]
    name = target.product or target.architecture
    if name and target.api in ARCHITECTURE_FLAGS:
        flags.append(f"{ARCHITECTURE_FLAGS[target.api]}={name}")
    return flags
