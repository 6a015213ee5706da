"""Attention whose two matmuls use matrix intrinsics. The subgroups share out the queries."""

from collections.abc import Iterator
from typing import Self

import attrs
import z3

from .....solver.errors import UnsupportedError
from .....solver.problem import Kind, Knob, Rule, Values
from .....targets.target import Target
from ....buffers import Buffer
from ....encoder import Encoder, Formulation
from ....encoding import Reading
from ....kernels.kernel import Kernel, Operand
from ....launch import SUBGROUP_SIZE
from ....parts import Part, ceil_div, loop_knob, product, size, tile
from ....rule_types import Evidence, RuleType
from ....schedule import Schedule, Traits
from ...config import Attribute, Config, Setting
from ...release import IREE
from ..basis import read_basis, subgroup_rules
from ..copy_layout import copy_layout
from ..knobs import BANK_PADDING, PREFETCH_STAGES, THREADS
from ..launch import launch_rules
from ..matrix.device import intrinsic_rules
from ..matrix.intrinsics import (
    INTRINSIC,
    INTRINSICS,
    Intrinsic,
    chosen,
    is_mma_sync,
    is_sparse,
    property_of_chosen,
)
from ..matrix.notation import intrinsic_of, mma_kind
from ..matrix.tiling import SUBGROUPS_DIVIDE_TILE, TILE_HOLDS_INTRINSICS, prefetch_rules, prefetched_stages
from ..matrix.unrolling import each_at_most
from ..memory import memory, row_padding
from ..reader import Reader, pipeline_options, promoted_by_threads, reader_rules, refuse_unknown
from .masks import (
    MASKED_RANGE,
    combined_mask_rules,
    dynamic_key_rules,
    is_partial,
    masked_tile_rules,
    rounded_up,
    shared_indices,
)
from .matmuls import (
    FLUSHES_DENORMALS,
    MATMULS,
    NAME,
    loops_of,
    matmul_basis,
    matmul_configs,
    read_tiles,
    require_modelled_attention,
    tiled_loops,
    tiles,
    whole_tile_rules,
    written_tiles,
)

KEYS = ("workgroup", "reduction", "promote_operands", "promotion_types")
MATMUL_KEYS = ("mma_kind", "subgroup_basis", "promote_operands", "promotion_types")
CHOICES = {"qk": attrs.evolve(INTRINSIC, name="qk_intrinsic"), "pv": INTRINSIC}
COLUMN_MAJOR = Knob("col_major", boolean=True)
INPUTS = ("query", "key", "value")
# For each input's knob: the matmul that reads it, and as which operand.
PROMOTED = {
    Knob(f"promote_{name}", boolean=True, default=True): place
    for name, place in zip(INPUTS, [("qk", 0), ("qk", 1), ("pv", 1)], strict=True)
}
_SOURCE = f"{IREE} on CUDA and HIP: setAttentionIntrinsicBasedVectorDistributionConfig, GPUVectorAlloc.cpp"

PAIRED_INTRINSICS = RuleType(
    id="attention-intrinsics",
    kind=Kind.SCOPE,
    reason=(
        "IREE pairs only plain intrinsics of one height. Other pairs pass each row's maximum and sum "
        "through further buffers, which are not modelled."
    ),
    source=_SOURCE,
    evidence=Evidence.CHOSEN,
    follows=("intrinsic-offered", "intrinsic-types"),
)
SQUARE_INTRINSIC = RuleType(
    id="column-major",
    kind=Kind.COMPILER,
    reason="col_major swaps an intrinsic's operands, which needs a square intrinsic.",
    source=_SOURCE,
    evidence=Evidence.SOURCE,
)
SUMS = RuleType(
    id="unrolled-size/attention-sums",
    kind=Kind.SCOPE,
    reason=(
        "A thread keeps its part of the scores and of the result in registers. With many, registers spill "
        "and the compile is slow."
    ),
    source=f"Compile times of {IREE}",
    evidence=Evidence.FITTED,
    follows=("positive-size", "subgroups-divide-tile"),
)
READS = RuleType(
    id="unrolled-size/attention-reads",
    kind=Kind.SCOPE,
    reason=(
        "IREE unrolls all that a thread reads of the query, the key and the value in one step. The "
        "compile time grows quickly with it."
    ),
    source=f"Compile times of {IREE}",
    evidence=Evidence.FITTED,
    follows=("positive-size", "subgroups-divide-tile"),
)


