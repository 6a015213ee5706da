"""The sums that IREE cannot share among lanes."""

from collections.abc import Iterator, Sequence

import z3

from .....solver.problem import Kind, Rule
from .....targets.target import Target
from ....kernels.elements import bits
from ....parts import reduction_loops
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
        "whose second factor does not vary along that vector, as a constant or a scale for each row does "
        'not, and stops with "failed to distribute".'
    ),
    source=(
        f"{IREE} on CUDA and HIP: GPUPackPartialReductions.cpp, DistributeContract in "
        "GPUNestedLayoutDistributionPatterns.cpp"
    ),
    evidence=Evidence.SOURCE,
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
    for at in op.invariant_factor_loops:
        vector = layout.knob("thread_tile", at)
        yield INVARIANT_FACTOR(
            vector.variable <= 1,
            f"one factor of the summed product is the same all along {op.names[at].upper()}, and IREE cannot "
            f"distribute a vector of such products: make {vector} 1, or use TileAndFuse",
        )
    vectors = [layout.count("thread_tile", at) for at in range(len(op.loops))]
    yield from summed_order_rules(op, vectors, z3.BoolVal(True), "thread_tile")
    # A lane that takes one element of each summed loop at a time only multiplies.
    contracts = z3.Or([vectors[at] > 1 for at in reduction_loops(op)])
    # A lane's vector is a dimension of its own, which comes last in both orders.
    batches = [share / vector for share, vector in zip(layout.shares, vectors, strict=True)]
    yield from result_order_rules(op, batches, contracts, "use a smaller tile_{} or tile_{}")
