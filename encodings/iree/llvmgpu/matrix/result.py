"""How TileAndFuse starts its accumulator and writes its result: the buffers, and what goes wrong."""

from collections.abc import Iterator

import attrs
import z3

from .....solver.problem import Fact, Kind, Rule
from .....solver.smt.integers import choose
from ....buffers import Buffer
from ....kernels.elements import bits
from ....kernels.kernel import Kernel, Operand
from ....rule_types import Evidence, RuleType
from ...release import IREE
from ..copy_layout import VECTOR_BITS
from ..knobs import CONVERT_ACCUMULATOR, PROMOTE, THREADS
from .intrinsics import chosen, is_mma_sync, is_sparse, property_of_chosen
from .tiling import Tiling, buffer, has_partial_tile, intrinsic_side

# Whether a config has more subgroups than work, because IREE has cut one of its tiles down to its loop.
IDLE_SUBGROUPS = Fact("idle_subgroups", False)
_SCATTER = f"{IREE} on CUDA and HIP: DecomposeMapStore.cpp"

PADDED_ROW = RuleType(
    id="padded-store-row",
    kind=Kind.COMPILER,
    reason=(
        "A padded tile is stored by a scatter into its flattened part of the result. One row of dynamic "
        "length is flattened with a dynamic stride, and IREE can scatter only into a contiguous part."
    ),
    source=_SCATTER,
    evidence=Evidence.SOURCE,
    follows=("positive-size", "tile-divides-loop"),
)
PADDED_STRIDE = RuleType(
    id="padded-store-stride",
    kind=Kind.COMPILER,
    reason=(
        "A padded tile is stored by a scatter into its flattened part of the result. IREE flattens a part "
        "whose elements lie at equal distances, but can scatter only into a contiguous one."
    ),
    source=_SCATTER,
    evidence=Evidence.SOURCE,
    follows=("positive-size", "tile-divides-loop"),
)
EMPTY_STORE = RuleType(
    id="padding-range/empty-store",
    kind=Kind.SCOPE,
    reason=(
        "A lane stores a padded result in a nest of loops. Where some lanes have neither a row nor a column "
        "to store, LLVM's CodeGenPrepare can leave a dead copy of a loop behind, on which the pass for AMD's "
        "buffers then crashes. It mostly does where the nest is over outer loops, and one tile covers an M "
        "that leaves a lane two rows. With a VDMFMA, it does so now and then for any padded M."
    ),
    source=f"{IREE} on HIP: AMDGPULowerBufferFatPointers.cpp in LLVM",
    evidence=Evidence.CHOSEN,
    follows=("positive-size", "tile-divides-loop", "subgroups-divide-tile"),
)
STORED_SUMS = RuleType(
    id="stored-sums",
    kind=Kind.COMPILER,
    reason=(
        "Where a padded dispatch stores its sums as well as the op after them, and promotes its result, IREE "
        "can make all threads pass their sums through the same few bytes of shared memory."
    ),
    source=f"{IREE} on CUDA: the PTX, whose stores conflict",
    evidence=Evidence.OBSERVED,
    follows=("positive-size", "tile-divides-loop"),
)
CONVERSION_FOR_NVIDIA = RuleType(
    id="accumulator-conversion/mma-sync",
    kind=Kind.COMPILER,
    reason=(
        "IREE fails to bufferize a matmul that adds to an existing tensor in place with NVIDIA's "
        "intrinsics, and so always sets convert_acc_gemm for them."
    ),
    source=f"{IREE} on CUDA: ConfigUtils.cpp",
    evidence=Evidence.OBSERVED,
)
CONVERSION_FOR_PROMOTION = RuleType(
    id="accumulator-conversion/promoted-result",
    kind=Kind.COMPILER,
    reason=(
        "Where a matmul adds to an existing tensor in place and promotes its result, IREE makes all "
        "threads keep their sums in the same shared buffer."
    ),
    source=f"{IREE} on CUDA and HIP: the IR after bufferization",
    evidence=Evidence.OBSERVED,
)
PADDED_ACCUMULATOR = RuleType(
    id="accumulator-distributed",
    kind=Kind.CONTRACT,
    reason=(
        "The pipeline shares a tile out among the threads, but not the padding of an accumulator. IREE "
        "tolerates that, and its own configs do it; LLVM then takes minutes over a tile of common size."
    ),
    source=f"{IREE} on HIP: GPUPadOperands.cpp, and the IR after bufferization",
    evidence=Evidence.OBSERVED,
    follows=("positive-size", "tile-divides-loop"),
)