@attrs.frozen(kw_only=True)
class AttentionWithIntrinsics(Encoder[Config]):
    @classmethod
    def of(cls, op: Kernel, targets: tuple[Target, ...]) -> Self:
        require_modelled_attention(op)
        if not op.positions("m"):
            raise UnsupportedError("attention with a single query takes no matrix intrinsic")
        return super().of(op, targets)

    def formulate(self, target: Target) -> Formulation:
        op, extents, subgroups = self.op, tiles(self.op), _subgroups(self.op)
        head = op.positions("k1")[-1]
        extents[head] = rounded_up(op, head, _side("qk", "k"))
        shares = [
            each / subgroups[at].variable if at in subgroups else each for at, each in enumerate(extents)
        ]
        promoted = [knob.variable for knob in PROMOTED]

        def buffer(name: str, operand: Operand, present: z3.BoolRef) -> Buffer:
            return Buffer(name, operand, tuple(extents[at] for at in operand.loops), z3.If(present, 1, 0))

        inputs = list(map(buffer, INPUTS, op.operands, promoted))
        # The weights stay in registers only where the first matmul leaves them as the second one reads them.
        in_registers = z3.If(COLUMN_MAJOR.variable, _suits_column_major(), chosen(is_mma_sync))
        buffers = [*inputs, buffer("weights", op.contractions[1].lhs, z3.Not(in_registers))]
        own = [
            *intrinsic_rules(op.contractions[0], target, CHOICES["qk"]),
            *intrinsic_rules(op.contractions[1], target, CHOICES["pv"]),
            *_tile_rules(op, extents),
            *combined_mask_rules(op, extents, {each.name: each.count > 0 for each in buffers}),
            *dynamic_key_rules(
                op, extents, inputs[0].count > 0, CHOICES["qk"].variable == CHOICES["pv"].variable
            ),
            *_share_rules(op, shares),
            *_choice_rules(),
            *_unrolling_rules(op, shares),
            *subgroup_rules(list(subgroups.values())),
            *prefetch_rules(),
            *(copy_layout(op, extents, each.name, each.operand, each.count > 0) for each in inputs),
        ]
        steps = product(ceil_div(size(op, at), tile(op, at)) for at in op.positions("k2"))
        schedule = Schedule(
            op=op,
            tiles=extents,
            shares=shares,
            threads=THREADS.variable,
            subgroup_size=SUBGROUP_SIZE.variable,
            natives={side: _side("pv", side) for side in "mnk"},
            staged=promoted,
            row_padding=row_padding(target, buffers),
            traits=Traits(
                distributes_vectors=True,
                masked=z3.Or([is_partial(op, at) for at in _innermost(op)]),
                stages=prefetched_stages(target, steps, promoted),
                staged_result=z3.Not(in_registers),
            ),
        )
        launch = launch_rules(op, target, extents, THREADS.variable)
        rules = Part(own) + reader_rules(NAME) + launch + memory(target, buffers)
        return Formulation(knobs=list(self._knobs()), rules=rules, schedule=schedule)

    def _knobs(self) -> Iterator[Knob]:
        op, subgroups = self.op, _subgroups(self.op).values()
        yield INTRINSIC
        yield CHOICES["qk"].with_default(INTRINSIC.variable)
        innermost = _innermost(op)
        yield from (loop_knob(op, at).with_default(None if at in innermost else 1) for at in tiled_loops(op))
        yield from subgroups
        yield THREADS.with_default(product(knob.variable for knob in subgroups) * SUBGROUP_SIZE.variable)
        yield SUBGROUP_SIZE.with_default(property_of_chosen("subgroup_size"))
        yield COLUMN_MAJOR.with_default(_suits_column_major())
        yield from (*PROMOTED, PREFETCH_STAGES, BANK_PADDING)

    def read(self, config: Config) -> Reading:
        op, subgroups = self.op, _subgroups(self.op)
        reader = Reader(op, config, KEYS)
        promoted_by_threads(config.lowering, range(len(INPUTS)))  # the two matmuls' own lists decide
        read_tiles(reader, "reduction")
        layouts = set()
        for matmul, lowering in matmul_configs(config):
            refuse_unknown(f"{matmul}_attrs", lowering, MATMUL_KEYS)
            kind, loops = lowering.get("mma_kind"), loops_of(op, matmul)
            intrinsic = intrinsic_of(kind, NAME)
            assert isinstance(kind, Attribute)
            refuse_unknown("mma_kind", kind.settings, [COLUMN_MAJOR.name])
            counts = dict(zip(loops, read_basis(lowering, "subgroup_basis", len(loops)), strict=True))
            if kind.name != mma_kind(intrinsic).name or any(
                counts[at] != 1 for at in counts.keys() - subgroups
            ):
                raise UnsupportedError(
                    "attention is modelled with subgroups along M alone, "
                    "and each intrinsic in its own attribute"
                )
            layouts.add((bool(kind.settings.get(COLUMN_MAJOR.name)), *(counts[at] for at in subgroups)))
            reader.put(CHOICES[matmul].name, intrinsic.name, "decomposition", matmul, "mma_kind")
            promoted = promoted_by_threads(lowering, _promotable(matmul))
            for operand, knob in _promotable(matmul).items():
                reader.put(knob.name, operand in promoted, "decomposition", matmul)
        if len(layouts) > 1:
            raise UnsupportedError(
                "attention is modelled where both matmuls have the same subgroups and the same col_major"
            )
        for knob, value in zip([COLUMN_MAJOR, *subgroups.values()], layouts.pop(), strict=True):
            key = "mma_kind" if knob is COLUMN_MAJOR else "subgroup_basis"
            reader.put(knob.name, value, "decomposition", "pv", key)
        _round_up_whole_loops(reader, intrinsic)
        reader.workgroup()
        reader.subgroup_size(intrinsic.subgroup_size)
        reader.prefetch_stages()
        reader.bank_padding()
        return reader.reading

    def write(self, values: Values) -> Config:
        op = self.op
        counts = {at: int(values[knob.name]) for at, knob in _subgroups(op).items()}
        settings = {COLUMN_MAJOR.name: True} if values[COLUMN_MAJOR.name] else {}

        def promotion(knobs: dict[int, Knob]) -> dict[str, Setting]:
            operands = tuple(at for at, knob in knobs.items() if values[knob.name])
            return {"promote_operands": operands} if operands else {}

        return Config(
            pipeline=NAME,
            backend="llvmgpu",
            lowering=written_tiles(op, values, "reduction") | promotion(dict(enumerate(PROMOTED))),
            workgroup_size=(int(values[THREADS.name]), 1, 1),
            subgroup_size=int(values["subgroup_size"]),
            options=pipeline_options(values) | FLUSHES_DENORMALS,
            decomposition={
                matmul: {
                    "mma_kind": mma_kind(INTRINSICS[str(values[CHOICES[matmul].name])], **settings),
                    "subgroup_basis": matmul_basis(op, matmul, counts),
                    **promotion(_promotable(matmul)),
                }
                for matmul in MATMULS
            },
        )


