"""Which tiles the threads can pass to one another through shared memory, and when."""

from collections.abc import Iterator
from itertools import takewhile

import z3

from .....solver.problem import Kind, Knob, Rule
from .....solver.smt.integers import choose
from .....targets.target import Target
from ....buffers import Buffer
from ....dynamic import static_tiles
from ....kernels.elements import bits
from ....kernels.kernel import Kernel, Operand
from ....launch import SUBGROUP_SIZE
from ....parts import parallel_loops, product, size, tile
from ....rule_types import Evidence, RuleType
from ...release import IREE
from ..copy_layout import VECTOR_BITS, widest_vector
from ..knobs import BANK_PADDING, PROMOTE
from .tiles import ThreadTiles

_FUSION = f"{IREE} on CUDA and HIP: GPUFuseAndHoistParallelLoops.cpp"

ONE_TILE_EACH = RuleType(
    id="promotion-range/one-tile-each",
    kind=Kind.SCOPE,
    reason=(
        "IREE fuses the copies to shared memory with the threads' loop only where every tile is whole and "
        "each thread has one thread tile. Elsewhere it keeps the sums in shared memory too, which is not "
        "modelled."
    ),
    source=_FUSION,
    evidence=Evidence.CHOSEN,
    follows=("positive-size", "regular-tile"),
)
TRANSPOSED_RESULT = RuleType(
    id="promotion-range/transposed-result",
    kind=Kind.SCOPE,
    reason=(
        "A result that is written transposed goes through one buffer in shared memory where each thread "
        "copies one vector of it. In other cases IREE allocates further buffers, which are not modelled."
    ),
    source=_FUSION,
    evidence=Evidence.CHOSEN,
)
NO_EFFECT = RuleType(
    id="promotion-range/no-effect",
    kind=Kind.SCOPE,
    reason=(
        "A setting that cannot change how the threads share data would only repeat another config. Shared "
        "memory gains nothing where each thread reads back just what it copied, and bank padding nothing "
        "without a buffer."
    ),
    source=_FUSION,
    evidence=Evidence.CHOSEN,
    follows=("positive-size", "regular-tile"),
)
STORED_PRODUCER = RuleType(
    id="promotion-range/stored-producer",
    kind=Kind.SCOPE,
    reason=(
        "IREE writes a fused producer straight to the output only where each thread's part of it has one "
        "static shape. Elsewhere it keeps the producer's whole rows in shared memory, or fails to bufferize."
    ),
    source=f"{IREE} on CUDA and HIP",
    evidence=Evidence.CHOSEN,
    follows=("positive-size", "regular-tile"),
)
WIDENED_HALVES = RuleType(
    id="promotion-range/widened-halves",
    kind=Kind.COMPILER,
    reason=(
        "LLVM's back end for AMD's chips mostly crashes where a thread reads a row of 5 to 7 f16 elements "
        "from shared memory and widens it."
    ),
    source=f"{IREE} on HIP",
    evidence=Evidence.OBSERVED,
)


def promotable(op: Kernel) -> dict[int, tuple[Knob, Operand]]:
    """The knob and the tensor of each operand that can be promoted, by its number in promote_operands.

    Those are a matmul's inputs, and whatever an elementwise op reads or writes transposed.
    """
    if op.family == "matmul":
        sides = enumerate(("lhs", "rhs"))
        return {at: (PROMOTE[side].with_default(False), op.operands[at]) for at, side in sides}
    if op.family not in ("elementwise", "copy") or op.epilogue or len(op.results) > 1:
        return {}
    inputs = [Knob(f"promote_input{at}", boolean=True, default=False) for at in range(len(op.operands))]
    innermost = len(op.loops) - 1
    return {
        at: (knob, each)
        for at, (knob, each) in enumerate(
            zip([*inputs, PROMOTE["result"]], [*op.operands, op.out], strict=True)
        )
        if innermost in each.loops[:-1] and each.loops[-1] != innermost
    }


def promoted_buffers(tiling: ThreadTiles) -> list[Buffer]:
    return [
        Buffer(
            knob.name.removeprefix("promote_"),
            operand,
            tuple(tiling.tiles[at] for at in operand.loops),
            choose(knob.variable, 1, 0),
        )
        for knob, operand in promotable(tiling.op).values()
    ]


def passed_buffers(tiling: ThreadTiles) -> list[Buffer]:
    """The buffers through which one op of a matmul's dispatch passes its tile to the next.

    All threads need the same elements of a producer without a parallel loop, such as a matvec's vector, so
    IREE computes those once. Beside any such copy, the sums wait in shared memory for the epilogue, unless
    IREE can fuse the threads' loops.
    """
    op, vectors, other_copies = tiling.op, [], []
    if op.family != "matmul" or not (op.producers or op.is_dynamic):
        return []
    for knob, operand in promotable(op).values():
        computed = any(producer.result == operand for producer in op.producers)
        if computed and set(operand.loops).isdisjoint(parallel_loops(op)):
            shape = tuple(tiling.tiles[at] for at in operand.loops)
            vectors.append(Buffer("shared vector", operand, shape, z3.If(knob.variable, 0, 1)))
        else:
            other_copies.append(knob.variable)
    if not op.epilogue or not op.out.loops:
        return vectors
    idle = z3.Or(tiling.count != tiling.threads, z3.Not(tiling.whole_result_tiles))
    promoted = z3.Or(other_copies)
    unfused = z3.Or(idle, promoted) if vectors else z3.And(idle, promoted)
    return [
        *vectors,
        Buffer("sums", op.out, tuple(tiling.tiles[at] for at in op.out.loops), z3.If(unfused, 1, 0)),
    ]


