"""TileAndFuse without an intrinsic: each thread computes a tile of its own, of any kind of op."""

from collections.abc import Iterator
from math import prod
from typing import ClassVar, Self

import attrs
import z3

from .....solver.errors import UnsupportedError
from .....solver.problem import Knob, Values
from .....targets.target import Target
from ....encoder import Encoder, Formulation
from ....encoding import Reading
from ....kernels.kernel import Kernel
from ....launch import SUBGROUP_SIZE, unnamed_subgroup_size
from ....parts import Part, loop_knob, parallel_loops
from ....schedule import Schedule, Traits
from ...config import Config, Setting
from ...tiles import cut_to_loop
from ..constants import constant_rules
from ..copies import scalar_copies
from ..gathers import Gather, as_gathering_matmul
from ..knobs import BANK_PADDING
from ..launch import launch_rules
from ..memory import memory, row_padding
from ..packed import packed_step_rules
from ..producers import producer_rules
from ..products import convolution_order_rules, thread_order_rules
from ..reader import Reader, per_loop, pipeline_options, promoted_by_threads, reader_rules
from .promotion import passed_buffers, promotable, promoted_buffers, promotion_rules, stored_producer_rules
from .rows import row_rules
from .tiles import WRITTEN_THREADS, ThreadTiles, thread_tile, tile_rules, unrolling_rules

NAME = "TileAndFuse"
KEYS = ("workgroup", "thread", "reduction", "promote_operands", "promotion_types")


@attrs.frozen(kw_only=True)
class OnThreads(Encoder[Config]):
    implicit: ClassVar[bool] = False  # whether the op is a convolution that IREE turns into a matmul
    gather: Gather | None

    @classmethod
    def of(cls, op: Kernel, targets: tuple[Target, ...]) -> Self:
        op, gather = as_gathering_matmul(op) if cls.implicit else (op, None)
        if op.family == "attention" or op.on_buffers:
            usual = "Distribute" if op.on_buffers else "VectorDistribute"
            raise UnsupportedError(f"{NAME} is not modelled for {op.description}, which IREE gives {usual}")
        if not parallel_loops(op):
            raise UnsupportedError(f"{NAME} shares out parallel loops, and this op has none")
        return cls(op=op, unnamed_subgroup_size=unnamed_subgroup_size(targets), gather=gather)

    def formulate(self, target: Target) -> Formulation:
        op, tiling = self.op, ThreadTiles(self.op)
        buffers, choices = promoted_buffers(tiling) + passed_buffers(tiling), promotable(op)
        own = [
            *tile_rules(tiling),
            *producer_rules(op, tiling.shares),
            *packed_step_rules(op),
            *unrolling_rules(tiling, target, implicit=self.implicit),
            *promotion_rules(tiling, target, implicit=self.implicit),
            *stored_producer_rules(tiling),
            *thread_order_rules(op, tiling.shares),
            *convolution_order_rules(op, tiling.shares, tiling.unmasked),
            *row_rules(tiling, target),
            *constant_rules(op, target, tiling.tiles, tiling.shares),
        ]
        if op.family == "matmul":
            own.append(scalar_copies(op, tiling.tiles, tiling.threads, self.gather))
        if self.gather:
            own += self.gather.rules(op, tiling.tiles, tiling.threads)
        rules = (
            reader_rules(NAME, needs_subgroup_size=False)
            + Part(own, facts=[WRITTEN_THREADS])
            + launch_rules(op, target, tiling.tiles, tiling.threads)
            + memory(target, buffers)
        )
        schedule = Schedule(
            op=op,
            tiles=tiling.tiles,
            shares=tiling.shares,
            threads=tiling.threads,
            subgroup_size=SUBGROUP_SIZE.variable,
            staged=[
                choices[at][0].variable if at in choices else False for at in range(len(op.operands) + 1)
            ],
            row_padding=row_padding(target, buffers),
            traits=Traits(gathers=self.implicit, masked=z3.Not(tiling.unmasked)),
        )
        return Formulation(knobs=list(self._knobs()), rules=rules, schedule=schedule)

    def _knobs(self) -> Iterator[Knob]:
        op = self.op
        for at in range(len(op.loops)):
            yield loop_knob(op, at).with_default(1 if at < len(parallel_loops(op)) - 2 else None)
        yield from (thread_tile(op, at) for at in parallel_loops(op))
        yield SUBGROUP_SIZE.with_default(self.unnamed_subgroup_size)
        if choices := promotable(op):
            yield from (knob for knob, _ in choices.values())
            yield BANK_PADDING

    def read(self, config: Config) -> Reading:
        op = self.op
        reader = Reader(op, config, KEYS)
        if config.companions:
            raise UnsupportedError(f"{NAME} is modelled with a lowering_config on the main op alone")
        reader.reject_tiles_on_wrong_loops("thread", parallel=True)
        reader.reject_tiles_on_wrong_loops("reduction", parallel=False)
        if not any(reader.integers("thread")) or len(reader.integers("workgroup")) > len(op.loops):
            raise UnsupportedError(
                f"{NAME} is modelled with an mma_kind, or with a thread tile for each parallel loop"
            )
        # A workgroup tile on a reduction loop, which IREE's own configs have, is never read.
        for key in ("workgroup", "reduction"):
            for at, written, place in reader.entries(key):
                if op.loops[at].parallel == (key == "workgroup"):
                    reader.require_tile_if_dynamic(at, written)
                    reader.put(loop_knob(op, at).name, cut_to_loop(op, at, written), *place)
        for at, written, place in reader.entries("thread"):
            if op.loops[at].parallel:
                whole = int(reader.values[loop_knob(op, at).name])
                reader.put(thread_tile(op, at).name, min(written or whole, whole), *place)
        reader.workgroup(WRITTEN_THREADS.name)
        reader.put("subgroup_size", config.subgroup_size or self.unnamed_subgroup_size, "subgroup_size")
        choices = promotable(op)
        promoted = promoted_by_threads(config.lowering, choices)
        for at, (knob, _) in choices.items():
            reader.put(knob.name, at in promoted, *reader.place_of("promote_operands"))
        if choices:
            reader.bank_padding()
            if not promoted:  # the setting has no effect then, so both of its values read alike
                reader.values[BANK_PADDING.name] = True
        return reader.reading

    def write(self, values: Values) -> Config:
        op = self.op
        tiles, shares = (per_loop(op, values, knob, parallel=True) for knob in ("tile", "thread_tile"))
        lowering: dict[str, Setting] = {"workgroup": tiles, "thread": shares}
        if any(steps := per_loop(op, values, "tile", parallel=False)):
            lowering["reduction"] = steps
        if promoted := tuple(at for at, (knob, _) in promotable(op).items() if values[knob.name]):
            lowering["promote_operands"] = promoted
        count = prod(-(-tile // share) for tile, share in zip(tiles, shares, strict=True) if share)
        lanes = int(values["subgroup_size"])
        return Config(
            pipeline=NAME,
            backend="llvmgpu",
            lowering=lowering,
            workgroup_size=(-(-count // max(lanes, 1)) * lanes, 1, 1),
            subgroup_size=lanes,
            options=pipeline_options(values, implicit=self.implicit),
        )


@attrs.frozen(kw_only=True)
class ImplicitGemmOnThreads(OnThreads):
    implicit: ClassVar[bool] = True