def _subgroups(op: Kernel) -> dict[int, Knob]:
    return {at: loop_knob(op, at, "subgroups").with_default(1) for at in op.positions("m")}


def _innermost(op: Kernel) -> list[int]:
    """The loops of M, N and K2 that the intrinsics lie along."""
    return [op.positions(role)[-1] for role in ("m", "n", "k2")]


def _round_up_whole_loops(reader: Reader, intrinsic: Intrinsic) -> None:
    """IREE pads a tile that is a whole loop, until each subgroup has whole intrinsics."""
    op = reader.op
    m, n, _ = _innermost(op)
    subgroups = max(1, int(reader.values[_subgroups(op)[m].name]))
    for at, side, count in ((m, intrinsic.m, subgroups), (n, intrinsic.n, 1)):
        name, loop = loop_knob(op, at).name, op.loops[at]
        share = -(-loop.size // (side * count)) * side
        # A subgroup without any work is a mistake, which the tile as written shows best.
        if not loop.dynamic and reader.values[name] == loop.size and share * (count - 1) < loop.size:
            reader.values[name] = share * count


def _promotable(matmul: str) -> dict[int, Knob]:
    """The knobs that promote a matmul's operands, by operand number."""
    return {operand: knob for knob, (reader, operand) in PROMOTED.items() if reader == matmul}


def _side(matmul: str, name: str) -> z3.ArithRef:
    """The m, n or k of a matmul's intrinsic."""
    return property_of_chosen(name, CHOICES[matmul])


def _suits_column_major() -> z3.BoolRef:
    """Whether the intrinsic's transposed result is laid out as its operand is."""

    def alike(intrinsic: Intrinsic) -> bool:
        # An MFMA gives each lane runs of 4 results, so each lane must also take 4 elements of an operand.
        four_each = intrinsic.m * intrinsic.k == 4 * intrinsic.subgroup_size
        return intrinsic.family == "WMMAR4" or (intrinsic.family == "MFMA" and four_each)

    return chosen(alike)


def _tile_rules(op: Kernel, extents: list[z3.ArithRef]) -> Iterator[Rule]:
    m, n, keys = innermost = _innermost(op)
    yield from whole_tile_rules(op, [at for at in tiled_loops(op) if at not in innermost])
    yield from masked_tile_rules(op, m, _side("pv", "m"), _subgroups(op)[m].variable)
    yield from masked_tile_rules(op, n, _side("pv", "n"))
    yield from masked_tile_rules(op, keys, _side("pv", "k"))
    yield MASKED_RANGE(
        z3.Not(z3.And(is_partial(op, m), is_partial(op, n))),
        "tilesat models a partial tile along only one of M and N: use tiles that divide one of them",
    )
    sides = {"m": ("pv", "m"), "n": ("pv", "n"), "k1": ("qk", "k"), "qk": ("qk", "n"), "pv": ("pv", "k")}
    yield shared_indices(op, extents, {name: _side(*side) for name, side in sides.items()})


def _share_rules(op: Kernel, shares: list[z3.ArithRef]) -> Iterator[Rule]:
    """Unlike in a matmul, the subgroups divide the tile first, and the intrinsics then divide each share."""
    for at, count in _subgroups(op).items():
        knob = loop_knob(op, at)
        rule = SUBGROUPS_DIVIDE_TILE(
            knob.variable % count.variable == 0,
            f"{knob} = {{{knob}:,}} cannot be shared equally among {{{count}:,}} subgroups",
        )
        yield attrs.evolve(rule, follows=("positive-size",))
    sides = [("pv", "m", "m"), ("qk", "n", "k2"), ("pv", "k", "k2"), ("pv", "n", "n")]
    for matmul, side, role in sides:
        at = op.positions(role)[-1]
        rule = TILE_HOLDS_INTRINSICS(
            shares[at] % _side(matmul, side) == 0,
            f"a subgroup takes {{share:,}} elements of {op.names[at].upper()} in a step, which is not a "
            f"multiple of the {{native}} that {{{CHOICES[matmul]}}} covers",
            shows={"share": shares[at], "native": _side(matmul, side)},
        )
        yield attrs.evolve(rule, follows=(*rule.follows, SUBGROUPS_DIVIDE_TILE.id))


def _choice_rules() -> Iterator[Rule]:
    plain = [chosen(lambda each: each.b == 1 and not is_sparse(each), knob) for knob in CHOICES.values()]
    yield PAIRED_INTRINSICS(
        z3.And(*plain, _side("qk", "m") == _side("pv", "m")),
        "attention is modelled with two plain intrinsics of one height, "
        "not with {qk_intrinsic} and {intrinsic}",
    )
    yield SQUARE_INTRINSIC(
        z3.Not(z3.And(COLUMN_MAJOR.variable, chosen(is_mma_sync))),
        "{intrinsic} has no column-major form: take col_major out of both mma_kinds",
    )


def _unrolling_rules(op: Kernel, shares: list[z3.ArithRef]) -> Iterator[Rule]:
    lanes = SUBGROUP_SIZE.variable
    scores, sums = (product(shares[at] for at in each.out.loops) for each in op.contractions)
    read = z3.Sum([product(shares[at] for at in each.loops) for each in op.operands[:3]])
    yield each_at_most(SUMS, scores + sums, lanes, "each thread holds {each:,} scores and sums")
    yield each_at_most(READS, read, lanes, "each thread reads {each:,} elements in one step")