def _stores_sums(op: Kernel) -> bool:
    """Whether its sums leave the dispatch though an epilogue reads them, as they do in training."""
    if op.members:
        return bool(op.epilogue) and any(each.is_main and any(each.stored) for each in op.members)
    return op.out in op.stored[1:]


def _stages_accumulator(tiling: Tiling) -> z3.BoolRef:
    """Whether the tensor that the op adds to is copied to shared memory, for the intrinsics to start from."""
    # With a consumer, or with a computed initial value, each thread keeps its own part.
    if not tiling.op.accumulates or tiling.op.epilogue or tiling.op.initializer:
        return z3.BoolVal(False)
    return z3.Not(
        z3.Or(CONVERT_ACCUMULATOR.variable, PROMOTE["result"].variable, has_partial_tile(tiling.parallel))
    )


def copies_in_a_loop_first(tiling: Tiling) -> z3.BoolRef:
    """Whether a loop that fills the accumulator stands before the reduction loop."""
    return z3.And(_stages_accumulator(tiling), z3.Not(_one_vector_each(tiling)))


def _one_vector_each(tiling: Tiling) -> z3.BoolRef:
    """Whether each thread copies one vector of the result. IREE then fuses copy and intrinsics."""
    return tiling.result_elements * bits(tiling.op.out.element) <= VECTOR_BITS * THREADS.variable


def _one_whole_tile(tiling: Tiling) -> z3.BoolRef:
    """Whether a single tile is the whole result, padded only along loops of size 1."""
    whole = [z3.Or(axis.size == axis.extent, axis.size == 1) for axis in tiling.parallel]
    return z3.And(*whole, has_partial_tile(tiling.parallel))


def result_buffers(tiling: Tiling) -> list[Buffer]:
    op, promoted = tiling.op, PROMOTE["result"].variable
    # Intrinsics that would write straight to the output get a second buffer, since the copy writes there too.
    # They never do where the output has a dynamic size.
    second = z3.And(z3.Not(has_partial_tile(tiling.parallel)), z3.Not(_one_vector_each(tiling)))
    dynamic = any(op.loops[at].dynamic for at in op.out.loops)
    fused = op.epilogue and not _stores_sums(op)
    count = 1 if op.accumulates or fused or dynamic else choose(second, 2, 1)
    found = [buffer(tiling, "result", op.out, choose(promoted, count, 0))]
    # IREE sometimes does without this one for a small result. Counting it errs on the safe side.
    shared = z3.And(_one_whole_tile(tiling), z3.Not(promoted))
    found.append(attrs.evolve(buffer(tiling, "sums", op.out, choose(shared, 1, 0)), paddable=False))
    # A padded op with several results runs in a loop of its own, which reads the sums from here.
    results = [each.results for each in op.members] or [op.stored]
    several = z3.And(max(map(len, results)) > 1, has_partial_tile(tiling.parallel), z3.Not(promoted))
    staged = z3.Or(_stages_accumulator(tiling), IDLE_SUBGROUPS.variable, several)
    accumulator = buffer(tiling, "accumulator", op.out, choose(staged, 1, 0))
    role = intrinsic_side(op, op.out.loops[-1])
    if role in ("m", "n"):
        # It has the intrinsic's shape, so each run of lanes is a row, with padding of its own.
        columns = property_of_chosen("accumulator_rows" if role == "m" else "n")
        accumulator = attrs.evolve(accumulator, shape=(tiling.result_elements / columns, columns))
    return [*found, accumulator]


def result_rules(tiling: Tiling) -> Iterator[Rule]:
    op = tiling.op
    written = op.epilogue.result if op.epilogue else op.out
    if intrinsic_side(op, written.loops[-1]) not in ("m", "n"):
        yield _contiguous_store(tiling, written)
    yield _row_store(tiling, written)
    if _stores_sums(op):
        yield STORED_SUMS(
            z3.Not(z3.And(PROMOTE["result"].variable, has_partial_tile(tiling.parallel))),
            "the dispatch stores its sums too, so a promoted result can give wrong numbers in a padded tile: "
            "take 2 out of promote_operands",
        )
    if op.accumulates:
        yield from _accumulator_rules(tiling)


