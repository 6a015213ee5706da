"""What BaseVectorize makes of the ops of a dispatch beyond its main op and one op after that.

GPUTile.cpp gives the thread tile to the last op, and fuses into it all that it reads. It then tiles every op
with the reduction level, by the position of that op's own loops. So an earlier op is done with a thread's
whole share before the next one starts, and hands it over in private memory. An earlier op whose result is
stored also stays where it was, and every thread computes the whole workgroup's tile of it.
"""

from collections.abc import Iterator

import z3

from ....solver.problem import Kind, Rule
from ...kernels.elements import bits
from ...kernels.kernel import Index, Kernel, Member, Operand
from ...parts import as_term, ceil_div, least, parallel_loops, product, size, tile
from ...rule_types import Evidence, RuleType
from ..budgets import at_most
from ..release import IREE
from .common import divisions
from .common.members import (
    is_initializer,
    members_of,
    plain_indices,
    reach,
    read_members,
    reduces,
    runs_along_reduction,
    workgroup_extent,
)
from .common.vectors import Steps, has_rows, memory_vector
from .common.workgroups import workgroup_size

STATIC_SHAPES = RuleType(
    id="promotion-range/fused-shapes",
    kind=Kind.SCOPE,
    reason=(
        "A dispatch with several reductions, a producer or a second result is modelled where each of its ops "
        "is vectorized, which takes tiles of one static shape."
    ),
    source="tilesat",
    evidence=Evidence.CHOSEN,
    follows=("positive-size", "tile-divides"),
)
PERMUTED_LAST_OP = RuleType(
    id="promotion-range/permuted-last-op",
    kind=Kind.SCOPE,
    reason=(
        "BaseVectorize gives the thread tile to the last op of a dispatch, by position. Where that op has "
        "another order of loops, the threads do not share the main op's tile, and each repeats much of it."
    ),
    source="tilesat; IREE's GPUTile.cpp",
    evidence=Evidence.CHOSEN,
    follows=("private-memory",),
)
UNROLLED_OPS = RuleType(
    id="unrolled-step/fused-ops",
    kind=Kind.SCOPE,
    reason=(
        "BaseVectorize unrolls a fused op along every loop that the reduction level does not reach, and one "
        "whose result is stored too over the whole workgroup's tile."
    ),
    source=f"{IREE}'s compile times on one core",
    evidence=Evidence.FITTED,
    follows=("positive-size", "unrolled-accumulators"),
)
HANDED_VECTORS = RuleType(
    id="unrolled-step/handed-vectors",
    kind=Kind.SCOPE,
    reason=(
        "A fused op hands its result to the next in memory, with a write for each vector, and one that is "
        "stored too writes the whole workgroup's tile. Bufferization takes a time that grows almost with the "
        "cube of their number."
    ),
    source=f"{IREE}'s compile times on one core",
    evidence=Evidence.FITTED,
    follows=("positive-size", "unrolled-accumulators", "unrolled-step/fused-ops"),
)


def further_members(op: Kernel) -> list[Member]:
    """The ops that run along the reduction besides the main op. The other rules count the rest."""
    return [each for each in members_of(op) if not each.is_main and runs_along_reduction(op, each)]


def handing_members(op: Kernel) -> list[Member]:
    """The ops that hand a result to a later one along the reduction, and so through memory."""
    return [
        each
        for each in read_members(op)
        if not reduces(each) and runs_along_reduction(op, each) and not is_initializer(op, each)
    ]


def repeated_members(op: Kernel) -> list[Member]:
    """The ops that every thread also computes for the whole workgroup: stored ones, and their sources."""
    members = members_of(op)
    repeated = {at for at, each in enumerate(members[:-1]) if any(each.stored)}
    for at in reversed(range(len(members))):
        if at in repeated:
            repeated.update(members[at].sources)
    return [members[at] for at in sorted(repeated)]


