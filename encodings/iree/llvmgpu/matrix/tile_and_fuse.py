"""TileAndFuse: workgroup tiles are counted in elements, subgroup and reduction tiles in intrinsics."""

from collections.abc import Iterator
from math import prod
from typing import ClassVar, Self

import attrs
import z3

from .....solver.errors import UnsupportedError
from .....solver.problem import Fact, Kind, Knob, Rule, Values
from .....targets.target import Target
from ....encoder import Encoder, Formulation
from ....encoding import Reading
from ....kernels.kernel import Kernel
from ....launch import in_scope, positive, unnamed_subgroup_size
from ....parts import Part, as_written
from ....rule_types import Evidence, RuleType
from ....schedule import Traits
from ...config import Config, Setting
from ...release import IREE
from ..constants import constant_rules
from ..copies import scalar_copies
from ..gathers import Gather, as_gathering_matmul
from ..knobs import CONVERT_ACCUMULATOR, PROMOTE, THREADS
from ..memory import memory
from ..reader import per_loop
from . import direct_load, notation, padding
from .device import device_rules
from .empty_copies import empty_copy_rules
from .intrinsics import INTRINSICS, chosen
from .notation import MatrixReader, spelling_rules
from .prefetch import idle_thread_rules, padded_producer_rules
from .result import IDLE_SUBGROUPS, empty_store_rules, result_buffers, result_rules
from .tiling import (
    SUBGROUPS_DIVIDE_TILE,
    SUBGROUPS_ON_PARALLEL_LOOP,
    Axis,
    Tiling,
    as_matmul,
    axes_of,
    has_partial_tile,
    matrix_knobs,
    operand_buffers,
    tiling_rules,
    whole_intrinsics,
)
from .unrolling import unrolling_rules

NAME = "TileAndFuse"
LARGEST_SUBGROUP_TILE = 64

STRIDED_INTRINSIC = RuleType(
    id="intrinsic-pipeline/strided",
    kind=Kind.COMPILER,
    reason=(
        "Most VMFMAs give a lane several separate runs of an operand. TileAndFuse splits such an operand "
        'only for native intrinsics, and stops with "failed to populate offsets".'
    ),
    source=f"{IREE} on CDNA: IREEGPUAttrs.cpp",
    evidence=Evidence.SOURCE,
)
SUBGROUP_TILE_GIVEN = RuleType(
    id="subgroup-tile-given",
    kind=Kind.COMPILER,
    reason=(
        "An intrinsic's lanes must stand inside a loop over subgroups, and subgroup tiles of 0 make no "
        "such loop."
    ),
    source=f"{IREE} on CUDA and HIP: GPUVerifyDistribution.cpp",
    evidence=Evidence.SOURCE,
)
SUBGROUP_TILE_COUNT = RuleType(
    id="subgroup-tile-count",
    kind=Kind.COMPILER,
    reason=(
        "There is at most one subgroup tile for each loop. IREE stops at a longer list, even one that "
        "ends in 0."
    ),
    source=f"{IREE} on CUDA and HIP: GPUApplyTilingLevel.cpp",
    evidence=Evidence.SOURCE,
)
GATHERED_OPERANDS = RuleType(
    id="promotion-range/implicit-gemm",
    kind=Kind.SCOPE,
    reason=(
        "An implicit GEMM gathers its image as it copies it to shared memory. Without that copy IREE "
        "allocates other buffers, which are not modelled."
    ),
    source=f"{IREE} on CUDA and HIP",
    evidence=Evidence.CHOSEN,
)
COMPUTED_OPERAND = RuleType(
    id="promotion-range/unstaged-producer",
    kind=Kind.SCOPE,
    reason=(
        "A fused producer is computed as its result is copied to shared memory. Without that copy IREE "
        "allocates other buffers, which are not modelled."
    ),
    source=f"{IREE} on CUDA and HIP",
    evidence=Evidence.CHOSEN,
)


