"""BaseVectorize: each thread computes a tile of its own from global memory."""

from collections.abc import Iterator, Mapping
from typing import Self

import attrs
import z3

from ....solver.errors import UnsupportedError
from ....solver.problem import Kind, Knob, Rule
from ....targets.target import Target
from ...encoder import Formulation
from ...encoding import Reading
from ...kernels.elements import bits
from ...kernels.kernel import CONVOLUTIONS, Kernel, Operand
from ...launch import WORKGROUP
from ...parts import Part, loop_knob, parallel_loops, product, reduction_loops, size, tile
from ...rule_types import Evidence, RuleType
from ...schedule import Traits
from ..config import Config
from ..release import IREE
from ..tiles import tile_sizes
from . import convolution, fused_ops, sums_in_memory
from .common import lavapipe, narrow_types, nvidia, threads, unrolling, vectors, workgroups
from .common.availability import availability
from .common.members import has_vector_form
from .common.notation import VERIFIERS, Notation
from .common.slices import slice_rules
from .common.tiled import TiledEncoder, require_tileable
from .common.vectors import Steps
from .common.workgroups import axes, level

NAME = "BaseVectorize"

THREAD_TILE_PRODUCT = RuleType(
    id="thread-tile-product",
    kind=Kind.CONTRACT,
    reason=(
        "The threads' tiles cover the workgroup's exactly: along x, y and z for the three innermost parallel "
        "loops, and one after another for a loop further out."
    ),
    source=VERIFIERS,
    evidence=Evidence.DOCUMENTED,
    follows=("positive-size", "threads-divide-tile"),
)
ODD_SUMS = RuleType(
    id="odd-sums",
    kind=Kind.COMPILER,
    reason=(
        "SPIR-V has vectors of up to four elements. IREE unrolls a reduction only along the loops that it "
        "sums over, so a thread's sums stay one vector, which is later split only if 4 divides it."
    ),
    source=f"{IREE}'s SPIRVInitialVectorLowering.cpp; the pass does not depend on the target",
    evidence=Evidence.SOURCE,
    follows=("positive-size",),
)
UNEVEN_SUMS = RuleType(
    id="regular-tile/uneven-sums",
    kind=Kind.SCOPE,
    reason=(
        "Where a reduction spreads a value over each row, IREE at times flattens a thread's values into one "
        "vector, which SPIR-V lacks unless 4 divides it. When it does so is not modelled."
    ),
    source=f"{IREE}; the pass does not depend on the target",
    evidence=Evidence.CHOSEN,
    follows=("positive-size", "odd-sums"),
)
PACKED_ROW = RuleType(
    id="regular-tile/packed-row",
    kind=Kind.SCOPE,
    reason="Elements of 4 bits are modelled where a thread reads a byte, half a word or a word of them.",
    source="tilesat",
    evidence=Evidence.CHOSEN,
    follows=("packed-i4",),
)