def stored_producer_rules(tiling: ThreadTiles) -> Iterator[Rule]:
    op = tiling.op
    if not any(any(each.stored) for each in takewhile(lambda each: not each.is_main, op.members)):
        return
    static = [
        z3.Or(share == 1, z3.And(static_tiles(op, at, whole), whole % share == 0))
        for at, (whole, share) in enumerate(zip(tiling.tiles, tiling.shares, strict=True))
    ]
    yield STORED_PRODUCER(
        z3.And(static),
        "the dispatch also stores an op that comes before its main one, which is not modelled where a thread "
        "has a partial tile: use tiles that divide their loops, or thread tiles of 1",
    )


def promotion_rules(tiling: ThreadTiles, target: Target, *, implicit: bool) -> Iterator[Rule]:
    op, choices = tiling.op, promotable(tiling.op).values()
    if not choices:
        return
    promoted = z3.Or([knob.variable for knob, _ in choices])
    # The gather of an implicit GEMM keeps a dynamic size even where its tile is 1.
    static = z3.And(tiling.unmasked, not (implicit and op.is_dynamic))
    irees_own = (
        _is_irees_fallback(tiling)
        if (op.is_dynamic or op.producers) and op.contractions and not implicit
        else False
    )
    yield ONE_TILE_EACH(
        z3.Implies(promoted, z3.Or(z3.And(static, tiling.count == tiling.threads), irees_own)),
        "promotion is modelled where every tile divides its loop, and each thread has one thread tile; "
        "here {threads:,} threads have {count:,}",
        shows={"count": tiling.count, "threads": tiling.threads},
    )
    for knob, operand in choices:
        if knob is PROMOTE["result"]:
            yield _transposed_result(tiling)
        elif target.api == "hip" and operand.element == "f16" and operand.loops and _widens(op):
            row = tiling.shares[operand.loops[-1]]
            yield WIDENED_HALVES(
                z3.Implies(knob.variable, z3.Or(row <= 4, row >= 8)),
                f"with {knob}, each thread reads rows of {{row}} f16 elements from shared memory, and the "
                "compiler mostly crashes where it widens 5 to 7: use up to 4, or 8 and more",
                shows={"row": row},
            )
        yield NO_EFFECT(
            z3.Or(z3.Not(z3.And(knob.variable, _reads_own_copy(tiling, operand))), irees_own),
            f"{knob} is modelled only where threads pass elements to one another; "
            "here each reads what it copied",
        )
    yield NO_EFFECT(
        z3.Or(BANK_PADDING.variable, promoted),
        "bank_padding has no effect while nothing is promoted: leave it true",
    )


def _is_irees_fallback(tiling: ThreadTiles) -> z3.BoolRef:
    """Whether the config is IREE's fallback for a dynamic or dequantized matmul.

    That is one subgroup with one sum for each thread.
    IREE may drop or shrink a buffer there, so the shared memory that tilesat counts is an upper bound.
    """
    op = tiling.op
    return z3.And(
        PROMOTE["lhs"].variable,
        PROMOTE["rhs"].variable,
        tiling.count > 1,
        tiling.count <= tiling.threads,
        tiling.threads == SUBGROUP_SIZE.variable,
        *(tiling.shares[at] == 1 for at in parallel_loops(op)),
        *(
            static_tiles(op, at, tile(op, at))
            for at, loop in enumerate(op.loops)
            if loop.dynamic or not loop.parallel
        ),
    )


def _widens(op: Kernel) -> bool:
    """Whether the op may widen the f16 elements that it reads."""
    return not op.contractions or bits(op.out.element) > 16


def _reads_own_copy(tiling: ThreadTiles, operand: Operand) -> z3.BoolRef:
    op = tiling.op
    if not op.contractions:
        return z3.Or(tiling.shares[-1] == 1, tile(op, operand.loops[-1]) == 1)
    own = product(tiling.shares[at] for at in operand.loops)
    whole = product(tiling.tiles[at] for at in operand.loops)
    return z3.And(own <= widest_vector(operand.element), own * tiling.count == whole)


def _transposed_result(tiling: ThreadTiles) -> Rule:
    op, knob = tiling.op, PROMOTE["result"]
    several_workgroups = z3.Or([tile(op, at) < size(op, at) for at in op.out.loops])
    one_vector = product(tiling.shares[at] for at in op.out.loops) * bits(op.out.element) <= VECTOR_BITS
    return TRANSPOSED_RESULT(
        z3.Implies(knob.variable, z3.And(several_workgroups, one_vector, not op.is_dynamic)),
        f"{knob} is modelled for static sizes and several workgroups, "
        f"where each thread has up to {VECTOR_BITS} bits of the result",
    )
