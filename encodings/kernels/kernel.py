"""What a dispatch computes, as linalg describes it: loops, and tensors that those loops index."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from functools import cached_property
from math import prod
from typing import Literal, TypeAlias

import attrs

# One dimension of an operand, as a sum of (loop, coefficient): ((1, 2), (4, 1)) is d1 * 2 + d4.
Index: TypeAlias = tuple[tuple[int, int], ...]
Family: TypeAlias = Literal[
    "matmul",
    "convolution",
    "depthwise",
    "attention",
    "reduction",
    "pooling",
    "elementwise",
    "copy",
    "scatter",
]
CONVOLUTIONS = ("convolution", "depthwise")
REDUCTIONS = frozenset({"k", "fd", "fh", "fw", "ic", "k1", "k2", "r"})
MAX_DIMENSION = 2**31 - 1
USUAL_DYNAMIC_SIZE = 512


@attrs.frozen
class Bounds:
    """The sizes that a dynamic loop may have: the multiples of `divisor` from `least` to `most`."""

    least: int = 1
    most: int | None = None  # None where the program states no bound that a tensor could reach
    divisor: int = 1
    scale: int = 1  # where IREE has split a dimension, the elements of it that one iteration covers
    # Whether util.assume.int leaves out umax, after which IREE takes the size for possibly negative.
    wraps: bool = False

    def allows(self, size: int) -> bool:
        return size % self.divisor == 0 and self.least <= size <= (self.most or size)

    def nearest(self, dimension: int) -> int:
        """The least allowed size that covers a dimension of this many elements, or else the largest."""
        size = -(-max(-(-dimension // self.scale), self.least) // self.divisor) * self.divisor
        return min(size, self.most // self.divisor * self.divisor) if self.most else size


@attrs.frozen
class Loop:
    # Matmuls: b, m, n, k. Attention: b, m, n, k1, k2. Convolutions: b, g, od, oh, ow, oc, fd, fh, fw, ic,
    # where a depthwise channel is oc. Every other op has parallel loops, p, and reduction loops, r.
    role: str
    size: int  # for a dynamic loop, the size that estimates and runs assume
    dynamic: Bounds | None = None
    name: str = ""  # where a pipeline sees the loop in another role, the name that it had before

    @classmethod
    def of(cls, role: str, size: int | Bounds) -> Loop:
        return cls(role, size) if isinstance(size, int) else cls(role, size.nearest(USUAL_DYNAMIC_SIZE), size)

    @property
    def parallel(self) -> bool:
        return self.role not in REDUCTIONS

    @property
    def extent(self) -> int | Bounds:
        """Its size if that is static, and else the sizes that it may have."""
        return self.dynamic or self.size


@attrs.frozen
class Operand:
    """A tensor that an op reads or writes, as the op's loops index it."""

    element: str  # as stored, in MLIR's spelling: f16, i8, f8E4M3FNUZ
    indices: tuple[Index, ...]

    @property
    def loops(self) -> tuple[int, ...]:
        """The loops that index it, outermost dimension first."""
        return tuple(loop for index in self.indices for loop, _ in index)

    @property
    def is_projection(self) -> bool:
        """Whether each dimension is indexed by a single loop, without a stride or a window."""
        return all(len(index) == 1 and index[0][1] == 1 for index in self.indices)


@attrs.frozen
class Contraction:
    """out += lhs * rhs, summed over the loops that do not index out."""

    lhs: Operand
    rhs: Operand
    out: Operand


@attrs.frozen
class Fused:
    """Ops that share a kernel with its main op, taken together and indexed by that op's loops."""

    inputs: tuple[Operand, ...]  # the tensors that they read, besides what the kernel itself computes
    results: tuple[Operand, ...]
    body: tuple[str, ...]  # the scalar ops, such as arith.addf and arith.truncf
    # The main op's loops in the order in which the op that gives `result` has them, for the pipelines that
    # tile each op by position. It is empty if that is the main op's own order.
    loop_order: tuple[int, ...] = ()

    @property
    def result(self) -> Operand:
        return self.results[0]

    def mapped(self, change: Callable[[Operand], Operand]) -> Fused:
        inputs, results = tuple(map(change, self.inputs)), tuple(map(change, self.results))
        return attrs.evolve(self, inputs=inputs, results=results)

    def in_order(self, loops: Iterable[int]) -> Fused:
        """The same ops, with this `loop_order`."""
        order = tuple(loops)
        return attrs.evolve(self, loop_order=() if list(order) == sorted(order) else order)