def rules(op: Kernel, steps: Steps) -> Iterator[Rule]:
    own_order = plain_indices(parallel_loops(op))
    if members_of(op)[-1].loops[: len(own_order)] != own_order:
        yield PERMUTED_LAST_OP(
            z3.BoolVal(False),
            "the last op of the dispatch does not start with the main op's parallel loops, which is not "
            "modelled: `tilesat enumerate --top 1` gives a config of another pipeline",
        )
    further = further_members(op)
    if not further and not repeated_members(op):
        return
    static = [tile(op, at) == 1 for at in parallel_loops(op) if op.loops[at].dynamic]
    for member in further:
        extents = [_whole(op, index, steps) for index in member.loops]
        static += [whole % step == 0 for whole, step in zip(extents, _step(op, member, steps), strict=True)]
        static += [not op.loops[at].dynamic or op.loops[at].parallel for i in member.loops for at, _ in i]
    yield STATIC_SHAPES(
        z3.And(static),
        "a fused op would be left with a partial or a dynamic tile, which is not modelled: "
        "use steps of 1 along the reduction, and tiles of 1 on dynamic loops",
    )
    yield at_most(
        UNROLLED_OPS,
        unrolled_elements(op, steps),
        f"the fused ops unroll into {{quantity:,}} elements in each thread; past {{bound:,}}, {IREE}'s "
        "compile time climbs towards minutes: use smaller tiles",
    )
    tiles = {at: tile(op, at) for at in steps}
    writes = [_written_vectors(op, each, steps) for each in handing_members(op)]
    writes += [_written_vectors(op, each, tiles) for each in repeated_members(op)]
    if writes:
        yield at_most(
            HANDED_VECTORS,
            z3.Sum(writes),
            f"the fused ops write {{quantity:,}} vectors in each thread; past {{bound:,}}, "
            f"{IREE}'s compile time climbs towards minutes: use smaller thread tiles, or BaseDistribute",
        )


def _written_vectors(op: Kernel, member: Member, steps: Steps) -> z3.ArithRef:
    """The writes in one vectorized step of an op, in vectors along the rows of its result."""
    extents = _step(op, member, steps)
    rows = [
        each
        for index, each in zip(member.loops, extents, strict=True)
        if (index,) == member.results[0].indices[-1:]
    ]
    return product(extents) / product(memory_vector(row, bits(member.results[0].element)) for row in rows)


def division_rules(op: Kernel, steps: Steps) -> Iterator[Rule]:
    for member in members_of(op):
        yield from divisions.member_rules(member, _step(op, member, steps))


def unrolled_elements(op: Kernel, steps: Steps) -> z3.ArithRef:
    """The iterations of the further and the repeated ops that are unrolled into a thread's code."""
    tiles = {at: tile(op, at) for at in steps}
    elements = [product(_step(op, each, steps)) for each in further_members(op)]
    elements += [product(_step(op, each, tiles)) for each in repeated_members(op)]
    return z3.Sum(elements) if elements else as_term(0)


def private_bytes(op: Kernel) -> z3.ArithRef | None:
    """The buffers in which a thread hands results along the reduction from one op to the next, if any.

    Each has the size of the workgroup's tile. One that is stored as well may take a second buffer.
    """
    buffers = [
        product(workgroup_extent(op, index) for index in result.indices)
        * (max(8, bits(result.element)) // 8 * (2 if stored else 1))
        for member in handing_members(op)
        for result, stored in zip(member.results, member.stored, strict=True)
    ]
    return z3.Sum(buffers) if buffers else None


def row_steps(op: Kernel, steps: Steps) -> dict[Operand, z3.ArithRef]:
    """For each input of the further ops, how many elements of a row a thread reads at once."""
    return {
        tensor: step
        for member in further_members(op)
        for index, step in zip(member.loops, _step(op, member, steps), strict=True)
        for tensor in member.inputs
        if has_rows(tensor) and tensor.indices[-1] == index
    }


def repeated_work(op: Kernel) -> z3.ArithRef:
    """How many shares of the workgroup's tile a thread computes: its own, and all if an op is repeated."""
    repeats = any(runs_along_reduction(op, each) for each in repeated_members(op))
    return 1 + product(workgroup_size()) if repeats else as_term(1)


def last_op_trips(op: Kernel) -> list[z3.ArithRef]:
    """The trips of a thread where its tile falls on other loops of the last op. Each repeats the sums."""
    own_order = plain_indices(parallel_loops(op))
    return [
        ceil_div(workgroup_extent(op, index), tile(op, at))
        for at, (index, own) in enumerate(zip(members_of(op)[-1].loops, own_order, strict=False))
        if index != own
    ]


def reduction_passes(op: Kernel) -> int:
    """How often a thread may walk the reduction. An op is fused anew into each op that reads it."""
    members = members_of(op)
    passes: list[int] = []
    for member in members:
        passes.append(runs_along_reduction(op, member) + sum(passes[at] for at in member.sources))
    return max(1, sum(count for count, each in zip(passes, members, strict=True) if any(each.stored)))


def _whole(op: Kernel, index: Index, shares: Steps) -> z3.ArithRef:
    """The extent of one of an op's loops, before the reduction level is applied."""
    return reach(index, [shares[at] if op.loops[at].parallel else size(op, at) for at, _ in index])


def _step(op: Kernel, member: Member, shares: Steps) -> list[z3.ArithRef]:
    """The extent of each of an op's loops in one vectorized step, given its `shares` of the parallel ones."""
    extents = [_whole(op, index, shares) for index in member.loops]
    return [
        least(tile(op, at), extent) if at < len(op.loops) and not op.loops[at].parallel else as_term(extent)
        for at, extent in enumerate(extents)
    ]
