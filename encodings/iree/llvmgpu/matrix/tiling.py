"""How a config divides an op among workgroups, subgroups and intrinsics: what both pipelines share."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import attrs
import z3

from .....solver.errors import UnsupportedError
from .....solver.problem import Kind, Knob, Rule
from .....solver.smt.integers import choose
from .....targets.target import Target
from ....buffers import Buffer
from ....dynamic import static_tiles
from ....kernels.kernel import Kernel, Operand
from ....launch import SUBGROUP_SIZE, in_scope, positive
from ....parts import ceil_div, loop_knob, product, size
from ....rule_types import Evidence, RuleType
from ....schedule import Schedule, Traits
from ...release import IREE
from ...rewrites import as_direct_matmul
from ..copy_layout import vector_shape, widest_vector
from ..knobs import BANK_PADDING, PREFETCH_STAGES, PROMOTE, THREADS
from ..launch import workgroup_of_subgroups
from ..memory import row_padding
from .intrinsics import INTRINSIC, property_of_chosen

# IREE states the rules of its own search space in this file.
CONSTRAINTS = "IREE's LLVMGPUConstraintGenerator.cpp"
LARGEST_TILE = 4096
LARGEST_STEP = 128  # a reduction tile that counts intrinsics
MOST_PREFETCH_STAGES = 3

TILE_HOLDS_INTRINSICS = RuleType(
    id="tile-holds-intrinsics",
    kind=Kind.CONTRACT,
    reason=(
        "A tile is computed by whole intrinsics. IREE compiles a partial one, at times into wrong numbers."
    ),
    source=f"{CONSTRAINTS}; wrong results on an H100 with {IREE}",
    evidence=Evidence.DOCUMENTED,
    follows=("positive-size", "intrinsic-types"),
)
SUBGROUPS_DIVIDE_TILE = RuleType(
    id="subgroups-divide-tile",
    kind=Kind.CONTRACT,
    reason="Each subgroup computes the same whole number of intrinsics, and at least one.",
    source=f"{CONSTRAINTS}; wrong results on an H100 with {IREE}",
    evidence=Evidence.DOCUMENTED,
    follows=("positive-size", "tile-holds-intrinsics", "intrinsic-types"),
)
SUBGROUPS_ON_PARALLEL_LOOP = RuleType(
    id="subgroups-on-parallel-loop",
    kind=Kind.CONTRACT,
    reason=(
        "Subgroups share out the result. Nothing adds up the partial sums of subgroups that share a "
        "reduction loop."
    ),
    source=CONSTRAINTS,
    evidence=Evidence.DOCUMENTED,
)
STAGE_COUNT = RuleType(
    id="prefetch-stages",
    kind=Kind.CONTRACT,
    reason="The number of prefetch stages is a count.",
    source="IREE's #iree_gpu.pipeline_options",
    evidence=Evidence.DOCUMENTED,
)


def as_matmul(op: Kernel, pipeline: str) -> Kernel:
    """The op as a matmul that an intrinsic can compute. It raises UnsupportedError for any other op."""
    if op.family == "convolution":
        if any(index[0][1] != 1 for index in as_direct_matmul(op).lhs.indices):
            raise UnsupportedError("a convolution with a stride takes an intrinsic only as an implicit GEMM")
        if any(loop.dynamic and loop.role != "b" for loop in op.loops):
            raise UnsupportedError("a convolution takes an intrinsic with no dynamic size but the batch")
        op = as_direct_matmul(op)
    if op.family != "matmul":
        raise UnsupportedError(f"{op.description} takes no matrix intrinsic")
    for role in "mnk":
        if not op.positions(role):
            raise UnsupportedError(f"the op has no {role.upper()} loop, so no matrix intrinsic applies")
    if any(inner.parallel and not outer.parallel for outer, inner in pairwise(op.loops)):
        raise UnsupportedError(f"{pipeline} is modelled only for ops whose reduction loops come last")
    if op.companions:
        raise UnsupportedError("an intrinsic is not modelled in a dispatch with a second reduction")
    return op


def intrinsic_side(op: Kernel, at: int) -> str | None:
    """The side of the intrinsic that lies along this loop. IREE takes the last loop of each role."""
    role = op.loops[at].role
    return role if at == op.positions(role)[-1] and role in ("b", "m", "n", "k") else None


@attrs.frozen(eq=False, kw_only=True)
class Axis:
    """The terms that describe one loop and its tile."""

    at: int  # its place among the loops
    name: str
    parallel: bool
    batch: bool
    knob: Knob  # its tile
    size: z3.ArithRef
    native: z3.ArithRef | None  # the intrinsic's side, on the loops that it lies along
    extent: z3.ArithRef  # the elements that one workgroup, or one step of the reduction, covers
    in_intrinsics: bool  # whether its tile counts intrinsics, rather than elements
    whole: z3.BoolRef  # whether each tile has the same, static size

    @property
    def intrinsics(self) -> z3.ArithRef:
        """The intrinsics in one tile or, along any other loop, its rows."""
        return self.extent if self.native is None else self.extent / self.native

    @property
    def unit(self) -> str:
        """What `intrinsics` counts, for messages."""
        return "rows" if self.native is None else "intrinsics"

    def in_elements(self, intrinsics: z3.ArithRef) -> z3.ArithRef:
        return intrinsics if self.native is None else intrinsics * self.native


def has_partial_tile(axes: Sequence[Axis]) -> z3.BoolRef:
    """Whether one of these loops ends in a partial tile."""
    return z3.Not(z3.And([axis.whole for axis in axes]))


def axes_of(op: Kernel, *, k_in_intrinsics: bool) -> tuple[Axis, ...]:
    axes = []
    for at, (name, loop) in enumerate(zip(op.names, op.loops, strict=True)):
        role = intrinsic_side(op, at)
        native = property_of_chosen(role) if role else None
        knob = loop_knob(op, at)
        in_intrinsics = role == "k" and k_in_intrinsics
        extent = knob.variable * native if in_intrinsics else knob.variable
        axes.append(
            Axis(
                at=at,
                name=name,
                parallel=loop.parallel,
                batch=loop.role == "b",
                knob=knob,
                size=size(op, at),
                native=native,
                extent=extent,
                in_intrinsics=in_intrinsics,
                whole=static_tiles(op, at, extent),
            )
        )
    return tuple(axes)


@attrs.frozen(eq=False, slots=False)
class Tiling:
    """The terms that describe how subgroups share a workgroup's tile."""

    op: Kernel
    axes: tuple[Axis, ...]
    # Along each parallel loop: how many subgroups there are, and the elements that each of them takes.
    subgroups: tuple[z3.ArithRef, ...]
    shares: tuple[z3.ArithRef, ...]

    @cached_property
    def parallel(self) -> tuple[Axis, ...]:
        return tuple(axis for axis in self.axes if axis.parallel)

    @cached_property
    def reductions(self) -> tuple[Axis, ...]:
        return tuple(axis for axis in self.axes if not axis.parallel)

    @cached_property
    def extents(self) -> list[z3.ArithRef]:
        return [axis.extent for axis in self.axes]

    @cached_property
    def subgroup_count(self) -> z3.ArithRef:
        return product(self.subgroups)

    @cached_property
    def result_elements(self) -> z3.ArithRef:
        return product(axis.extent for axis in self.parallel)

    @cached_property
    def steps(self) -> z3.ArithRef:
        """The trips of the reduction loops."""
        return product(ceil_div(axis.size, axis.extent) for axis in self.reductions)

    def tile_of(self, operand: Operand) -> tuple[z3.ArithRef, ...]:
        return tuple(self.axes[loop].extent for loop in operand.loops)

    def schedule(self, target: Target, buffers: Sequence[Buffer], traits: Traits) -> Schedule:
        staged = [PROMOTE["lhs"].variable, PROMOTE["rhs"].variable]
        narrow, uneven = [], []
        for on, operand in zip(staged, self.op.operands, strict=False):
            tile = self.tile_of(operand)
            narrow.append(z3.And(on, vector_shape(tile, THREADS.variable, operand.element)[0] == 1))
            uneven.append(
                z3.And(on, product(tile) % (THREADS.variable * widest_vector(operand.element)) != 0)
            )
        return Schedule(
            op=self.op,
            tiles=self.extents,
            shares=[*self.shares, *(axis.extent for axis in self.reductions)],
            threads=THREADS.variable,
            subgroup_size=SUBGROUP_SIZE.variable,
            natives={side: property_of_chosen(side) for side in "bmnk"},
            staged=staged,
            row_padding=row_padding(target, buffers),
            traits=attrs.evolve(
                traits,
                stages=prefetched_stages(target, self.steps, staged),
                scalar_copies=z3.Or(narrow),
                uneven_copies=z3.Or(uneven),
            ),
        )


