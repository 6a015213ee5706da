"""The sums that IREE cannot share among lanes."""

from collections.abc import Iterator, Sequence

import z3

from .....solver.problem import Kind, Rule
from .....targets.target import Target
from ....kernels.elements import bits
from ....parts import parallel_loops, product, reduction_loops, tile
from ....rule_types import Evidence, RuleType
from ...release import IREE
from ..products import result_order_rules, summed_order_rules
from .layout import Layout

SHUFFLE_BITS = 32
COMBINERS = ("arith.add", "arith.mul", "arith.max", "arith.min", "arith.and", "arith.or", "arith.xor")

WIDE_SUMS = RuleType(
    id="wide-sums",
    kind=Kind.COMPILER,
    reason=(
        "Lanes add their sums up with shuffles of 32 bits. IREE splits a wider value only for AMD's "
        'chips, and for others stops with "failed to distribute". An integer matmul with zero points has '
        "such sums."
    ),
    source=f"{IREE} on CUDA: checkBitwidthForShuffle in GPUNestedLayoutDistributionPatterns.cpp",
    evidence=Evidence.SOURCE,
)
INVARIANT_FACTOR = RuleType(
    id="invariant-factor",
    kind=Kind.COMPILER,
    reason=(
        "IREE turns a lane's sum over a vector of products into a contraction. It cannot distribute one "
        "with a factor that is not loaded as such a vector, as a constant, a scale for each row or a loop's "
        'index is not, and stops with "failed to distribute".'
    ),
    source=(
        f"{IREE} on CUDA and HIP: GPUPackPartialReductions.cpp, DistributeContract in "
        "GPUNestedLayoutDistributionPatterns.cpp"
    ),
    evidence=Evidence.SOURCE,
    follows=("positive-size",),
)
BROADCAST_OPERANDS = RuleType(
    id="broadcast-operands",
    kind=Kind.COMPILER,
    reason=(
        "A reduction that is no matmul takes its layout from an operand that spans the whole tile. Where "
        "each is broadcast along some loop, as in pairwise distances, IREE cannot distribute a lane's sum "
        "over a vector."
    ),
    source=f"{IREE} on CUDA and HIP",
    evidence=Evidence.OBSERVED,
    follows=("positive-size",),
)
SINGLE_THREAD = RuleType(
    id="single-thread-sum",
    kind=Kind.COMPILER,
    reason=(
        "Where an op has no parallel loop and one thread reads all of it, IREE fails to lay out the sum, and "
        'stops with "failed to distribute".'
    ),
    source=f"{IREE} on CUDA and HIP",
    evidence=Evidence.OBSERVED,
    follows=("positive-size",),
)


def ends_in_combiner(body: Sequence[str]) -> bool:
    """Whether IREE can split a reduction with these scalar ops into parts. A contraction lists none."""
    return not body or body[-1].startswith(COMBINERS)


def sum_rules(layout: Layout, target: Target) -> Iterator[Rule]:
    op = layout.op
    widest = max((op.out, *(each.result for each in op.reductions)), key=lambda each: bits(each.element))
    if bits(widest.element) > SHUFFLE_BITS and target.api != "hip":
        yield WIDE_SUMS(
            z3.BoolVal(False),
            f"{IREE} cannot add up sums of {widest.element} across lanes under CUDA: "
            "use TileAndFuse with thread tiles",
        )
    if not parallel_loops(op):
        yield SINGLE_THREAD(
            product(knob.variable for knob in (*layout.knobs("lanes"), *layout.knobs("subgroups"))) > 1,
            f"one thread reads the whole tensor, and {IREE} cannot distribute that: use several lanes, or "
            "Distribute",
        )
    for at in op.invariant_factor_loops:
        vector = layout.knob("thread_tile", at)
        yield INVARIANT_FACTOR(
            vector.variable <= 1,
            f"one factor of the summed product reads no tensor along {op.names[at].upper()}, and IREE cannot "
            f"distribute a vector of such products: make {vector} 1, or use TileAndFuse",
        )
    vectors = [layout.count("thread_tile", at) for at in range(len(op.loops))]
    yield from summed_order_rules(op, vectors, z3.BoolVal(True), "thread_tile")
    # A lane that takes one element of each summed loop at a time only multiplies.
    contracts = z3.Or([vectors[at] > 1 for at in reduction_loops(op)])
    lacking = [set(range(len(op.loops))) - set(each.loops) for each in op.operands]
    if not op.contractions and len(lacking) > 1 and all(lacking):
        spans = [z3.And([tile(op, at) == 1 for at in sorted(loops)]) for loops in lacking]
        yield BROADCAST_OPERANDS(
            z3.Or(z3.Not(contracts), *spans),
            f"no operand spans the whole tile, so {IREE} cannot distribute a sum over vectors: use thread "
            "tiles of 1 along the reduction, or TileAndFuse",
        )
    # A lane's vector is a dimension of its own, which comes last in both orders.
    batches = [share / vector for share, vector in zip(layout.shares, vectors, strict=True)]
    yield from result_order_rules(op, batches, contracts, "use a smaller tile_{} or tile_{}")
