"""A workgroup's tile, cut into thread tiles, and the bounds on what IREE unrolls for each thread."""

from collections.abc import Iterator
from functools import cached_property

import attrs
import z3

from .....solver.problem import Fact, Kind, Knob, Rule
from .....solver.smt.integers import choose
from .....targets.target import Target
from ....dynamic import static_tiles
from ....kernels.elements import bits
from ....kernels.kernel import Kernel
from ....launch import SUBGROUP_SIZE, in_scope, positive
from ....parts import ceil_div, loop_knob, parallel_loops, power_of_two, product, reduction_loops, size, tile
from ....rule_types import Evidence, RuleType
from ...budgets import at_most
from ...release import IREE
from ...tiles import tile_range

LARGEST_STEP, MOST_THREAD_TILES = 128, 4096
# IREE deals the thread tiles out to however many threads there are, so their number is no knob. tilesat
# writes one thread for each tile, in whole subgroups. This fact holds the number in a config that was read.
WRITTEN_THREADS = Fact("written_threads")
_COMPILE_TIMES = f"Compile times of {IREE}"

REGULAR_THREAD_TILE = RuleType(
    id="regular-tile/thread-tile",
    kind=Kind.SCOPE,
    reason=(
        "IREE chooses a thread tile that divides the workgroup's tile, or a power of two where that tile "
        "is the whole loop. Other thread tiles would bury the useful configs."
    ),
    source="tilesat",
    evidence=Evidence.CHOSEN,
    follows=("positive-size", "knob-range"),
)
DYNAMIC_MASK = RuleType(
    id="regular-tile/dynamic-mask",
    kind=Kind.COMPILER,
    reason=(
        "A reduction gave wrong numbers where a thread's tile was masked along both a static loop and a "
        "dynamic one."
    ),
    source=f"{IREE} on an H100",
    evidence=Evidence.OBSERVED,
    follows=("positive-size",),
)
THREAD_TILES = RuleType(
    id="unrolled-size/thread-tiles",
    kind=Kind.SCOPE,
    reason=(
        "Where a workgroup has more thread tiles than threads, each thread loops over several. Far more "
        "tiles than any workgroup has threads are not modelled."
    ),
    source="tilesat",
    evidence=Evidence.CHOSEN,
    follows=("positive-size",),
)
RESULTS = RuleType(
    id="unrolled-size/thread-results",
    kind=Kind.SCOPE,
    reason=(
        "A thread keeps its whole tile of the result in registers. With a large one, registers spill and "
        "the kernel is slow."
    ),
    source=_COMPILE_TIMES,
    evidence=Evidence.FITTED,
    follows=("positive-size",),
)
ITERATIONS = RuleType(
    id="unrolled-size/thread-iterations",
    kind=Kind.SCOPE,
    reason=(
        "IREE unrolls all the iterations that a thread runs in one step. The compile time grows quickly "
        "with their number."
    ),
    source=_COMPILE_TIMES,
    evidence=Evidence.FITTED,
    follows=("positive-size",),
)
MASKED_ITERATIONS = RuleType(
    id="unrolled-size/thread-masks",
    kind=Kind.SCOPE,
    reason=(
        "In a partial tile, each unrolled iteration has a mask of its own. The compile time grows quickly "
        "with their number."
    ),
    source=_COMPILE_TIMES,
    evidence=Evidence.FITTED,
    follows=("positive-size",),
)
GATHERS = RuleType(
    id="unrolled-size/thread-gathers",
    kind=Kind.SCOPE,
    reason=(
        "In an implicit GEMM, each element that a thread reads has an address of its own to compute. The "
        "compile time grows quickly with their number."
    ),
    source=_COMPILE_TIMES,
    evidence=Evidence.FITTED,
    follows=("positive-size",),
)
NARROW_PRODUCTS = RuleType(
    id="unrolled-size/thread-narrow-products",
    kind=Kind.SCOPE,
    reason=(
        "LLVM's back end for AMD's chips is slow on long runs of products of elements that are narrower "
        "than 32 bits."
    ),
    source=f"Compile times of {IREE} on HIP",
    evidence=Evidence.FITTED,
    follows=("positive-size",),
)


def thread_tile(op: Kernel, at: int) -> Knob:
    return loop_knob(op, at, "thread_tile").with_default(1)


