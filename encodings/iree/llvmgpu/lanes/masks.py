"""Where IREE fails to mask a step that does not divide its reduction loop."""

from collections.abc import Iterator, Sequence

import z3

from .....solver.problem import Kind, Rule
from .....solver.smt.integers import choose
from ....dynamic import whole_tiles
from ....kernels.kernel import Kernel
from ....parts import ceil_div, loop_knob, parallel_loops, product, reduction_loops, size, tile
from ....rule_types import Evidence, RuleType
from ...budgets import at_most
from ...release import IREE
from ..packed import last_step_is_partial, packed_operands, packed_step_rules, step_exceeds_loop, whole_bytes
from .layout import Layout

PROJECTION = RuleType(
    id="masked-step/projection",
    kind=Kind.COMPILER,
    reason=(
        "The mask of a matmul's partial step spans all its loops. IREE cannot project that mask onto the "
        "operands while the tile has both several rows and several columns, and the compile fails."
    ),
    source=f"{IREE} on CUDA and HIP: DistributeContract in GPUNestedLayoutDistributionPatterns.cpp",
    evidence=Evidence.SOURCE,
    follows=("positive-size",),
)
PRODUCER_ROW = RuleType(
    id="masked-step/producer-row",
    kind=Kind.COMPILER,
    reason=(
        "Where one masked step covers a row that a fused producer computes, the producer's row is rounded "
        "up to what the threads read at once, and the sum's row to the step. If the two differ, the "
        "subgroups disagree on who holds an element, and the numbers are wrong."
    ),
    source=f"{IREE} on an H100",
    evidence=Evidence.OBSERVED,
    follows=("positive-size",),
)
PRODUCER_TWO_LOOPS = RuleType(
    id="masked-step/producer-two-loops",
    kind=Kind.COMPILER,
    reason=(
        "IREE cannot share out a fused producer whose mask spans two loops and is computed at run time, "
        "and the compile fails."
    ),
    source=f"{IREE} on CUDA and HIP",
    evidence=Evidence.OBSERVED,
    follows=("positive-size",),
)
SCALAR_INPUT = RuleType(
    id="masked-step/scalar-input",
    kind=Kind.COMPILER,
    reason=(
        "In a step that is longer than its loop, a fused producer gets no layout. IREE then cannot "
        "distribute its read of a tensor without dimensions, such as a zero point, and the compile fails."
    ),
    source=f"{IREE} on CUDA and HIP",
    evidence=Evidence.OBSERVED,
    follows=("positive-size",),
)
MASKED_PRODUCER_SIZE = RuleType(
    id="unrolled-size/masked-producer",
    kind=Kind.SCOPE,
    reason=(
        "In a step that is longer than its loop, IREE masks each element of a fused producer on its own. "
        "The compile time grows very quickly with their number."
    ),
    source=f"Compile times of {IREE}",
    evidence=Evidence.FITTED,
    follows=("positive-size",),
)


def mask_rules(layout: Layout) -> Iterator[Rule]:
    op = layout.op
    for operand in packed_operands(op):
        at = operand.loops[-1]
        yield whole_bytes(op, operand, layout.count("lanes", at), layout.count("thread_tile", at))
    yield from packed_step_rules(op)
    if op.contractions:
        yield _projection(op)
    if op.producers and op.companions:
        yield from (_producer_row(layout, at) for at in reduction_loops(op))
    if op.producers:
        yield from _producer_rules(op, layout.shares)


def _projection(op: Kernel) -> Rule:
    wide = z3.Sum([z3.IntVal(0), *(choose(tile(op, at) > 1, 1, 0) for at in parallel_loops(op))])
    return PROJECTION(
        z3.Or(wide <= 1, z3.And([whole_tiles(op, at, tile(op, at)) for at in reduction_loops(op)])),
        "the last step of the sum is partial, and IREE cannot mask it while several parallel loops "
        "have a tile above 1: use a step that divides its loop, or tile one parallel loop",
    )


def _producer_row(layout: Layout, at: int) -> Rule:
    op, span = layout.op, layout.span(at)
    rows_differ = tile(op, at) - span >= size(op, at)
    return PRODUCER_ROW(
        z3.Not(z3.And(rows_differ, layout.count("subgroups", at) > 1)),
        "a step so far past the row gives wrong numbers with a fused producer and several subgroups: "
        f"make {loop_knob(op, at)} at most {{row:,}}",
        shows={"row": ceil_div(size(op, at), span) * span},
    )


def _producer_rules(op: Kernel, shares: Sequence[z3.ArithRef]) -> Iterator[Rule]:
    loops = reduction_loops(op)
    if len(loops) > 1:
        masked = z3.Sum([choose(whole_tiles(op, at, tile(op, at)), 0, 1) for at in loops])
        yield PRODUCER_TWO_LOOPS(
            z3.Or(masked <= 1, z3.Not(z3.Or([last_step_is_partial(op, at) for at in loops]))),
            "two loops of the sum end in a partial step, and IREE cannot mask a fused producer along "
            "both: use steps that divide their loops",
        )
    exceeds = z3.Or([step_exceeds_loop(op, at) for at in loops])
    if any(not each.loops for producer in op.producers for each in producer.inputs):
        yield SCALAR_INPUT(
            z3.Not(exceeds),
            "a fused producer reads a single number, and IREE cannot do that in a step longer than its loop: "
            "use a shorter step",
        )
    # Without a layout, each thread computes the producer for the whole workgroup's tile.
    unshared = [tile(op, at) if loop.parallel else shares[at] for at, loop in enumerate(op.loops)]
    for producer in op.producers if op.contractions else ():
        yield at_most(
            MASKED_PRODUCER_SIZE,
            choose(exceeds, product(unshared[at] for at in producer.result.loops), 0),
            "each thread masks {quantity:,} elements of a fused producer in a step longer than its loop; "
            "tilesat models up to {bound:,}: use a step that divides the loop",
        )
