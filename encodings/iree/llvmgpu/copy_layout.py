"""Whether VectorDistribute can spread a tile over the threads that copy it to shared memory.

The formula follows deriveThreadTileSizes (DerivedConfigUtils.cpp), which gives each thread a vector, and
getDerivedThreadLayout (GPUNestedLayoutUtils.cpp), which deals the vectors out to the threads.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import z3

from ....solver.problem import Kind, Rule
from ....solver.smt.integers import choose
from ...kernels.elements import bits
from ...kernels.kernel import Kernel, Operand
from ...parts import product
from ...rule_types import Evidence, RuleType
from ..release import IREE
from .knobs import THREADS

VECTOR_BITS = 128

PROMOTION_LAYOUT = RuleType(
    id="promotion-layout",
    kind=Kind.COMPILER,
    reason=(
        "A promoted tile is cut into vectors of up to 128 bits. From the innermost dimension outwards, "
        "the vectors along each and the threads still left must divide one another. Otherwise IREE stops "
        'with "failed to derive layout for promoted read-like op".'
    ),
    source=f"{IREE} on CUDA and HIP: GPUVectorAlloc.cpp, getDerivedThreadLayout in GPUNestedLayoutUtils.cpp",
    evidence=Evidence.SOURCE,
    follows=("positive-size", "workgroup-subgroups", "tile-holds-intrinsics", "tile-divides-loop"),
)


def widest_vector(element: str) -> int:
    return max(1, VECTOR_BITS // bits(element))


def vector_shape(tile: Sequence[z3.ArithRef], threads: z3.ArithRef, element: str) -> list[z3.ArithRef]:
    """The elements that a thread copies at once along each dimension, innermost first."""
    row, *outer = reversed(tile)
    total, widest = product(tile), widest_vector(element)
    even = total % threads == 0
    width = choose(z3.And(even, total < widest * threads), total / threads, widest)
    ragged = z3.And(even, row % width != 0, width % row != 0)
    shape = [choose(ragged, 1, choose(row < width, row, width))]
    # A vector that is wider than a row goes on through whole outer dimensions, while they fit.
    left = choose(z3.And(even, width % row == 0), width / row, 1)
    for size in outer:
        fits = left % size == 0
        shape.append(choose(fits, size, 1))
        left = choose(fits, left / size, 1)
    return shape


def copy_layout(
    op: Kernel, extents: Sequence[z3.ArithRef], name: str, operand: Operand, copied: z3.BoolRef
) -> Rule:
    """The rule for one operand, where it is `copied`. `extents` has the workgroup's tile of each loop."""
    tile, threads = [extents[at] for at in operand.loops], THREADS.variable
    shape = vector_shape(tile, threads, operand.element)
    conditions = [tile[-1] % shape[0] == 0]
    shows = {"vector": shape[0]}
    for at, (size, vector) in enumerate(zip(reversed(tile), shape, strict=True)):
        vectors = size / vector
        absorbed = threads % vectors == 0
        conditions.append(z3.Or(absorbed, vectors % threads == 0))
        shows |= {f"size {at}": size, f"vectors {at}": vectors, f"threads {at}": threads}
        threads = choose(absorbed, threads / vectors, 1)
    names = [op.names[loop].upper() for loop in reversed(operand.loops)]

    def message(v: Mapping[str, Any]) -> str:
        sizes = " x ".join(f"{v[f'size {at}']:,}" for at in reversed(range(len(names))))
        lines = [f"{v['workgroup_x']:,} threads cannot evenly copy the {sizes} {name} tile to shared memory"]
        if v["vector"] and v["size 0"] % v["vector"]:
            lines.append(f"a row of {v['size 0']:,} is no whole number of vectors of {v['vector']}")
        for at, loop in enumerate(names):
            vectors, left = v[f"vectors {at}"], v[f"threads {at}"]
            if len(lines) == 1 and vectors and left and vectors % left and left % vectors:
                lines.append(
                    f"in vectors of {v['vector']}, {loop} has {vectors:,} to copy and "
                    f"{left:,} threads to do it: "
                    "one of the two must divide the other"
                )
        lines.append("tiles and subgroup counts that are powers of two always fit")
        return "\n".join(lines)

    return PROMOTION_LAYOUT(z3.Implies(copied, z3.And(conditions)), message, shows=shows)
