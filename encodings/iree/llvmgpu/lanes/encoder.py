"""VectorDistribute for matvecs and reductions: the lanes share a sum, and add it up at the end."""

from collections.abc import Iterator
from typing import Self

import attrs
import z3

from .....solver.errors import UnsupportedError
from .....solver.problem import Kind, Knob, Rule, Values
from .....solver.smt.integers import choose
from .....targets.target import Target
from ....buffers import Buffer
from ....dynamic import whole_tiles
from ....encoder import Encoder, Formulation
from ....encoding import Reading
from ....kernels.kernel import Kernel
from ....launch import SUBGROUP_SIZE, in_scope, positive
from ....parts import Part, least, loop_knob, parallel_loops, product, reduction_loops, size, tile
from ....rule_types import Evidence, RuleType
from ....schedule import Schedule, Traits
from ...budgets import at_most
from ...config import Config, Setting
from ...release import IREE
from ...tiles import cut_to_loop, divides_loop, tile_range
from ..basis import (
    lane_rules,
    lanes_gather_subgroups,
    layout_divides,
    read_basis,
    subgroup_rules,
    vector_rules,
    write_basis,
)
from ..constants import constant_rules
from ..knobs import BANK_PADDING, THREADS
from ..launch import launch_rules
from ..memory import memory
from ..producers import producer_rules
from ..reader import Reader, per_loop, pipeline_options, reader_rules
from .companions import companion_configs, require_same_layouts
from .layout import LEVELS, Layout
from .masks import mask_rules
from .sums import ends_in_combiner, sum_rules

NAME = "VectorDistribute"
KEYS = ("workgroup", "partial_reduction", *LEVELS.values())
LARGEST_STEP, LARGEST_TILE, WIDEST_VECTOR = 16384, 256, 16

PARTIAL_SUMS = RuleType(
    id="unrolled-size/lane-sums",
    kind=Kind.SCOPE,
    reason=(
        "A lane keeps a partial sum for each element that it reads in one step, and IREE unrolls them "
        "all. With many, registers spill and the compile is slow."
    ),
    source=f"Compile times of {IREE}",
    evidence=Evidence.FITTED,
    follows=("positive-size", "layout-divides-tile"),
)
RESULTS = RuleType(
    id="unrolled-size/lane-results",
    kind=Kind.SCOPE,
    reason=(
        "The lanes add up each result with a chain of shuffles of its own, and IREE unrolls them all. "
        "With many, the compile is slow."
    ),
    source=f"Compile times of {IREE}",
    evidence=Evidence.FITTED,
    follows=("positive-size", "layout-divides-tile"),
)