@attrs.frozen(kw_only=True)
class BaseVectorize(TiledEncoder):
    @classmethod
    def of(cls, op: Kernel, targets: tuple[Target, ...]) -> Self:
        if op.family == "pooling":
            raise UnsupportedError(f"{NAME} is not modelled for pooling, which takes BaseDistribute")
        require_tileable(op, NAME)
        return super().of(op, targets)

    def make_notation(self) -> Notation:
        op = self.op
        levels = {
            "workgroup": level(op, "tile", parallel_loops(op)),
            "thread": level(op, "thread_tile", parallel_loops(op)),
        }
        if reduction_loops(op):
            levels["reduction"] = level(op, "tile", reduction_loops(op))
        if op.family in CONVOLUTIONS:
            levels["window"] = convolution.window_level(op)
        return Notation(pipeline=NAME, op=op, levels=levels, unnamed_subgroup_size=self.unnamed_subgroup_size)

    def read(self, config: Config) -> Reading:
        op, reading = self.op, self.notation.read(config)
        values, places = dict(reading.values), dict(reading.places)
        for at in op.positions("ic"):
            knob = loop_knob(op, at).name
            if (excess := int(values[knob]) - op.loops[at].size) > 0:
                values |= {knob: op.loops[at].size, convolution.IC_EXCESS.name: excess}
        # A thread tile of 0 makes no loop, and GPUTile.cpp gives x, y and z to the innermost loops that
        # exist. That is the kernel with a whole thread tile, and the workgroup size moved along.
        tiled = {at for row in tile_sizes(config)[1:2] for at, size in enumerate(row) if size}
        order = sorted(axes(op), key=lambda at: at not in tiled)
        for at, written in zip(order, WORKGROUP, strict=False):
            axis = axes(op)[at].name
            values[axis], places[axis] = reading.values[written.name], reading.places[written.name]
        return Reading(values, places)

    def formulate(self, target: Target) -> Formulation:
        op, steps = self.op, _steps(self.op)
        convolves = op.family in CONVOLUTIONS
        vectorizable = convolution.may_vectorize(op, steps) if convolves else z3.BoolVal(has_vector_form(op))
        dynamic = [at for at, loop in enumerate(op.loops) if loop.dynamic]
        vectorized = z3.And(*(tile(op, at) == 1 for at in dynamic), vectorizable)
        # A thread's own slice is static, and so unrolled, even within a workgroup's dynamic tile.
        unrolled = z3.And(*(steps[at] == 1 for at in dynamic), vectorizable)

        own_rows = fused_ops.row_steps(op, steps)

        def moves_wide(operand: Operand) -> z3.BoolRef:
            if operand in own_rows:
                return z3.And(bits(operand.element) <= 16, own_rows[operand] % vectors.WIDE == 0)
            # The fill and the epilogue are vectorized even where the convolution is not.
            return z3.And(vectors.is_wide(operand, steps), vectorized if operand in op.operands else True)

        plain = convolution.becomes_matmul(op, steps) if convolves else narrow_types.is_plain_matmul(op)
        rules = (
            self.config_rules(target)
            + threads.threads_divide_tiles(op)
            + _thread_tile_rules(op)
            + (convolution.rules(op, steps) if convolves else threads.matmul_advice(op, steps))
            + Part(fused_ops.rules(op, steps))
            + Part(fused_ops.division_rules(op, steps))
            + Part(_packed_input_rules(op, steps, own_rows))
            + _unrolling_rules(op, steps, unrolled)
            + narrow_types.bf16_rules(op, moves_wide)
            + narrow_types.store_rules(op, steps)
            + Part(_row_sum_rules(op, steps, unrolled))
            + slice_rules(op, steps)
            + Part(measures={"shared_memory_bytes": z3.IntVal(0)})
            + self.device_rules(target)
            + availability(
                op, target, in_vectors=z3.Or([step > 1 for step in (*steps.values(), *own_rows.values())])
            )
            + narrow_types.integer_rules(op, target, steps, moves_wide, plain=plain)
            + Part(sums_in_memory.rules(op, target, steps))
            + nvidia.spill_rules(op, target, steps, when=unrolled)
            + _lavapipe_rules(op, target, steps, vectorized)
        )
        in_registers = sums_in_memory.in_registers(op, steps)
        in_memory = z3.And(z3.Not(in_registers), bool(reduction_loops(op)))
        schedule = self.schedule(
            target,
            steps,
            # A layout that is never vectorized stays in scalar loops, whatever the tiles.
            vectorized=z3.And(vectorized, not z3.is_false(in_registers)),
            traits=Traits(
                sums_in_memory=in_memory,
                private_sums=z3.And(in_memory, bool(op.epilogue)),
                repeats=product(_serial_trips(op, steps)) * fused_ops.repeated_work(op),
            ),
        )
        return Formulation(knobs=[*_knobs(op), self.subgroup_knob], rules=rules, schedule=schedule)


def _steps(op: Kernel) -> Steps:
    return {
        at: loop_knob(op, at, "thread_tile").variable if loop.parallel else tile(op, at)
        for at, loop in enumerate(op.loops)
    }


def _knobs(op: Kernel) -> list[Knob]:
    """The tiles and the workgroup size. A thread tile and the threads along its axis default to fit."""
    thread_tiles, workgroup = [], {axis: axis.with_default(1) for axis in WORKGROUP}
    for at in parallel_loops(op):
        knob = loop_knob(op, at, "thread_tile").with_default(1)
        if axis := axes(op).get(at):
            if op.loops[at].role != "b":
                workgroup[axis] = axis.with_default(tile(op, at) / knob.variable)
            knob = knob.with_default(tile(op, at) / axis.variable)
        thread_tiles.append(knob)
    return [*workgroups.tile_knobs(op), *thread_tiles, *workgroup.values()]


def _serial_trips(op: Kernel, steps: Steps) -> list[z3.ArithRef]:
    """A workgroup has three axes, so each thread walks any further parallel loop."""
    return [tile(op, at) / steps[at] for at in parallel_loops(op) if at not in axes(op)]


