"""VectorDistribute: tiles are counted in elements, and a basis lays the subgroups over them."""

from collections.abc import Iterator
from typing import Self

import attrs
import z3

from .....solver.errors import UnsupportedError
from .....solver.problem import Fact, Kind, Knob, Rule, Values
from .....solver.smt.integers import choose
from .....targets.target import Target
from ....encoder import Encoder, Formulation
from ....encoding import Reading
from ....kernels.kernel import Kernel
from ....launch import in_scope, positive
from ....parts import Part, as_written
from ....rule_types import Evidence, RuleType
from ....schedule import Traits
from ...config import Config
from ...release import IREE
from ...tiles import divides_loop
from ..basis import write_basis
from ..constants import constant_rules
from ..copy_layout import copy_layout
from ..knobs import PROMOTE
from ..launch import MOST_SUBGROUPS
from ..memory import memory
from ..reader import integers, per_loop
from . import notation
from .device import device_rules
from .intrinsics import chosen, is_sparse
from .notation import MatrixReader, spelling_rules
from .tiling import (
    SUBGROUPS_DIVIDE_TILE,
    SUBGROUPS_ON_PARALLEL_LOOP,
    Axis,
    Tiling,
    as_matmul,
    axes_of,
    buffer,
    matrix_knobs,
    operand_buffers,
    tiling_rules,
    whole_intrinsics,
)
from .unrolling import unrolling_rules

NAME = "VectorDistribute"
BASIS = "subgroup_basis"
_LAYOUTS = "distributeTilingSizes in IREE's LLVMGPUConfigureTensorLayouts.cpp"

BASIS_LENGTH = RuleType(
    id="basis-length",
    kind=Kind.CONTRACT,
    reason="A basis is two lists: the counts of subgroups, and for each loop the index of its count.",
    source=_LAYOUTS,
    evidence=Evidence.SOURCE,
)
BASIS_RANGE = RuleType(
    id="basis-mapping-range",
    kind=Kind.CONTRACT,
    reason=(
        "The mapping of a basis gives each loop an entry of the counts. IREE reads past the end of that "
        "list without a check."
    ),
    source=_LAYOUTS,
    evidence=Evidence.SOURCE,
)
BASIS_REPEATS = RuleType(
    id="basis-mapping-repeats",
    kind=Kind.CONTRACT,
    reason=(
        "The mapping of a basis gives each loop its own entry of the counts. Two loops that share one "
        "move together, and leave most of the tile undone."
    ),
    source=_LAYOUTS,
    evidence=Evidence.SOURCE,
)
SPARSE_INTRINSIC = RuleType(
    id="intrinsic-pipeline/sparse",
    kind=Kind.COMPILER,
    reason="A VDMFMA spreads one row over two lanes, which VectorDistribute's layouts cannot express.",
    source=f"{IREE} on CDNA: LLVMGPUConfigureTensorLayouts.cpp",
    evidence=Evidence.SOURCE,
)
PROMOTED_RESULT = RuleType(
    id="promoted-result",
    kind=Kind.COMPILER,
    reason=(
        "VectorDistribute stores a promoted result in the intrinsic's layout and loads it in another, "
        "with no barrier between, and at times from private memory. That is harmless only where the "
        "buffer is the output itself, so that LLVM drops the copy."
    ),
    source=f"{IREE}: promoteResult in GPUPromoteMatmulOperands.cpp; wrong results on CUDA",
    evidence=Evidence.SOURCE,
    follows=("positive-size",),
)
PRODUCER_INPUTS = RuleType(
    id="promotion-range/producer-inputs",
    kind=Kind.SCOPE,
    reason=(
        "Where a fused op computes a promoted operand, VectorDistribute copies that op's inputs to shared "
        "memory in place of the operand. Those buffers are not modelled."
    ),
    source=f"{IREE} on CUDA and HIP: GPUVectorAlloc.cpp",
    evidence=Evidence.CHOSEN,
)


@attrs.frozen(kw_only=True)
class VectorDistribute(Encoder[Config]):
    @classmethod
    def of(cls, op: Kernel, targets: tuple[Target, ...]) -> Self:
        return super().of(as_matmul(op, NAME), targets)

    def formulate(self, target: Target) -> Formulation:
        op, axes = self.op, axes_of(self.op, k_in_intrinsics=False)
        parallel = [axis for axis in axes if axis.parallel]
        counts = list(map(_subgroups, parallel))
        shares = tuple(axis.extent / count.variable for axis, count in zip(parallel, counts, strict=True))
        tiling = Tiling(op, axes, tuple(count.variable for count in counts), shares)
        # A promoted result goes through shared memory on the way in, if there is one to read. On the way out,
        # after a reduction loop, it goes through the loop's own buffer, which is seldom in shared memory.
        on_the_way_out = z3.Or(tiling.steps == 1, op.accumulates and bool(op.epilogue))
        copies = int(op.accumulates) + choose(on_the_way_out, 1, 0)
        result = buffer(tiling, "result", op.out, choose(PROMOTE["result"].variable, copies, 0))
        buffers = [*operand_buffers(tiling), result]
        own = [
            *_tile_rules(tiling),
            *unrolling_rules(tiling, target, pads=False),
            *_promotion_rules(tiling),
            *tiling_rules(tiling),
            *constant_rules(op, target, tiling.extents, tiling.extents),
        ]
        spelling = spelling_rules(op, NAME) + _basis_rules(op)
        traits = Traits(distributes_vectors=True, staged_result=result.count > 0)
        return Formulation(
            knobs=matrix_knobs(tiling, counts),
            rules=device_rules(tiling, target) + spelling + Part(own) + memory(target, buffers),
            schedule=tiling.schedule(target, buffers, traits),
        )

    def read(self, config: Config) -> Reading:
        reader = MatrixReader(self.op, config, [BASIS])
        reader.refuse_promotion_types(f"on {NAME}")
        reader.tiles(k_in_intrinsics=False)
        _read_basis(reader)
        return reader.reading

    def write(self, values: Values) -> Config:
        counts = per_loop(self.op, values, "subgroups", parallel=True, otherwise=1)
        return notation.write(NAME, self.op, values, {BASIS: write_basis(counts)})