def empty_store_rules(tiling: Tiling) -> Iterator[Rule]:
    """The rule for ROCm, where a lane holds runs of four rows."""
    shares = dict(zip(tiling.parallel, tiling.shares, strict=True))
    inner = {intrinsic_side(tiling.op, axis.at): axis for axis in tiling.parallel}
    rows, columns = inner["m"], inner["n"]
    if not (outer := [axis for axis in tiling.parallel if axis not in (rows, columns)]):
        return
    nested = z3.Or([shares[axis] > axis.in_elements(z3.IntVal(1)) for axis in outer])
    two_rows_left = z3.And(rows.extent - rows.size >= 4, rows.size % 4 == 2)
    no_row = z3.If(chosen(is_sparse), z3.Not(rows.whole), two_rows_left)
    no_column = z3.And(z3.Not(columns.whole), shares[columns] == columns.native)
    yield EMPTY_STORE(
        z3.Or(PROMOTE["result"].variable, z3.Not(z3.And(nested, no_row, no_column, shares[rows] <= 16))),
        f"both {rows.name.upper()} and {columns.name.upper()} are padded, and {IREE} can crash on a subgroup "
        "that stores several such tiles: promote the result",
    )


def _row_store(tiling: Tiling, written: Operand) -> Rule:
    """A workgroup writes a single row where the outer loops have size 1, as in decoding one token."""
    *outer, last = (tiling.axes[at] for at in written.loops)
    one_row = z3.And([z3.Or(axis.size == 1, axis.extent == 1) for axis in outer])
    varying = z3.And(last.extent < last.size, z3.Not(last.whole))
    loop = last.name.upper()
    return PADDED_ROW(
        z3.Or(PROMOTE["result"].variable, z3.Not(z3.And(one_row, varying))),
        f"each workgroup stores one row, and {loop} = {{{loop}:,}} is not a multiple of "
        f"{last.knob} = {{{last.knob}:,}}, which IREE cannot do: promote the result",
    )


def _contiguous_store(tiling: Tiling, written: Operand) -> Rule:
    """The rule for a result whose innermost loop is neither the intrinsic's M nor its N."""
    last = tiling.axes[written.loops[-1]]
    inner = tiling.axes[[loop for loop in written.loops if intrinsic_side(tiling.op, loop) in ("m", "n")][-1]]
    # One tile spans the inner of M and N, so a single stride describes all that a workgroup writes.
    strided = z3.And(last.extent == 1, last.size > 1, inner.extent >= inner.size)
    return PADDED_STRIDE(
        z3.Or(z3.Not(has_partial_tile(tiling.parallel)), PROMOTE["result"].variable, z3.Not(strided)),
        f"with {last.knob} = 1 and one tile along {inner.name.upper()}, the padded result is stored with a "
        f"stride of {{{last.name.upper()}:,}}, which IREE cannot do: "
        f"make {inner.knob} smaller, or promote the result",
    )


def _accumulator_rules(tiling: Tiling) -> Iterator[Rule]:
    converted, padded = CONVERT_ACCUMULATOR.variable, has_partial_tile(tiling.parallel)
    in_place = f"cannot add to an existing tensor in place: add {CONVERT_ACCUMULATOR}"
    yield CONVERSION_FOR_NVIDIA(z3.Implies(chosen(is_mma_sync), converted), f"{{intrinsic}} {in_place}")
    if not tiling.op.epilogue:
        yield CONVERSION_FOR_PROMOTION(
            z3.Implies(z3.And(PROMOTE["result"].variable, z3.Not(padded)), converted),
            f"a config that promotes its result {in_place}",
        )
    # IREE converts only an op that adds to a tensor in memory, and not one that starts from a computed bias.
    remedy = "use tiles that divide their loops" if tiling.op.initializer else f"add {CONVERT_ACCUMULATOR}"
    yield PADDED_ACCUMULATOR(
        z3.Not(padded) if tiling.op.initializer else z3.Implies(padded, converted),
        "the tensor that the op adds to is padded, so each thread would keep a copy of all "
        f"{{elements:,}} elements of the tile: {remedy}",
        shows={"elements": tiling.result_elements},
    )