@attrs.frozen
class Member:
    """One op of a formed dispatch as it stands there, for the pipelines that tile each op on its own."""

    loops: tuple[Index, ...]  # each of its own loops, in their order, in terms of the main op's loops
    parallel: tuple[bool, ...]  # of each of those
    inputs: tuple[Operand, ...]  # the tensors that it reads from memory
    sources: tuple[int, ...]  # the earlier members whose results it reads or adds to
    results: tuple[Operand, ...]
    stored: tuple[bool, ...]  # of each result, whether it leaves the dispatch
    body: tuple[str, ...]
    is_main: bool = False
    is_companion: bool = False
    captures: bool = False  # whether its body reads a tensor or a size from outside, as a gather does


@attrs.frozen
class Shift:
    """A tensor that is a slice of a larger one, and starts inside a row of it."""

    tensor: Operand
    offset: int  # in elements; 1 if it is not known
    row: int  # the larger tensor's last dimension; 0 if it is not known


class Relation(StrEnum):
    """How an op that is not read into a kernel bears on it."""

    SAME_DISPATCH = "same_dispatch"
    # The others are found in a program, where IREE has not formed the dispatches yet.
    FOLDED = "folded"  # a reshape, a cast or a constant that IREE may fold into the op
    SHARED_INIT = "shared_init"  # it computes the tensor that the op adds to, and other ops use that too
    COMPETING_REDUCTION = "competing_reduction"  # a later one that feeds the same epilogue, and so gets it
    SLICE = "slice"  # it cuts an operand out of a tensor, or puts the result into one


@attrs.frozen
class UnfusedOp:
    """An op beside the kernel that no Fused describes."""

    relation: Relation
    description: str  # its name and place


