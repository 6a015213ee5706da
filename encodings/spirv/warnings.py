"""Hazards that lie in the op itself, whatever its config."""

import z3

from ...solver.problem import Kind, Rule
from ..dropped import config_dropped, operands
from ..elements import bits
from ..op import Op
from ..terms import Part, product

LARGEST_BINDING = 2**32 - 1  # maxStorageBufferRange is a uint32_t


def op_warnings(op: Op) -> Part:
    sizes = [z3.Int(name.upper()) for name in op.names]
    rules = [_buffer_range(op, sizes), *config_dropped(op)]
    if not op.dispatched and any(operand.element == "f64" for operand in operands(op)):
        rules.append(_f64_demoted())
    return Part(tuple(rules))


def _f64_demoted() -> Rule:
    return Rule(
        id="f64-demoted",
        kind=Kind.ADVICE,
        formula=z3.BoolVal(False),
        message=(
            "iree-compile turns f64 into f32, and this verdict assumes that it does; "
            "with --iree-input-demote-f64-to-f32=false, verify the dump"
        ),
        reason="The kernel's precision and its shared memory are those of f32.",
        source="IREE 3.14's default for --iree-input-demote-f64-to-f32",
    )


def _buffer_range(op: Op, sizes: list[z3.ArithRef]) -> Rule:
    def extent(index: tuple[tuple[int, int], ...]) -> z3.ArithRef:
        return sizes[index[0][0]] * index[0][1] if index else z3.IntVal(1)

    largest = [product(map(extent, o.indices)) * bits(o.element) for o in (op.lhs, op.rhs, op.out)]
    return Rule(
        id="buffer-range",
        kind=Kind.ADVICE,
        formula=z3.And([size <= 8 * LARGEST_BINDING for size in largest]),
        message="an operand takes 4 GiB or more, which no Vulkan device can bind as one storage buffer",
        reason="Vulkan states a buffer's range in 32 bits, and IREE's SPIR-V kernels index with 32 bits.",
        source="The Vulkan specification, maxStorageBufferRange; IREE's --iree-spirv-index-bits",
    )
