"""Hazards that lie in the op itself, whatever its config."""

import z3

from ....solver.problem import Kind, Rule
from ...kernels.elements import bits
from ...kernels.kernel import Kernel
from ...parts import product, size

LARGEST_BINDING = 2**32 - 1  # maxStorageBufferRange is a uint32_t


def buffer_range(op: Kernel) -> Rule:
    def extent(index: tuple[tuple[int, int], ...]) -> z3.ArithRef:
        return size(op, index[0][0]) * index[0][1] if index else z3.IntVal(1)

    largest = [product(map(extent, o.indices)) * bits(o.element) for o in (op.lhs, op.rhs, op.out)]
    return Rule(
        id="buffer-range",
        kind=Kind.ADVICE,
        formula=z3.And([each <= 8 * LARGEST_BINDING for each in largest]),
        message="an operand takes 4 GiB or more, which no Vulkan device can bind as one storage buffer",
        reason="Vulkan states a buffer's range in 32 bits, and IREE's SPIR-V kernels index with 32 bits.",
        source="The Vulkan specification, maxStorageBufferRange; IREE's --iree-spirv-index-bits",
    )
