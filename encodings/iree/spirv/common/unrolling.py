"""How much code IREE unrolls one step into, which predicts its compile time."""

import z3

from .....solver.problem import Kind
from ....kernels.elements import bits
from ....kernels.kernel import Kernel
from ....parts import Part, as_term, parallel_loops, product, reduction_loops
from ....rule_types import Evidence, RuleType
from ...budgets import at_most
from ...release import IREE
from .vectors import Steps, memory_vector

_COMPILE_TIMES = f"{IREE}'s compile times on one core"
_CLIMBS = f"{IREE}'s compile time climbs towards minutes"

ACCUMULATORS = RuleType(
    id="unrolled-accumulators/hoisting",
    kind=Kind.SCOPE,
    reason=(
        "Each accumulator gets a write of its own, and the time that bufferization and hoisting take grows "
        "almost with the cube of their number."
    ),
    source=_COMPILE_TIMES,
    evidence=Evidence.FITTED,
    follows=("positive-size",),
)
CONVOLUTION_ACCUMULATORS = RuleType(
    id="unrolled-accumulators/convolution",
    kind=Kind.SCOPE,
    reason=(
        "A convolution's accumulators are hoisted through the loops of its filter as well as that of its "
        "channels, so the compile time climbs at fewer of them than in a matmul."
    ),
    source=_COMPILE_TIMES,
    evidence=Evidence.FITTED,
    follows=("positive-size",),
)
STEP = RuleType(
    id="unrolled-step/length",
    kind=Kind.SCOPE,
    reason="IREE unrolls a whole step, and the time to lower it grows with the square of its length.",
    source=_COMPILE_TIMES,
    evidence=Evidence.FITTED,
    follows=("positive-size", "unrolled-accumulators"),
)
TRANSPOSED_STEP = RuleType(
    id="unrolled-step/transposed",
    kind=Kind.SCOPE,
    reason=(
        "IREE transposes all that a step reads where a filter slides along the image's rows, as in NCHW, and "
        "where a thread reduces several rows at once, or columns that are no whole vectors of four. It "
        "lowers those transposes slowly."
    ),
    source=_COMPILE_TIMES,
    evidence=Evidence.FITTED,
    follows=("positive-size", "unrolled-accumulators"),
)
PROMOTED_STEP = RuleType(
    id="unrolled-step/promoted",
    kind=Kind.SCOPE,
    reason=(
        "MatmulPromoteVectorize peels copies of the unrolled step when it pipelines the loop, and often "
        "reads shared memory in scalars, so its compile time climbs at shorter steps."
    ),
    source=_COMPILE_TIMES,
    evidence=Evidence.FITTED,
    follows=("positive-size", "unrolled-accumulators"),
)


def accumulator_vectors(op: Kernel, steps: Steps) -> z3.ArithRef:
    """A thread's share of the result, in the vectors of up to four that it computes on and stores."""
    *outer, last = (steps[at] for at in parallel_loops(op))
    if not op.contractions and any(list(each.loops) != sorted(each.loops) for each in op.tensors):
        return product([*outer, last])  # a transpose goes element by element
    return product([*outer, last / memory_vector(last, max(32, bits(op.out.element)))])


def step_loads(op: Kernel, steps: Steps) -> z3.ArithRef:
    return z3.Sum([product(steps[at] for at in operand.loops) for operand in op.operands] or [as_term(0)])


def accumulator_rule(count: z3.ArithRef, owner: str, unit: str, cause: RuleType = ACCUMULATORS) -> Part:
    """The budget for the `count` vectors or matrices in which a thread or a subgroup keeps its sums."""
    message = (
        f"each {owner} accumulates {{quantity:,}} {unit}; past {{bound:,}}, {_CLIMBS}: "
        f"use smaller tiles or more {owner}s"
    )
    return Part([at_most(cause, count, message)])


def step_rule(
    op: Kernel,
    steps: Steps,
    accumulators: z3.ArithRef,
    cause: RuleType = STEP,
    *,
    unrolled: z3.BoolRef | None = None,
) -> Part:
    """The budget for the loads and multiply-adds of one step of the reduction, where it is `unrolled`."""
    multiply_adds = accumulators * product(steps[at] for at in reduction_loops(op))
    loads = step_loads(op, steps)
    rule = at_most(
        cause,
        loads + multiply_adds,
        "one step of the reduction unrolls into {loads:,} loads and {multiply_adds:,} multiply-adds; "
        f"past {{bound:,}} in all, {_CLIMBS}: use a smaller reduction tile",
        when=unrolled,
        shows={"loads": loads, "multiply_adds": multiply_adds},
    )
    return Part([rule])