@attrs.frozen(kw_only=True)
class OnLanes(Encoder[Config]):
    @classmethod
    def of(cls, op: Kernel, targets: tuple[Target, ...]) -> Self:
        parallel = len(parallel_loops(op))
        if parallel == len(op.loops) or any(loop.parallel for loop in op.loops[parallel:]):
            raise UnsupportedError(f"{NAME} on lanes is modelled for an op whose last loops are reductions")
        if any(len(index) > 1 for each in op.operands for index in each.indices) or len(op.results) > 1:
            raise UnsupportedError(
                f"{NAME} on lanes is not modelled for {op.description} with a window or several sums"
            )
        if not all(map(ends_in_combiner, (op.body, *(each.body for each in op.reductions)))):
            raise UnsupportedError(
                f"{NAME} on lanes is modelled for a reduction that ends in one plain op, such as an addition"
            )
        return super().of(op, targets)

    def formulate(self, target: Target) -> Formulation:
        op, layout, loops = self.op, Layout(self.op), range(len(self.op.loops))
        tiles = [tile(op, at) for at in loops]
        lanes, subgroups = (
            [layout.count(level, at) for at in reduction_loops(op)] for level in ("lanes", "subgroups")
        )
        # Subgroups that share a sum leave their parts of it in shared memory.
        shape = (*(tiles[at] for at in op.out.loops), *subgroups)
        buffers = [
            Buffer(f"sums{at or ''}", each, shape, choose(product(subgroups) > 1, 1, 0))
            for at, each in enumerate((op.out, *(each.result for each in op.reductions)))
        ]
        own = [
            *_tile_rules(layout),
            *mask_rules(layout),
            *sum_rules(layout, target),
            *constant_rules(op, target, tiles, None),
            *lane_rules(layout.knobs("lanes"), target, may_idle=_too_short_for_more_lanes(layout)),
            *subgroup_rules(layout.knobs("subgroups")),
            lanes_gather_subgroups(lanes, subgroups),
        ]
        schedule = Schedule(
            op=op,
            tiles=tiles,
            shares=layout.shares,
            runs=[layout.count("thread_tile", at) for at in loops],
            threads=THREADS.variable,
            subgroup_size=SUBGROUP_SIZE.variable,
            traits=Traits(
                distributes_vectors=True,
                masked=z3.Not(z3.And([whole_tiles(op, at, tiles[at]) for at in loops])),
            ),
        )
        launch = launch_rules(op, target, tiles, THREADS.variable)
        return Formulation(
            knobs=list(self._knobs(layout)),
            rules=reader_rules(NAME) + Part(own) + launch + memory(target, buffers),
            schedule=schedule,
        )

    def _knobs(self, layout: Layout) -> Iterator[Knob]:
        last, subgroup_size = layout.loops[-1], SUBGROUP_SIZE.variable
        for at in range(len(self.op.loops)):
            yield loop_knob(self.op, at).with_default(None if at == last else 1)
        spare_lanes = subgroup_size / product(knob.variable for knob in layout.knobs("lanes")[:-1])
        for at in layout.loops:
            for level in LEVELS:
                yield layout.knob(level, at).with_default(
                    spare_lanes if (level, at) == ("lanes", last) else 1
                )
        yield THREADS.with_default(
            product(knob.variable for knob in layout.knobs("subgroups")) * subgroup_size
        )
        yield SUBGROUP_SIZE.with_default(self.unnamed_subgroup_size)
        yield BANK_PADDING

    def read(self, config: Config) -> Reading:
        op, layout = self.op, Layout(self.op)
        reader = Reader(op, config, KEYS)
        for key, parallel in (("workgroup", True), ("partial_reduction", False)):
            reader.reject_tiles_on_wrong_loops(key, parallel=parallel)
            for at, written, place in reader.entries(key):
                if op.loops[at].parallel == parallel:
                    if not written and (op.loops[at].dynamic or not parallel):
                        raise UnsupportedError(
                            f"{key} is modelled only with a tile for {op.names[at].upper()}"
                        )
                    value = cut_to_loop(op, at, written) if parallel else written
                    reader.put(loop_knob(op, at).name, value, *place)
        for level, key in LEVELS.items():
            if key == "thread":
                counts = tuple(count or 1 for count in reader.integers(key))
            else:
                counts = read_basis(config.lowering, key, len(op.loops))
            elsewhere = [count for at, count in enumerate(counts) if at not in layout.loops]
            if len(counts) != len(op.loops) or any(count > 1 for count in elsewhere):
                raise UnsupportedError(
                    f"{key} is modelled on the reduction loops and the innermost parallel one"
                )
            for at in layout.loops:
                reader.put(layout.knob(level, at).name, counts[at], "lowering", key)
        require_same_layouts(op, config)
        reader.workgroup()
        reader.subgroup_size(self.unnamed_subgroup_size)
        reader.bank_padding()
        return reader.reading

    def write(self, values: Values) -> Config:
        op = self.op

        def listed(level: str) -> list[int]:
            return [int(values.get(f"{level}_{name}", 1)) for name in op.names]

        vectors = zip(listed("thread_tile"), op.loops, strict=True)
        lowering: dict[str, Setting] = {
            "workgroup": per_loop(op, values, "tile", parallel=True),
            "partial_reduction": per_loop(op, values, "tile", parallel=False),
            "thread": tuple(0 if loop.parallel and size == 1 else size for size, loop in vectors),
            "lane_basis": write_basis(listed("lanes")),
            "subgroup_basis": write_basis(listed("subgroups")),
        }
        return Config(
            pipeline=NAME,
            backend="llvmgpu",
            lowering=lowering,
            workgroup_size=(int(values["workgroup_x"]), 1, 1),
            subgroup_size=int(values["subgroup_size"]),
            options=pipeline_options(values),
            companions=companion_configs(op, lowering),
        )


def _too_short_for_more_lanes(layout: Layout) -> z3.BoolRef:
    """Whether the threads read the largest power of two that divides the last loop, once in each step."""
    op, last = layout.op, layout.loops[-1]
    once = [tile(op, at) == layout.span(at) for at in reduction_loops(op)]
    return z3.And(
        *once, whole_tiles(op, last, tile(op, last)), z3.Not(whole_tiles(op, last, 2 * tile(op, last)))
    )


def _tile_rules(layout: Layout) -> Iterator[Rule]:
    op, shares = layout.op, layout.shares
    for at, loop in enumerate(op.loops):
        if loop.parallel:
            yield positive(loop_knob(op, at))
            yield in_scope(loop_knob(op, at), 1, least(size(op, at), LARGEST_TILE))
            yield divides_loop(op, at)
        else:
            yield from tile_range(op, at, least(2 * size(op, at) - 1, LARGEST_STEP), beyond=True)
    for at in layout.loops:
        yield from vector_rules(layout.knob("thread_tile", at), WIDEST_VECTOR)
        yield layout_divides(op.names[at], tile(op, at), [layout.knob(level, at) for level in LEVELS])
    yield from producer_rules(op, shares)
    advice = "tilesat models up to {bound:,}: use smaller tiles"
    sums = product(shares) * (1 + len(op.companions))  # each companion is unrolled as the main op is
    over_all_ops = " over all the ops of the dispatch" if op.companions else ""
    yield at_most(
        PARTIAL_SUMS, sums, f"each thread holds {{quantity:,}} partial sums{over_all_ops}; " + advice
    )
    results = product(shares[at] for at in parallel_loops(op))
    yield at_most(RESULTS, results, "each thread holds {quantity:,} results; " + advice)