def _subgroups(axis: Axis) -> Knob:
    return Knob(f"subgroups_{axis.name}", default=1)


def _tile_rules(tiling: Tiling) -> Iterator[Rule]:
    yield SPARSE_INTRINSIC(
        chosen(lambda intrinsic: not is_sparse(intrinsic)),
        f"{NAME} cannot lay out the virtual intrinsic {{intrinsic}}: use TileAndFuse, or a native one",
    )
    for axis in tiling.axes:
        yield divides_loop(tiling.op, axis.at)
        if axis.native is not None:
            yield whole_intrinsics(axis)
    for axis, count in zip(tiling.parallel, tiling.subgroups, strict=True):
        yield positive(_subgroups(axis))
        yield in_scope(_subgroups(axis), 1, MOST_SUBGROUPS)
        yield _subgroups_divide_tile(axis, count)


def _subgroups_divide_tile(axis: Axis, count: z3.ArithRef) -> Rule:
    return SUBGROUPS_DIVIDE_TILE(
        axis.intrinsics % count == 0,
        lambda v: (
            f"there are more subgroups along {axis.name.upper()} ({v['count']:,}) than its tile of "
            f"{v['tile']:,} has {axis.unit} ({v['held']:,})"
            if v["count"] > v["held"]
            else f"the {v['held']:,} {axis.unit} in {axis.knob} = {v['tile']:,} cannot be shared equally "
            f"among {v['count']:,} subgroups"
        ),
        shows={"held": axis.intrinsics, "count": count, "tile": axis.extent},
    )


def _promotion_rules(tiling: Tiling) -> Iterator[Rule]:
    op = tiling.op
    for side, operand in zip(("lhs", "rhs"), op.operands, strict=True):
        if op.sources(operand) != (operand,):
            yield PRODUCER_INPUTS(
                z3.Not(PROMOTE[side].variable),
                f"{NAME} would stage the inputs of the {side}'s producer, which is not modelled: "
                "use TileAndFuse",
            )
    if op.epilogue or op.initializer or op.is_dynamic:
        harmless, cause = (
            z3.BoolVal(False),
            "a fused op" if op.epilogue or op.initializer else "a dynamic size",
        )
    else:
        harmless, cause = tiling.steps > 1, "a reduction of one step"
    yield PROMOTED_RESULT(
        z3.Implies(PROMOTE["result"].variable, harmless),
        f"with {cause}, a promoted result can give wrong numbers: take 2 out of promote_operands",
    )
    for name, operand in (("lhs", op.lhs), ("rhs", op.rhs), ("result", op.out)):
        yield copy_layout(op, tiling.extents, name, operand, PROMOTE[name].variable)


def _basis_rules(op: Kernel) -> Part:
    loops = len(op.loops)
    index, counts = Fact("basis_index"), Fact("basis_counts", loops)
    repeated = Fact("repeated_basis_index", -1)
    part = as_written(
        BASIS_LENGTH,
        Fact("bad_basis_length"),
        f"{BASIS} has the wrong length: it needs {loops} counts and a mapping of {loops} indices, "
        "one for each loop",
    )
    in_range = BASIS_RANGE(
        z3.And(index.variable >= 0, index.variable < counts.variable),
        f"the mapping of {BASIS} has the index {{basis_index:,}}, "
        "which is out of range for {basis_counts} counts",
    )
    distinct = BASIS_REPEATS(
        repeated.variable < 0, f"the mapping of {BASIS} repeats the index {{repeated_basis_index}}"
    )
    part += Part([in_range, distinct], facts=[index, counts, repeated])
    for name, loop in zip(op.names, op.loops, strict=True):
        if not loop.parallel:
            part += as_written(
                SUBGROUPS_ON_PARALLEL_LOOP,
                Fact(f"subgroups_{name}", 1),
                f"{name.upper()} is a reduction loop, but has {{subgroups_{name}:,}} subgroups: make it 1",
            )
    return part


def _read_basis(reader: MatrixReader) -> None:
    """Read the counts of subgroups, and note each mistake in the basis as a fact."""
    op, basis, place = reader.op, reader.config.lowering.get(BASIS, ()), reader.place_of(BASIS)
    if not isinstance(basis, tuple):
        raise UnsupportedError(f"{BASIS} is modelled only as two lists of integers")
    counts, mapping = (integers(each, BASIS) for each in (*basis, (), ())[:2])
    if len(basis) != 2 or not len(counts) == len(mapping) == len(op.loops):
        reader.put("bad_basis_length", 1, *place)
    sound = len(mapping) == len(op.loops)
    for at, index in enumerate(mapping):
        if not 0 <= index < len(counts):
            reader.put("basis_index", index, *place, 1, at)
            reader.values["basis_counts"], sound = len(counts), False
        elif index in mapping[:at]:
            reader.put("repeated_basis_index", index, *place, 1, at)
            sound = False
    # Under a broken mapping the counts are taken in order, as likely meant, so that no other rule echoes it.
    for name, index in zip(op.names, mapping if sound else range(len(op.loops)), strict=True):
        if index < len(counts):
            reader.put(f"subgroups_{name}", counts[index], *place, 0, index)
        else:
            reader.values[f"subgroups_{name}"] = 1
