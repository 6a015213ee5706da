"""Both pipelines unroll a thread's work in full, so its size decides how long a compile takes."""

from collections.abc import Iterator

import z3

from .....solver.problem import Kind, Rule
from .....solver.smt.integers import choose
from .....targets.target import Target
from ....kernels.kernel import Operand
from ....parts import ceil_div, product
from ....rule_types import Evidence, RuleType
from ...budgets import budgets
from ...release import IREE
from ..copy_layout import widest_vector
from ..knobs import PROMOTE, THREADS
from .direct_load import copied_by_each_lane
from .intrinsics import property_of_chosen
from .tiling import Tiling, has_partial_tile

# What an element of a copy costs the compiler, against one in a whole vector.
PADDED_COST = 2
SCALAR_COST = 3
# Each element of a convolution's tiles has an address of its own to compute, and often a mask.
CONVOLUTION_COST = 4
_COMPILE_TIMES = f"Compile times of {IREE}"
_LAYOUT_RULES = ("positive-size", "subgroups-divide-tile", "workgroup-subgroups")

ACCUMULATORS = RuleType(
    id="unrolled-size/accumulators",
    kind=Kind.SCOPE,
    reason=(
        "A thread keeps its part of the result in registers. With a large part, registers spill and one "
        "compile can take minutes."
    ),
    source=_COMPILE_TIMES,
    evidence=Evidence.FITTED,
    follows=_LAYOUT_RULES,
)
INTRINSICS_PER_STEP = RuleType(
    id="unrolled-size/intrinsics",
    kind=Kind.SCOPE,
    reason=(
        "IREE unrolls all the intrinsics that a subgroup runs in one step. With many, one compile can "
        "take minutes."
    ),
    source=_COMPILE_TIMES,
    evidence=Evidence.FITTED,
    follows=_LAYOUT_RULES,
)
OPERAND_READS = RuleType(
    id="unrolled-size/operand-reads",
    kind=Kind.SCOPE,
    reason=(
        "IREE unrolls all that a thread reads of the operands in one step. With many elements, one "
        "compile can take minutes."
    ),
    source=_COMPILE_TIMES,
    evidence=Evidence.FITTED,
    follows=_LAYOUT_RULES,
)
OPERAND_COPIES = RuleType(
    id="unrolled-size/operand-copies",
    kind=Kind.SCOPE,
    reason=(
        "IREE unrolls a thread's copies to shared memory, and a padded or a single element takes more "
        "code than one in a whole vector. With many, one compile can take minutes."
    ),
    source=_COMPILE_TIMES,
    evidence=Evidence.FITTED,
    follows=_LAYOUT_RULES,
)
MATH_EPILOGUE = RuleType(
    id="unrolled-size/math-epilogue",
    kind=Kind.SCOPE,
    reason=(
        "A function such as erf is expanded into dozens of instructions for each element of the result, "
        "and LLVM's back end for AMD's chips is slow on so much code."
    ),
    source=f"Compile times of {IREE} on HIP",
    evidence=Evidence.FITTED,
    follows=_LAYOUT_RULES,
)


def unrolling_rules(tiling: Tiling, target: Target, *, pads: bool, direct: bool = False) -> Iterator[Rule]:
    """`pads` says whether the pipeline pads partial tiles, and `direct` whether it has direct loads."""
    op, lanes = tiling.op, property_of_chosen("subgroup_size")
    held = product(tiling.shares)
    depth = product(axis.extent for axis in tiling.reductions)
    shares = dict(zip(tiling.parallel, tiling.shares, strict=True))
    read = z3.Sum(
        [
            product(shares.get(tiling.axes[loop], tiling.axes[loop].extent) for loop in operand.loops)
            for operand in (op.lhs, op.rhs)
        ]
    )
    copied = _copied(tiling, "lhs", op.lhs, pads, direct) + _copied(tiling, "rhs", op.rhs, pads, direct)
    volume = product(map(property_of_chosen, "bmnk"))
    cost = CONVOLUTION_COST if any(loop.name in ("oc", "ow") for loop in op.loops) else 1
    yield each_at_most(ACCUMULATORS, held, lanes, "each thread holds {each:,} elements of the result", cost)
    yield each_at_most(
        INTRINSICS_PER_STEP, held * depth, volume, "each subgroup runs {each:,} intrinsics in one step", cost
    )
    yield each_at_most(
        OPERAND_READS, read, lanes, "each thread reads {each:,} operand elements in one step", cost
    )
    yield each_at_most(
        OPERAND_COPIES,
        copied,
        THREADS.variable,
        "each thread copies {each:,} elements in one step, "
        f"counting padded ones {PADDED_COST} times and those outside whole vectors {SCALAR_COST} times",
        cost,
    )
    if target.api == "hip" and op.epilogue and any(name.startswith("math.") for name in op.epilogue.body):
        yield each_at_most(
            MATH_EPILOGUE,
            held,
            lanes,
            "each thread applies a math function to {each:,} elements of the result",
        )


def _copied(tiling: Tiling, side: str, operand: Operand, pads: bool, direct: bool) -> z3.ArithRef:
    tile = tiling.tile_of(operand)
    vectors = tile[-1] % widest_vector(operand.element) == 0
    if direct:
        vectors = z3.And(vectors, z3.Not(copied_by_each_lane(tiling, operand)))
    cost = choose(vectors, 1, SCALAR_COST)
    if pads:
        cost *= choose(has_partial_tile([tiling.axes[loop] for loop in operand.loops]), PADDED_COST, 1)
    return choose(PROMOTE[side].variable, product(tile) * cost, 0)


def each_at_most(cause: RuleType, total: z3.ArithRef, parts: z3.ArithRef, what: str, cost: int = 1) -> Rule:
    """The rule that each of so many equal parts of a total keeps to a budget, at `cost` for each unit.

    The formula multiplies where the quantity divides, so that it has no divisor that could be 0.
    """
    most = budgets()[cause.id].bound // cost
    return cause(
        total <= most * parts,
        f"{what}; tilesat models up to {most:,}: use more subgroups or smaller tiles",
        shows={"each": total / parts, "quantity": ceil_div(total, parts) * cost},
    )
