"""The rows that a thread reduces. It takes them whole where their result is spread again, as in a softmax."""

from collections.abc import Iterator

import z3

from .....solver.problem import Kind, Rule
from .....targets.target import Target
from ....launch import SUBGROUP_SIZE
from ....parts import parallel_loops, product, reduction_loops, size
from ....rule_types import Evidence, RuleType
from ...budgets import at_most, budgets
from ...release import IREE
from .tiles import ThreadTiles

MOST_VECTOR_ELEMENTS = 2**16 - 1
# Under ROCm, what an element of a chain of float additions costs the compiler, against one of a maximum.
ADDITION_COST = 4

SEVERAL_THREADS = RuleType(
    id="whole-rows/one-thread",
    kind=Kind.SCOPE,
    reason=(
        "With a single thread tile in a workgroup, IREE makes no loop over threads, and passes each "
        "reduction's result on through shared memory. That is not modelled."
    ),
    source=f"{IREE} on CUDA and HIP",
    evidence=Evidence.CHOSEN,
    follows=("positive-size",),
)
VECTOR_LENGTH = RuleType(
    id="whole-rows/vector-length",
    kind=Kind.COMPILER,
    reason=(
        "Only the main reduction of a dispatch is taken in steps. A thread reads its rows for any other "
        "reduction as one vector, and LLVM crashes on a vector of 65,536 elements or more."
    ),
    source=f"{IREE} on CUDA and HIP",
    evidence=Evidence.OBSERVED,
    follows=("positive-size",),
)
ROW_SIZE = RuleType(
    id="unrolled-size/thread-rows",
    kind=Kind.SCOPE,
    reason=(
        "Only the main reduction of a dispatch is taken in steps. IREE unrolls any other reduction over a "
        "thread's whole rows, and the compile time grows quickly with their length."
    ),
    source=f"Compile times of {IREE}",
    evidence=Evidence.FITTED,
    follows=("positive-size",),
)
FILL_RACE = RuleType(
    id="missing-barrier/several-results",
    kind=Kind.COMPILER,
    reason=(
        "A reduction with several results, such as an argmax, keeps them in the output. In a partial tile "
        "its fills get a loop of their own, which shares the output out in vectors, and no barrier follows. "
        "One subgroup can then reset what another has found."
    ),
    source=f"{IREE} on CUDA: the PTX. A single subgroup keeps the order, and is right on an H200",
    evidence=Evidence.OBSERVED,
    follows=("positive-size",),
)
SEVERAL_ROWS = RuleType(
    id="unrolled-size/several-rows",
    kind=Kind.SCOPE,
    reason=(
        "LLVM's back end for AMD's chips is slow on several long chains of reductions side by side. So is "
        "NVIDIA's driver, where a softmax or a norm takes long steps along several rows."
    ),
    source=f"Compile times of {IREE}, and load times on an H200",
    evidence=Evidence.FITTED,
    follows=("positive-size",),
)


def row_rules(tiling: ThreadTiles, target: Target) -> Iterator[Rule]:
    op, summed = tiling.op, reduction_loops(tiling.op)
    rows = product(tiling.shares[at] for at in parallel_loops(op))
    row, step = product(size(op, at) for at in summed), product(tiling.shares[at] for at in summed)
    if summed and not op.contractions and (op.companions or target.api == "hip"):
        yield at_most(
            SEVERAL_ROWS,
            rows * (row if op.reductions and target.api == "hip" else step),
            "each thread reduces {quantity:,} elements of several rows at once; tilesat models up to "
            "{bound:,}: give each thread fewer rows",
            when=rows > 1,
        )
    if summed and len(op.results) > 1:
        yield FILL_RACE(
            z3.Or(tiling.whole_result_tiles, tiling.threads <= SUBGROUP_SIZE.variable),
            "with several results and a partial tile, the subgroups race to fill and to update the output: "
            "use tiles that divide their loops, or a single subgroup",
        )
    if not op.companions:
        return
    yield SEVERAL_THREADS(
        tiling.count > 1,
        "a reduction whose result is spread over its row again is modelled with at least two thread tiles "
        "in a workgroup",
    )
    if op.reductions:
        advice = "use VectorDistribute, whose lanes share a row"
        if not any(op.loops[at].dynamic for at in summed):
            yield VECTOR_LENGTH(
                row <= MOST_VECTOR_ELEMENTS,
                f"each thread reads a row of {{row:,}} elements as one vector, which crashes IREE: {advice}",
                shows={"row": row},
            )
        adds = target.api == "hip" and any("arith.addf" in each.body for each in op.reductions)
        cost = ADDITION_COST if adds else 1
        most = budgets()[ROW_SIZE.id].bound // cost
        yield at_most(
            ROW_SIZE,
            rows * row * cost,
            f"each thread reduces {{elements:,}} elements at once; tilesat models up to {most:,}: {advice}",
            shows={"elements": rows * row},
        )