@attrs.frozen(slots=False)
class ThreadTiles:
    """The terms that describe how threads share a workgroup's tile."""

    op: Kernel

    @cached_property
    def tiles(self) -> list[z3.ArithRef]:
        return [tile(self.op, at) for at in range(len(self.op.loops))]

    @cached_property
    def shares(self) -> list[z3.ArithRef]:
        """The elements of each loop that one thread covers in a step."""
        return [
            thread_tile(self.op, at).variable if loop.parallel else self.tiles[at]
            for at, loop in enumerate(self.op.loops)
        ]

    @cached_property
    def count(self) -> z3.ArithRef:
        """The number of thread tiles in a workgroup."""
        return product(ceil_div(self.tiles[at], self.shares[at]) for at in parallel_loops(self.op))

    @cached_property
    def threads(self) -> z3.ArithRef:
        lanes, written = SUBGROUP_SIZE.variable, WRITTEN_THREADS.variable
        return choose(written > 0, written, ceil_div(self.count, lanes) * lanes)

    @cached_property
    def whole_result_tiles(self) -> z3.BoolRef:
        """Whether every workgroup has a whole tile of the result."""
        return z3.And([static_tiles(self.op, at, self.tiles[at]) for at in parallel_loops(self.op)])

    @cached_property
    def unmasked(self) -> z3.BoolRef:
        """Whether all tiles, of workgroups and of threads, are whole."""
        whole = [static_tiles(self.op, at, each) for at, each in enumerate(self.tiles)]
        return z3.And(whole + [self.tiles[at] % self.shares[at] == 0 for at in parallel_loops(self.op)])


def tile_rules(tiling: ThreadTiles) -> Iterator[Rule]:
    op = tiling.op
    for at, loop in enumerate(op.loops):
        if not loop.parallel:
            yield from tile_range(op, at, LARGEST_STEP)
            continue
        whole, share = loop_knob(op, at), thread_tile(op, at)
        yield from tile_range(op, at)
        yield positive(share)
        yield in_scope(share, 1, whole.variable)
        cut = z3.And(whole.variable == size(op, at), power_of_two(share.variable))
        yield REGULAR_THREAD_TILE(
            z3.Or(whole.variable % share.variable == 0, cut),
            f"{share} is {{{share}:,}}; tilesat models a divisor of {whole} = {{{whole}:,}} here",
        )
    yield THREAD_TILES(
        tiling.count <= MOST_THREAD_TILES,
        f"a workgroup has {{count:,}} thread tiles; tilesat models up to {MOST_THREAD_TILES:,}: "
        "use smaller tiles",
        shows={"count": tiling.count},
    )
    dynamic = [at for at in parallel_loops(op) if op.loops[at].dynamic]
    static = [at for at in parallel_loops(op) if at not in dynamic]
    if dynamic and static and reduction_loops(op):
        yield DYNAMIC_MASK(
            z3.Or(
                z3.And([tiling.shares[at] == 1 for at in dynamic]),
                z3.And([tile(op, at) % tiling.shares[at] == 0 for at in static]),
            ),
            "a thread tile that does not divide its tile can give wrong numbers while a dynamic loop has a "
            "thread tile above 1: use thread tiles that divide their tiles",
        )


def unrolling_rules(tiling: ThreadTiles, target: Target, *, implicit: bool) -> Iterator[Rule]:
    op, shares = tiling.op, tiling.shares

    def bounded(cause: RuleType, quantity: z3.ArithRef, what: str) -> Rule:
        return at_most(cause, quantity, what + "; tilesat models up to {bound:,}: use smaller tiles")

    if implicit:
        read = z3.Sum([z3.IntVal(0), *(product(shares[at] for at in each.loops) for each in op.operands)])
        yield bounded(GATHERS, read, "each thread gathers {quantity:,} elements in one step")
    results, iterations = product(shares[at] for at in parallel_loops(op)), product(shares)
    masked = choose(tiling.unmasked, 0, iterations)
    yield bounded(RESULTS, results, "each thread holds {quantity:,} elements of the result")
    yield bounded(ITERATIONS, iterations, "each thread runs {quantity:,} iterations in one step")
    yield bounded(MASKED_ITERATIONS, masked, "each thread masks {quantity:,} iterations in one step")
    if target.api == "hip" and op.contractions and any(bits(each.element) < 32 for each in op.operands):
        yield bounded(
            NARROW_PRODUCTS,
            iterations,
            "under ROCm, each thread has {quantity:,} narrow products in one step",
        )