def matrix_knobs(tiling: Tiling, own: Sequence[Knob]) -> tuple[Knob, ...]:
    """A pipeline's knobs: its `own`, among those that both have."""
    return (
        INTRINSIC,
        *(axis.knob.with_default(_default_tile(axis)) for axis in tiling.axes),
        *own,
        THREADS.with_default(tiling.subgroup_count * SUBGROUP_SIZE.variable),
        SUBGROUP_SIZE.with_default(property_of_chosen("subgroup_size")),
        *PROMOTE.values(),
        PREFETCH_STAGES,
        BANK_PADDING,
    )


def _default_tile(axis: Axis) -> z3.ArithRef | int | None:
    return 1 if axis.native is None else axis.native if axis.batch else None


def _largest_tile(axis: Axis) -> z3.ArithRef:
    if axis.in_intrinsics:
        # For a sparse intrinsic, IREE takes up to twice the steps that cover K.
        twice = 2 * ceil_div(axis.size, axis.native)
        return choose(twice > LARGEST_STEP, LARGEST_STEP, twice)
    # A small loop may be padded up to one tile, as IREE pads to 32 or 128.
    return choose(axis.size > LARGEST_TILE, LARGEST_TILE, ceil_div(axis.size, 128) * 128)


def tiling_rules(tiling: Tiling) -> Iterator[Rule]:
    for axis in tiling.axes:
        yield positive(axis.knob)
        window = tiling.op.loops[axis.at].role in ("fd", "fh", "fw")
        yield in_scope(axis.knob, 1, 1 if window else _largest_tile(axis))
    yield from prefetch_rules()
    yield from workgroup_of_subgroups(tiling.subgroups)


