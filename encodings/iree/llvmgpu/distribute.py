"""Distribute: IREE's pipeline for a copy between buffers, and for a reduction of a single row."""

from typing import Self

import attrs
import z3

from ....solver.errors import UnsupportedError
from ....solver.problem import Values
from ....solver.smt.bridge import term_of
from ....solver.terms.term import or_
from ....targets.target import Target
from ...buffers import Buffer
from ...encoder import Encoder, Formulation
from ...encoding import Reading
from ...kernels.kernel import Kernel
from ...launch import SUBGROUP_SIZE, grid, workgroup_limits
from ...parts import Part, loop_knob, parallel_loops, product, size, tile
from .. import scalar_loops
from ..config import Config
from ..tiles import REGULAR_TILE, tile_sizes
from .memory import memory

NAME = "Distribute"


@attrs.frozen(kw_only=True)
class Distribute(Encoder[Config]):
    @classmethod
    def of(cls, op: Kernel, targets: tuple[Target, ...]) -> Self:
        is_copy = op.family in ("copy", "elementwise") and op.loops and not op.fused
        if not (is_copy or _is_single_row(op)):
            raise UnsupportedError(
                f"{NAME} is modelled for a copy or an elementwise op alone in its dispatch, "
                "and for a reduction with no parallel loop"
            )
        return super().of(op, targets)

    def formulate(self, target: Target) -> Formulation:
        op = self.op
        schedule, threads = scalar_loops.schedule(op, SUBGROUP_SIZE.variable), scalar_loops.workgroup_size(op)
        rules = (
            _tile_rules(op)
            + memory(target, _intermediates(op))
            + self.subgroup(target).part
            + workgroup_limits(target, threads)
            + grid(op, target, schedule.tiles, threads[0])
        )
        knobs = [*scalar_loops.knobs(op), SUBGROUP_SIZE.with_default(self.unnamed_subgroup_size)]
        return Formulation(knobs=knobs, rules=rules, schedule=schedule)

    def read(self, config: Config) -> Reading:
        levels = tile_sizes(config)
        if len(levels) != 1 or config.options:
            raise UnsupportedError(f"{NAME} is modelled with one level of tile_sizes, and no options")
        alike = config.companions == (config.lowering,) * len(self.op.companions)
        if _is_single_row(self.op) and not (alike and config.workgroup_size == (1, 1, 1)):
            raise UnsupportedError(f"a single row is modelled on {NAME} with one thread, and no tiles")
        values, places = scalar_loops.read(self.op, config, levels[0])
        return Reading(
            values | {"subgroup_size": config.subgroup_size or self.unnamed_subgroup_size},
            places | {"subgroup_size": (("subgroup_size",),)},
        )

    def write(self, values: Values) -> Config:
        tiles = tuple(int(values[loop_knob(self.op, at).name]) for at in parallel_loops(self.op))
        return Config(
            pipeline=NAME,
            backend="llvmgpu",
            lowering={"tile_sizes": (tiles,)},
            workgroup_size=scalar_loops.written_size(self.op, values),
            subgroup_size=int(values["subgroup_size"]),
            companions=({"tile_sizes": (tiles,)},) * len(self.op.companions),
        )


def _is_single_row(op: Kernel) -> bool:
    return bool(op.loops) and not parallel_loops(op) and not op.is_dynamic and op.family != "attention"


def _tile_rules(op: Kernel) -> Part:
    """Where a tile has whole rows, IREE takes as many of them as fill its threads, regular or not."""
    part = scalar_loops.rules(op)
    whole_rows = term_of(z3.And([tile(op, at) == size(op, at) for at in parallel_loops(op)[-1:]]))
    rules = [
        attrs.evolve(rule, formula=or_(rule.term, whole_rows)) if rule.cause == REGULAR_TILE.id else rule
        for rule in part.rules
    ]
    return attrs.evolve(part, rules=rules)


def _intermediates(op: Kernel) -> list[Buffer]:
    """The tensors that one op of the dispatch passes to another. Each is kept whole in shared memory."""
    passed = [each.result for each in (*op.producers, *op.reductions)] + ([op.out] if op.epilogue else [])
    if op.members:  # these also list an op that feeds another producer
        read = sorted({at for each in op.members for at in each.sources})
        passed = [result for at in read for result in op.members[at].results]
    return [
        Buffer(
            f"tensor {number}",
            each,
            (product(size(op, at) for at in each.loops),),
            z3.IntVal(1),
            paddable=False,
        )
        for number, each in enumerate(passed, 1)
    ]
