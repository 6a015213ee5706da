"""TileAndFuse: workgroup tiles are counted in elements, subgroup and reduction tiles in intrinsics."""

from collections.abc import Iterator
from functools import lru_cache, partial

import attrs
import z3

from ...solver.problem import Kind, Knob, Problem, Rule, Values
from ...targets.target import Target
from ..config import Config, Setting
from ..dropped import config_dropped
from ..elements import bits
from ..launch import in_scope, positive
from ..op import Op
from ..pipeline import Encoding, Pipeline, Reading
from ..terms import Part, assemble, loop_sizes
from . import direct_load, notation, padding
from .copy_layout import VECTOR_BITS
from .device import device_rules
from .intrinsics import INTRINSICS, chosen, property_of_chosen
from .memory import Buffer, buffer, memory, operand_buffers
from .notation import Reader, per_loop, spelled, spelling_rules
from .tiling import (
    MOST_ACCUMULATORS,
    SMT_SOURCE,
    Axis,
    Tiling,
    axes_of,
    knobs,
    packed_role,
    require_matmul,
    rules,
    structure,
    whole_intrinsics,
)

NAME = "TileAndFuse"
CONVERT = "convert_acc_gemm"


def encode(op: Op, targets: tuple[Target, ...]) -> Encoding:
    require_matmul(op, NAME)
    direct = direct_load.applies(op, targets)
    problem = _problem(structure(op), targets, direct)
    return Encoding(
        problem=attrs.evolve(problem, facts={**problem.facts, **loop_sizes(op)}),
        read=partial(_read, op, direct),
        write=partial(_write, op),
    )


@lru_cache(maxsize=64)
def _problem(op: Op, targets: tuple[Target, ...], direct: bool) -> Problem:
    axes = axes_of(op, k_in_intrinsics=True)
    parallel = [axis for axis in axes if axis.parallel]
    shares = tuple(axis.in_elements(z3.Int(f"subgroup_tile_{axis.name}")) for axis in parallel)
    counts = tuple(axis.extent / share for axis, share in zip(parallel, shares, strict=True))
    tiling = Tiling(op, axes, counts, shares)
    own = [Knob(f"subgroup_tile_{axis.name}", default=_intrinsics_in(axis)) for axis in parallel]
    shared = spelling_rules(op) + _subgroup_spelling(op) + padding.rules(tiling)
    shared += Part([*_tile_rules(tiling), *rules(tiling), *_result_rules(tiling), *config_dropped(op)])
    buffers = operand_buffers(tiling)
    if op.accumulates:
        own.append(Knob(CONVERT, boolean=True, default=True))
    if direct:
        own += direct_load.KNOBS
        shared += Part(direct_load.rules(tiling))
        buffers = [attrs.evolve(each, stages=direct_load.stages(tiling)) for each in buffers]
    buffers += _result_buffers(tiling)
    parts = [device_rules(tiling, target) + shared + memory(target, buffers) for target in targets]
    return assemble(knobs(tiling, own), targets, parts)


def _intrinsics_in(axis: Axis) -> z3.ArithRef:
    return axis.extent if axis.native is None else axis.extent / axis.native


def _tile_rules(tiling: Tiling) -> Iterator[Rule]:
    for axis in tiling.parallel:
        knob = f"subgroup_tile_{axis.name}"
        yield positive(knob)
        yield in_scope(knob, 1, MOST_ACCUMULATORS)
        if axis.native is not None:
            yield whole_intrinsics(axis)
        unit = "rows" if axis.native is None else "intrinsics"
        yield Rule(
            id="subgroups-divide-tile",
            kind=Kind.CONTRACT,
            formula=_intrinsics_in(axis) % z3.Int(knob) == 0,
            shows={"held": _intrinsics_in(axis)},
            message=(
                f"{axis.knob} = {{{axis.knob}:,}} holds {{held:,}} {unit}, which is not a multiple of the "
                f"{{{knob}:,}} that each subgroup takes along {axis.name.upper()}"
                + ("" if axis.native is None else "; subgroup tiles count intrinsics, not elements")
            ),
            reason="Each subgroup computes the same whole number of intrinsics, and at least one.",
            source=SMT_SOURCE,
            follows=("positive-size", "tile-holds-intrinsics", "intrinsic-types"),
        )