@attrs.frozen(kw_only=True, slots=False, cache_hash=True)
class Kernel:
    """A main op, with the ops that are fused before it and after it."""

    family: Family
    loops: tuple[Loop, ...]
    operands: tuple[Operand, ...]  # the tensors that the main op reads; attention: query, key, value, mask
    results: tuple[Operand, ...]
    body: tuple[str, ...] = ()  # its scalar ops, unless it is a contraction
    # Whether it adds to an existing tensor, rather than to one that a fill has just made.
    accumulates: bool = False
    producers: tuple[Fused, ...] = ()  # each computes the operand that is its result
    initializer: Fused | None = None  # what computes the tensor that it adds to, such as a broadcast bias
    reductions: tuple[Fused, ...] = ()  # others over the same loops, such as the maximum of a softmax
    epilogue: Fused | None = None
    # The fused ops that run along a reduction loop on their own, and so need a config too, in their order.
    companions: tuple[Literal["reduction", "elementwise", "producer"], ...] = ()
    unfused: tuple[UnfusedOp, ...] = ()
    shifts: tuple[Shift, ...] = ()
    constants: tuple[Operand, ...] = ()  # those of its operands that are constants inside its dispatch
    # Each op of a dump's dispatch but the fills, in their order, if there is more to it than the main op
    # and one op after that. A rewrite leaves this empty.
    members: tuple[Member, ...] = ()
    # Whether it stands in a formed dispatch. Until then IREE may still rewrite it: see rewrites.py.
    dispatched: bool = False
    generic: bool = False  # whether a program spells it as linalg.generic, though a named op would do
    scale: str = ""  # the element type of attention's scale
    on_buffers: bool = False  # whether it works on memrefs, as a copy into a padded tensor does
    by_address: bool = False  # whether it gets its buffers' addresses, and not Vulkan's descriptors
    i64_ops: tuple[str, ...] = ()  # the scalar ops of any of its bodies that take or give a 64-bit integer
    # Where one of its reductions sums a product, the summed loops along which a factor reads no other
    # element, as a constant, a scale for each row or a loop's index does not.
    invariant_factor_loops: tuple[int, ...] = ()
    # For each dimension of a convolution's image that is longer than its windows reach, as in a weight
    # gradient: the first loop along it, and how many elements at its end are never read.
    unread_rows: tuple[tuple[int, int], ...] = ()

    @cached_property
    def contractions(self) -> tuple[Contraction, ...]:
        """Its sums of products: one for a matmul or a convolution, two for attention, and else none."""
        if self.family == "attention":
            query, key, value = self.operands[:3]
            loops = [at for at, loop in enumerate(self.loops) if loop.role in ("b", "m", "k2")]
            indices = tuple(((at, 1),) for at in loops)
            return (
                Contraction(query, key, Operand("f32", indices)),
                Contraction(Operand(value.element, indices), value, attrs.evolve(self.out, element="f32")),
            )
        contracts = self.family in ("matmul", *CONVOLUTIONS)
        return (Contraction(self.lhs, self.rhs, self.out),) if contracts else ()

    @property
    def lhs(self) -> Operand:
        return self.operands[0]

    @property
    def rhs(self) -> Operand:
        return self.operands[1]

    @property
    def out(self) -> Operand:
        return self.results[0]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A name per loop, for knobs: its role, numbered where several share one (m0, m1, n, k)."""
        roles = [loop.name or loop.role for loop in self.loops]

        def numbered(at: int, role: str) -> str:
            separator = "_" if role[-1].isdigit() else ""
            return f"{role}{separator}{roles[:at].count(role)}"

        return tuple(numbered(at, role) if roles.count(role) > 1 else role for at, role in enumerate(roles))

    @property
    def description(self) -> str:
        """What it is, in plain words."""
        words = {
            "depthwise": "a depthwise convolution",
            "elementwise": "an elementwise op",
            "attention": "attention",
            "pooling": "a pooling op",
        }
        return words.get(self.family, f"a {self.family}")

    @property
    def is_dynamic(self) -> bool:
        return any(loop.dynamic for loop in self.loops)

    @property
    def dynamic_sizes(self) -> dict[str, int]:
        """The size that estimates and runs take for each dynamic dimension, before any split."""
        return {
            name.upper(): loop.size * loop.dynamic.scale
            for name, loop in zip(self.names, self.loops, strict=True)
            if loop.dynamic
        }

    @property
    def repeated_loops(self) -> tuple[int, ...]:
        """The parallel loops that index no operand, as are left where IREE has folded constant weights."""
        read = {at for operand in self.operands for at in operand.loops}
        return tuple(at for at, loop in enumerate(self.loops) if loop.parallel and at not in read)

    @property
    def has_permuted_companion(self) -> bool:
        """Whether a companion has the main op's loops in another order, and its config's lists too."""
        later = [self.epilogue] if self.epilogue and "elementwise" in self.companions else []
        return any(each.loop_order for each in (*self.reductions, *later))

    @property
    def fused(self) -> tuple[Fused, ...]:
        return (*self.producers, *self.reductions, *filter(None, [self.epilogue]))

    @property
    def tensors(self) -> tuple[Operand, ...]:
        """Every tensor that it reads or computes."""
        fused = (tensor for each in self.fused for tensor in (*each.inputs, *each.results))
        return (*self.operands, *self.results, *fused)

    @property
    def loaded(self) -> tuple[Operand, ...]:
        """The tensors that it reads from memory."""
        own = (tensor for operand in self.operands for tensor in self.sources(operand))
        later = (tensor for each in self.fused[len(self.producers) :] for tensor in each.inputs)
        initial = self.initializer.inputs if self.initializer else self.results if self.accumulates else ()
        return (*own, *initial, *later)

    @property
    def stored(self) -> tuple[Operand, ...]:
        """The tensors that it writes to memory."""
        return self.epilogue.results if self.epilogue else self.results

    @property
    def flops(self) -> int:
        """A multiply-add counts as two. Any other op does one operation per scalar op and iteration."""
        if not self.contractions:
            return self.count(range(len(self.loops))) * len(self.body)
        return sum(2 * self.count({*each.lhs.loops, *each.rhs.loops}) for each in self.contractions)

    def sources(self, operand: Operand) -> tuple[Operand, ...]:
        """The tensors in memory that an operand comes from: itself, or the inputs of its producer."""
        return next((each.inputs for each in self.producers if each.result == operand), (operand,))

    def positions(self, *roles: str) -> tuple[int, ...]:
        """The loops with these roles, outermost first."""
        return tuple(at for at, loop in enumerate(self.loops) if loop.role in roles)

    def count(self, loops: Iterable[int]) -> int:
        """The number of iterations that these loops make together."""
        return prod(self.loops[at].size for at in loops)

    def shape(self, operand: Operand) -> tuple[int, ...]:
        """The extent of each of the operand's dimensions that the loops reach."""
        return tuple(
            1 + sum((self.loops[loop].size - 1) * step for loop, step in index) for index in operand.indices
        )

    def static_shape(self, operand: Operand) -> tuple[int | None, ...]:
        """Its shape, with None for each dynamic dimension."""
        return tuple(
            None if any(self.loops[at].dynamic for at, _ in index) else size
            for index, size in zip(operand.indices, self.shape(operand), strict=True)
        )

    def mapped(self, change: Callable[[Operand], Operand]) -> Kernel:
        """The kernel with each of its tensors changed."""
        return attrs.evolve(
            self._with_fused(lambda each: each.mapped(change)),
            operands=tuple(map(change, self.operands)),
            results=tuple(map(change, self.results)),
            shifts=tuple(attrs.evolve(each, tensor=change(each.tensor)) for each in self.shifts),
            constants=tuple(map(change, self.constants)),
            members=(),
        )

    def _with_fused(self, change: Callable[[Fused], Fused]) -> Kernel:
        return attrs.evolve(
            self,
            producers=tuple(map(change, self.producers)),
            reductions=tuple(map(change, self.reductions)),
            initializer=self.initializer and change(self.initializer),
            epilogue=self.epilogue and change(self.epilogue),
        )

    def renumbered(self, loops: Iterable[Loop], places: Mapping[int, tuple[int, ...]]) -> Kernel:
        """The kernel over other loops. `places` gives the new loops that stand for each old one, if any."""

        def moved(operand: Operand) -> Operand:
            indices: list[Index] = []
            for index in operand.indices:
                if len(index) == 1:
                    indices += [((new, index[0][1]),) for new in places.get(index[0][0], ())]
                elif terms := [(new, step) for old, step in index for new in places.get(old, ())]:
                    indices.append(tuple(sorted(terms)))
            return Operand(operand.element, tuple(indices))

        def reordered(fused: Fused) -> Fused:
            return fused.in_order(new for old in fused.loop_order for new in places.get(old, ()))

        return attrs.evolve(
            self.mapped(moved)._with_fused(reordered),
            loops=tuple(loops),
            invariant_factor_loops=tuple(
                new for old in self.invariant_factor_loops for new in places.get(old, ())
            ),
            unread_rows=tuple(
                (new, rows) for old, rows in self.unread_rows for new in places.get(old, ())[-1:]
            ),
        )

    def at_size(self, dimension: int) -> Kernel:
        """The kernel with each dynamic dimension as near to this size as the program allows."""
        return self.resized(
            loop.dynamic.nearest(dimension) if loop.dynamic else loop.size for loop in self.loops
        )

    def resized(self, sizes: Iterable[int]) -> Kernel:
        loops = (attrs.evolve(loop, size=size) for loop, size in zip(self.loops, sizes, strict=True))
        return attrs.evolve(self, loops=tuple(loops))