def prefetch_rules() -> Iterator[Rule]:
    yield STAGE_COUNT(
        PREFETCH_STAGES.variable >= 0,
        "prefetch_num_stages is {prefetch_stages:,}; it cannot be negative, and 0 turns prefetching off",
    )
    yield attrs.evolve(in_scope(PREFETCH_STAGES, 0, MOST_PREFETCH_STAGES), follows=(STAGE_COUNT.id,))


def whole_intrinsics(axis: Axis) -> Rule:
    assert axis.native is not None
    return TILE_HOLDS_INTRINSICS(
        axis.extent % axis.native == 0,
        f"{axis.knob} is {{{axis.knob}:,}}, which is not a multiple of the {{native}} elements "
        f"that {{intrinsic}} covers along {axis.name.upper()}",
        shows={"native": axis.native},
    )


def buffer(tiling: Tiling, name: str, operand: Operand, count: z3.ArithRef) -> Buffer:
    return Buffer(name, operand, tiling.tile_of(operand), count)


def operand_buffers(tiling: Tiling) -> list[Buffer]:
    return [
        buffer(tiling, name, operand, choose(PROMOTE[name].variable, 1, 0))
        for name, operand in (("lhs", tiling.op.lhs), ("rhs", tiling.op.rhs))
    ]


def prefetched_stages(target: Target, steps: z3.ArithRef, staged: Sequence[z3.BoolRef]) -> z3.ArithRef | int:
    """IREE prefetches on ROCm alone, in a loop of three steps or more that stages all its operands."""
    asked = PREFETCH_STAGES.variable
    return choose(z3.And(asked > 1, steps > 2, *staged), asked, 0) if target.api == "hip" else 0