def _subgroup_spelling(op: Op) -> Part:
    def stray(fact: str, message: str) -> Part:
        reason = "Subgroups share out the result, so only a parallel loop has a subgroup tile."
        return spelled("subgroups-on-parallel-loop", fact, message, reason, SMT_SOURCE)

    part = spelled(
        "subgroup-tile-given",
        "subgroup_tiles_missing",
        "subgroup has no tile but 0: give at least one, even for a single subgroup",
        "An intrinsic's lanes must stand inside a loop over subgroups, and tiles of 0 make none.",
        "IREE 3.14 on CUDA and HIP: GPUVerifyDistribution.cpp",
        Kind.COMPILER,
    ) + stray(
        "extra_subgroup_tile",
        f"subgroup has a tile of {{extra_subgroup_tile:,}} beyond the op's {len(op.loops)} loops: remove it",
    )
    for name, loop in zip(op.names, op.loops, strict=True):
        if not loop.parallel:
            fact = f"subgroup_tile_{name}"
            part += stray(
                fact,
                f"{name.upper()} is a reduction loop, but has a subgroup tile of {{{fact}:,}}: make it 0",
            )
    return part


def _in_place(op: Op) -> z3.BoolRef:
    """Whether the intrinsics start from the existing tensor, rather than from zeros with an addition after."""
    return z3.Not(z3.Bool(CONVERT)) if op.accumulates else z3.BoolVal(False)


def _one_vector_each(tiling: Tiling) -> z3.BoolRef:
    """Whether each thread copies one vector of the result, so that IREE fuses the copy with the intrinsics."""
    return tiling.result_elements * bits(tiling.op.out.element) <= VECTOR_BITS * z3.Int("workgroup_x")


def _result_buffers(tiling: Tiling) -> list[Buffer]:
    op, promoted = tiling.op, z3.Bool("promote_result")
    # Intrinsics that would write straight to the output get a second buffer, since the copy writes there too.
    second = z3.And(z3.Not(padding.ragged(tiling.parallel)), z3.Not(_one_vector_each(tiling)))
    count = 1 if op.accumulates or op.epilogue else z3.If(second, 2, 1)
    buffers = [buffer(tiling, "result", op.out, z3.If(promoted, count, 0))]
    if op.accumulates:
        staged = z3.And(_in_place(op), z3.Not(promoted))
        accumulator = buffer(tiling, "accumulator", op.out, z3.If(staged, 1, 0))
        role = packed_role(op, op.out.loops[-1])
        if role in ("m", "n"):
            # It has the intrinsic's shape, so each run of lanes is a row, with padding of its own.
            columns = property_of_chosen("accumulator_rows" if role == "m" else "n")
            accumulator = attrs.evolve(accumulator, rows=tiling.result_elements / columns, columns=columns)
        buffers.append(accumulator)
    return buffers


def _result_rules(tiling: Tiling) -> Iterator[Rule]:
    op = tiling.op
    if op.accumulates:
        yield Rule(
            id="accumulator-conversion",
            kind=Kind.COMPILER,
            formula=z3.Or(z3.Bool(CONVERT), chosen(lambda intrinsic: intrinsic.family != "NV_MMA_SYNC")),
            message=f"{{intrinsic}} cannot add to an existing tensor in place: add {CONVERT}",
            reason="IREE fails to bufferize it, and so always sets this key for NVIDIA's intrinsics.",
            source="IREE 3.14 on CUDA: ConfigUtils.cpp",
        )


def _read(op: Op, direct: bool, config: Config) -> Reading:
    reader = Reader(op, config, ["subgroup", "padding"])
    reader.tiles(k_in_intrinsics=True)
    for at, tile, place in reader.entries("subgroup"):
        name = op.names[at]
        if op.loops[at].parallel:
            whole = max(1, int(reader.values[f"tile_{name}"]) // reader.native(at))
            reader.put(f"subgroup_tile_{name}", tile or whole, *place)
        elif tile:
            reader.put(f"subgroup_tile_{name}", tile, *place)
    reader.beyond("subgroup", "extra_subgroup_tile")
    if not any(reader.integers("subgroup")):
        reader.put(
            "subgroup_tiles_missing", 1, "lowering", *(["subgroup"] if "subgroup" in config.lowering else [])
        )
    padding.read(reader)
    if op.accumulates:
        reader.put(CONVERT, CONVERT in config.lowering, "lowering", CONVERT)
    if direct:
        direct_load.read(reader)
    else:
        reader.refuse_promotion_types("but for f16 and bf16 on gfx950")
    return reader.reading


def _write(op: Op, values: Values) -> Config:
    tiles = list(per_loop(op, values, "subgroup_tile", parallel=True))
    for at in op.positions("b"):
        # As IREE writes it: 0 where subgroups do not share out the batches.
        if tiles[at] == values[f"tile_{op.names[at]}"] and INTRINSICS[str(values["intrinsic"])].b == 1:
            tiles[at] = 0
    own: dict[str, Setting] = {"subgroup": tuple(tiles), **padding.written(op, values)}
    if values.get(CONVERT):
        own[CONVERT] = None
    if values.get("direct_load"):
        own["promotion_types"] = direct_load.promotion_types(values)
    return notation.write(NAME, op, values, own)


PIPELINE = Pipeline(name=NAME, backend="llvmgpu", apis=frozenset({"cuda", "hip"}), encode=encode)