@attrs.frozen(kw_only=True)
class TileAndFuse(Encoder[Config]):
    implicit: ClassVar[bool] = False  # whether the op is a convolution that IREE turns into a matmul
    gather: Gather | None
    has_direct_loads: bool
    padding_keys: padding.Spelling

    @classmethod
    def of(cls, op: Kernel, targets: tuple[Target, ...]) -> Self:
        gather = None
        if not cls.implicit:
            keys = padding.Spelling("padding" if op.family == "matmul" else "padding_conv")
        elif op.is_dynamic:
            raise UnsupportedError("an implicit GEMM takes an intrinsic only with static sizes")
        else:
            keys = padding.Spelling.of_implicit_gemm(op)
            op, gather = as_gathering_matmul(op)
        op = as_matmul(op, NAME)
        if all(loop.extent == 1 for loop in op.loops if loop.parallel):
            # IREE then keeps the whole padded result in a shared buffer of its own.
            raise UnsupportedError(f"the result is a single element: a dot product is not modelled on {NAME}")
        return cls(
            op=op,
            unnamed_subgroup_size=unnamed_subgroup_size(targets),
            gather=gather,
            has_direct_loads=direct_load.applies(op, targets),
            padding_keys=keys,
        )

    def formulate(self, target: Target) -> Formulation:
        op, axes, direct = self.op, axes_of(self.op, k_in_intrinsics=True), self.has_direct_loads
        parallel = [axis for axis in axes if axis.parallel]
        shares = tuple(axis.in_elements(_subgroup_tile(axis).variable) for axis in parallel)
        counts = tuple(axis.extent / share for axis, share in zip(parallel, shares, strict=True))
        tiling = Tiling(op, axes, counts, shares)
        own = [
            *_tile_rules(tiling),
            *tiling_rules(tiling),
            *result_rules(tiling),
            *unrolling_rules(tiling, target, pads=True, direct=direct),
            *self._promotion_rules(),
            *empty_copy_rules(tiling, target),
            *constant_rules(op, target, tiling.extents, tiling.extents),
            scalar_copies(op, tiling.extents, THREADS.variable, self.gather),
        ]
        buffers, switches = operand_buffers(tiling), [CONVERT_ACCUMULATOR] if op.accumulates else []
        if self.gather:
            own += self.gather.rules(op, tiling.extents, THREADS.variable)
        if direct:
            switches += direct_load.KNOBS
            own += direct_load.rules(tiling)
            buffers = [attrs.evolve(each, stages=direct_load.stages(tiling)) for each in buffers]
        if target.api == "hip":
            through_threads = z3.Not(direct_load.active(tiling)) if direct else z3.BoolVal(True)
            own += [*idle_thread_rules(tiling, through_threads), *padded_producer_rules(tiling)]
            own += empty_store_rules(tiling)
        buffers += result_buffers(tiling)
        rules = (
            device_rules(tiling, target)
            + spelling_rules(op, NAME)
            + _subgroup_spelling_rules(op)
            + padding.rules(tiling, self.padding_keys)
            + Part(own, facts=[IDLE_SUBGROUPS])
            + memory(target, buffers)
        )
        traits = Traits(
            gathers=self.implicit,
            masked=has_partial_tile(axes),
            staged_result=PROMOTE["result"].variable,
            other_settings=[knob.variable for knob in switches],
        )
        knobs = matrix_knobs(tiling, [*map(_subgroup_tile, parallel), *switches])
        return Formulation(knobs=knobs, rules=rules, schedule=tiling.schedule(target, buffers, traits))

    def _promotion_rules(self) -> Iterator[Rule]:
        if self.implicit:
            yield GATHERED_OPERANDS(
                z3.And(PROMOTE["lhs"].variable, PROMOTE["rhs"].variable),
                "an implicit GEMM with an intrinsic is modelled only where lhs and rhs are both promoted",
            )
        for side, operand in zip(("lhs", "rhs"), self.op.operands, strict=False):
            if any(each.result == operand for each in self.op.producers):
                yield COMPUTED_OPERAND(
                    PROMOTE[side].variable,
                    f"a fused op computes {side}, and that is modelled only where {side} is promoted",
                )

    def read(self, config: Config) -> Reading:
        reader = MatrixReader(self.op, config, ["subgroup", *self.padding_keys.keys])
        reader.tiles(k_in_intrinsics=True)
        _read_subgroup_tiles(reader)
        _note_idle_subgroups(reader)
        padding.read(reader, self.padding_keys)
        if self.op.accumulates:
            key = CONVERT_ACCUMULATOR.name
            reader.put(key, key in config.lowering, "lowering", key)
        if self.has_direct_loads:
            direct_load.read(reader)
        else:
            reader.refuse_promotion_types("but for f16 and bf16 on gfx950")
        return reader.reading

    def write(self, values: Values) -> Config:
        op = self.op
        tiles = list(per_loop(op, values, "subgroup_tile", parallel=True))
        for at in op.positions("b"):
            # As IREE writes it: 0 where subgroups do not share out the batches.
            if tiles[at] == values[f"tile_{op.names[at]}"] and INTRINSICS[str(values["intrinsic"])].b == 1:
                tiles[at] = 0
        own: dict[str, Setting] = {
            "subgroup": tuple(tiles),
            **padding.settings(op, values, self.padding_keys),
        }
        if values.get(CONVERT_ACCUMULATOR.name):
            own[CONVERT_ACCUMULATOR.name] = None
        if values.get(direct_load.DIRECT_LOAD.name):
            own["promotion_types"] = direct_load.promotion_types(values)
        return notation.write(NAME, op, values, own, implicit=self.implicit)