def _thread_tile_rules(op: Kernel) -> Part:
    part = Part()
    for at in parallel_loops(op):
        whole, share = loop_knob(op, at), loop_knob(op, at, "thread_tile")
        if axis := axes(op).get(at):
            rule = THREAD_TILE_PRODUCT(
                share.variable * axis.variable == whole.variable,
                f"{share} x {axis} = {{{share}:,}} x {{{axis}:,}} must equal {whole} = {{{whole}:,}}",
            )
        else:
            rule = THREAD_TILE_PRODUCT(
                whole.variable % share.variable == 0,
                f"{whole} = {{{whole}:,}} is not a multiple of {share} = {{{share}:,}}",
            )
        part += workgroups.bounded(share, size(op, at), rule.id, "tile-divides") + Part([rule])
    return part


def _unrolling_rules(op: Kernel, steps: Steps, unrolled: z3.BoolRef) -> Part:
    accumulators = unrolling.accumulator_vectors(op, steps)
    convolves = op.family in CONVOLUTIONS
    hoisting = unrolling.CONVOLUTION_ACCUMULATORS if convolves else unrolling.ACCUMULATORS
    part = unrolling.accumulator_rule(accumulators, "thread", "vectors", hoisting)
    if convolves and convolution.slides_along_rows(op):
        return part + unrolling.step_rule(
            op, steps, accumulators, unrolling.TRANSPOSED_STEP, unrolled=unrolled
        )
    part += unrolling.step_rule(op, steps, accumulators, unrolled=unrolled)
    if op.contractions or not reduction_loops(op):
        return part
    rows = [vectors.row_loop(each) for each in op.operands if vectors.has_rows(each)]
    # Columns are summed in the vectors that were read, if those have four elements.
    reshuffled = z3.Or([steps[at] % 4 != 0 if op.loops[at].parallel else z3.BoolVal(True) for at in rows])
    several_sums = z3.And(unrolled, reshuffled, product(steps[at] for at in parallel_loops(op)) > 1)
    return part + unrolling.step_rule(
        op, steps, accumulators, unrolling.TRANSPOSED_STEP, unrolled=several_sums
    )


def _row_sum_rules(op: Kernel, steps: Steps, unrolled: z3.BoolRef) -> Iterator[Rule]:
    parallel = parallel_loops(op)
    if op.contractions or not reduction_loops(op):
        return
    rows = {vectors.row_loop(each) for each in op.operands if vectors.has_rows(each)}
    for at in (at for at in parallel if op.companions or rows - {at}):
        # Sums of several dimensions are split, but dimensions of one element do not count.
        others = [steps[other] > 1 for other in parallel if other != at]
        yield ODD_SUMS(
            z3.Implies(unrolled, z3.Or(steps[at] <= 4, steps[at] % 4 == 0, *others)),
            f"each thread reduces {{step:,}} rows, which {IREE} fails to compile: "
            f"along {op.names[at].upper()}, give it a tile of at most 4, or a multiple of 4",
            shows={"step": steps[at]},
        )
    spreads = op.companions or any(each.loops and set(each.loops) <= set(parallel) for each in op.operands)
    if spreads and len(parallel) > 1:
        sums = product(steps[at] for at in parallel)
        yield UNEVEN_SUMS(
            z3.Implies(unrolled, z3.Or(sums <= 4, sums % 4 == 0)),
            "each thread reduces {sums:,} rows; tilesat models at most 4, or a multiple of 4",
            shows={"sums": sums},
        )


def _packed_input_rules(op: Kernel, steps: Steps, own_rows: Mapping[Operand, z3.ArithRef]) -> Iterator[Rule]:
    for each in op.loaded:
        if 1 < bits(each.element) < 8 and vectors.has_rows(each):
            run = own_rows.get(each, steps[each.loops[-1]])
            yield narrow_types.whole_bytes(
                run % 2 == 0, "a thread reads half a byte", "a thread tile of 2, 4 or 8"
            )
            yield PACKED_ROW(
                z3.Or(run == 2, run == 4, run == 8),
                f"an input of {each.element} is modelled where a thread reads 2, 4 or 8 of a row",
            )


def _lavapipe_rules(op: Kernel, target: Target, steps: Steps, vectorized: z3.BoolRef) -> Part:
    if not lavapipe.drives(target):
        return Part()
    scalar_step = z3.If(vectorized, 0, lavapipe.passes(list(steps.values())))
    trips = [*_serial_trips(op, steps), *fused_ops.last_op_trips(op), *lavapipe.reduction_trips(op)]
    loop_passes = lavapipe.passes(trips, scalar_step)
    # A fused op reads about two elements for each that it writes.
    fused = 3 * fused_ops.unrolled_elements(op, steps)
    accesses = z3.If(vectorized, unrolling.step_loads(op, steps), 0) + fused
    return lavapipe.loop_limit(target, loop_passes * fused_ops.reduction_passes(op)) + lavapipe.code_limit(
        op, steps, accesses
    )
