"""Where TileAndFuse's prefetching, which IREE does on ROCm only, crashes the compiler."""

from collections.abc import Iterator

import z3

from .....solver.problem import Kind, Rule
from ....kernels.kernel import Operand
from ....parts import ceil_div, product
from ....rule_types import Evidence, RuleType
from ...release import IREE
from ..copy_layout import widest_vector
from ..knobs import PREFETCH_STAGES, PROMOTE, THREADS
from .tiling import Tiling, has_partial_tile

IDLE_THREADS = RuleType(
    id="prefetch-idle-threads",
    kind=Kind.COMPILER,
    reason=(
        "A copy that only some threads make goes through a private buffer of dynamic size. A third stage "
        "carries that buffer round the loop, and IREE crashes when it makes the size static."
    ),
    source=f"{IREE} on HIP: FissionTransferOpsInControlFlow.cpp, PadDynamicAlloc.cpp",
    evidence=Evidence.SOURCE,
    follows=("positive-size", "workgroup-subgroups"),
)
PADDED_PRODUCER = RuleType(
    id="prefetch-padded-producer",
    kind=Kind.COMPILER,
    reason=(
        "IREE can crash where a third prefetch stage carries the copy of an operand that a fused op "
        "computes, such as dequantized weights, and that is padded with whole rows."
    ),
    source=f"{IREE} on HIP",
    evidence=Evidence.OBSERVED,
    follows=("positive-size",),
)


def padded_producer_rules(tiling: Tiling) -> Iterator[Rule]:
    for producer in tiling.op.producers:
        padded = has_partial_tile([tiling.axes[at] for at in producer.result.loops[:-1]])
        yield PADDED_PRODUCER(
            z3.Not(z3.And(PREFETCH_STAGES.variable >= 3, tiling.steps > 3, padded)),
            "a fused op computes an operand that is padded with rows, "
            "so {prefetch_stages} prefetch stages can crash IREE: use 2",
        )


def idle_thread_rules(tiling: Tiling, through_threads: z3.BoolRef) -> list[Rule]:
    """The rules for operands that are copied `through_threads`, rather than loaded directly."""
    op, threads = tiling.op, THREADS.variable
    sides = {"lhs": op.lhs, "rhs": op.rhs}
    vectors = {side: _vectors(tiling, operand) for side, operand in sides.items()}
    # Where the threads divide the elements, IREE narrows the vectors until each thread has one.
    uneven = {
        side: z3.And(PROMOTE[side].variable, product(tiling.tile_of(operand)) % threads != 0)
        for side, operand in sides.items()
    }
    # A copy that stays a loop turns prefetching off. Of three steps or fewer, no loop is left.
    loops = [z3.And(uneven[side], vectors[side] > threads, vectors[side] % threads != 0) for side in sides]
    prefetched = z3.And(through_threads, tiling.steps > 3, z3.Not(z3.Or(loops)))
    return [
        IDLE_THREADS(
            z3.Or(
                PREFETCH_STAGES.variable < 3,
                z3.Not(z3.And(prefetched, uneven[side], vectors[side] < threads)),
            ),
            f"the {side} tile is copied in {{vectors:,}} vectors by {{workgroup_x:,}} threads; "
            "with idle threads, {prefetch_stages} prefetch stages crash IREE: use 2",
            shows={"vectors": vectors[side]},
        )
        for side in sides
    ]


def _vectors(tiling: Tiling, operand: Operand) -> z3.ArithRef:
    """The vectors of full width that make up the operand's tile."""
    *rows, columns = tiling.tile_of(operand)
    return product(rows) * ceil_div(columns, widest_vector(operand.element))