@attrs.frozen(kw_only=True)
class ImplicitGemm(TileAndFuse):
    implicit: ClassVar[bool] = True


def _subgroup_tile(axis: Axis) -> Knob:
    return Knob(f"subgroup_tile_{axis.name}", default=axis.intrinsics)


def _tile_rules(tiling: Tiling) -> Iterator[Rule]:
    yield STRIDED_INTRINSIC(
        chosen(lambda intrinsic: not intrinsic.strided),
        f"{NAME} cannot lay out the virtual intrinsic {{intrinsic}}: use VectorDistribute, or a native one",
    )
    for axis in tiling.parallel:
        knob = _subgroup_tile(axis)
        yield positive(knob)
        yield in_scope(knob, 1, LARGEST_SUBGROUP_TILE)
        if axis.native is not None:
            yield whole_intrinsics(axis)
        hint = "" if axis.native is None else "; subgroup tiles count intrinsics, not elements"
        yield SUBGROUPS_DIVIDE_TILE(
            axis.intrinsics % knob.variable == 0,
            f"{axis.knob} = {{{axis.knob}:,}} holds {{held:,}} {axis.unit}, which is not a multiple of the "
            f"{{{knob}:,}} that each subgroup takes along {axis.name.upper()}{hint}",
            shows={"held": axis.intrinsics},
        )


def _subgroup_spelling_rules(op: Kernel) -> Part:
    part = as_written(
        SUBGROUP_TILE_GIVEN,
        Fact("subgroup_tiles_missing"),
        "subgroup has no tile but 0: give at least one, even for a single subgroup",
    )
    part += as_written(
        SUBGROUP_TILE_COUNT,
        Fact("extra_subgroup_tiles"),
        f"subgroup has more entries than the op's {len(op.loops)} loops: "
        "remove the last {extra_subgroup_tiles}",
    )
    for name, loop in zip(op.names, op.loops, strict=True):
        if not loop.parallel:
            fact = Fact(f"subgroup_tile_{name}")
            part += as_written(
                SUBGROUPS_ON_PARALLEL_LOOP,
                fact,
                f"{name.upper()} is a reduction loop, but has a subgroup tile of {{{fact}:,}}: make it 0",
            )
    return part


def _read_subgroup_tiles(reader: MatrixReader) -> None:
    op = reader.op
    for at, written, place in reader.entries("subgroup"):
        name = op.names[at]
        if op.loops[at].parallel:
            tile = int(reader.values[f"tile_{name}"])
            whole = max(1, tile // reader.native(at))
            # Where IREE has cut the workgroup's tile down to its loop, it cuts this one too.
            cut = written > whole and tile not in reader.integers("workgroup")[at : at + 1]
            reader.put(f"subgroup_tile_{name}", whole if cut or not written else written, *place)
        elif written:
            reader.put(f"subgroup_tile_{name}", written, *place)
    reader.note_extra_entries("subgroup", "extra_subgroup_tiles")
    if not any(reader.integers("subgroup")):
        reader.put("subgroup_tiles_missing", 1, *reader.place_of("subgroup"))


def _note_idle_subgroups(reader: MatrixReader) -> None:
    """Note where a tile that IREE cuts down to its loop leaves some subgroups without work."""
    op, values = reader.op, reader.values
    tiles, shares = (per_loop(op, values, knob, parallel=True) for knob in ("tile", "subgroup_tile"))
    if any(
        written > tile for written, tile in zip(reader.integers("workgroup"), tiles, strict=False) if tile
    ):
        busy = prod(
            -(-tile // (share * reader.native(at)))
            for at, (tile, share) in enumerate(zip(tiles, shares, strict=True))
            if share
        )
        if busy * int(values["subgroup_size"]) < int(values["workgroup_x"]):
            reader.put(IDLE_SUBGROUPS.name, True, "workgroup_size")
