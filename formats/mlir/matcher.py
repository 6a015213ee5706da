"""What a tuning spec's matcher asks of an op."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import attrs

from ...encodings.op import Index, Op, Operand
from ...solver.errors import UnsupportedError
from .contraction import MAX_DIMENSION, contraction

Sizes: TypeAlias = tuple[int | None, ...]  # None stands for any size

# The results of transform.iree.match.contraction and .convolution, in order.
GROUPS = {
    "contraction": ("batch", "m", "n", "k"),
    "convolution": (
        *("batch", "output_image", "output_channel", "filter", "input_channel", "depth"),
        *("strides", "dilations"),
    ),
}


class Bound(NamedTuple):
    operand: int
    dimension: int
    least: int = 0
    most: int = MAX_DIMENSION
    multiple_of: int = 1


@attrs.frozen(kw_only=True)
class Matcher:
    """Every condition must hold. One that is None or empty is not asked."""

    names: tuple[str, ...] = ()  # of the ops that it takes
    kind: str | None = None  # a key of GROUPS
    elements: tuple[str, ...] | None = None  # of lhs, rhs and out
    indices: tuple[tuple[Index, ...], ...] | None = None
    groups: tuple[tuple[str, Sizes], ...] = ()
    shapes: tuple[tuple[int, Sizes], ...] = ()  # by operand
    bounds: tuple[Bound, ...] = ()
    unknown: tuple[str, ...] = ()  # the ops among its conditions that are not modelled
    rank: int | None = None  # lower ones are tried first; None if the spec never tries it

    @property
    def takes_generic(self) -> bool:
        """By the time a spec runs, IREE 3.14 has turned every matmul and convolution into linalg.generic."""
        return not self.names or "linalg.generic" in self.names

    def admits(self, op: Op) -> bool:
        """Whether the conditions that are modelled hold for the op, as it stands in its dispatch."""
        operands = (op.lhs, op.rhs, op.out)
        if not self.takes_generic or self.kind not in (None, kind_of(op)):
            return False
        if self.elements not in (None, tuple(each.element for each in operands)):
            return False
        if self.indices not in (None, tuple(each.indices for each in operands)):
            return False
        groups = group_sizes(op) if self.groups else {}
        return (
            all(_fits(groups[name], wanted) for name, wanted in self.groups)
            and all(at < 3 and _fits_shape(op, operands[at], wanted) for at, wanted in self.shapes)
            and all(
                bound.operand < 3 and _within(op.shape(operands[bound.operand]), bound)
                for bound in self.bounds
            )
        )

    def op(self) -> Op:
        """The one op that it fixes."""
        if self.elements is None or self.indices is None:
            other = ", ".join(self.unknown or self.names)
            raise UnsupportedError(
                "its matcher has no indexing maps, so it takes ops of any layout"
                if self.kind and not self.unknown
                else f"its matcher does not describe a matmul or convolution{f' ({other})' * bool(other)}"
            )
        operands = list(map(Operand, self.elements, self.indices))
        count = 1 + max((loop for each in operands for loop in each.loops), default=0)
        outline = contraction([1] * count, *operands)
        loops = group_loops(outline)
        fixed = [
            pair for name, sizes in self.groups for pair in zip(loops.get(name, ()), sizes, strict=False)
        ]
        for at, shape in self.shapes:
            indices = self.indices[at] if at < 3 else ()
            fixed += [
                (i[0][0], size) for i, size in zip(indices, shape, strict=False) if i == ((i[0][0], 1),)
            ]
        sizes = {loop: size for loop, size in fixed if size is not None}
        if free := [name for at, name in enumerate(outline.names) if at not in sizes]:
            raise UnsupportedError(
                f"its matcher leaves the size of {', '.join(free)} open: give a dump beside the spec"
            )
        if not all(1 <= size <= MAX_DIMENSION for size in sizes.values()):
            raise UnsupportedError(f"its matcher asks for a size outside 1 to {MAX_DIMENSION:,}")
        op = attrs.evolve(contraction([sizes[at] for at in range(count)], *operands), dispatched=True)
        if not attrs.evolve(self, names=()).admits(op):
            raise UnsupportedError(
                "the conditions of its matcher contradict each other, so it matches nothing"
            )
        return op


def kind_of(op: Op) -> str | None:
    """What linalg takes it for. To linalg a stride without a window is neither."""
    if op.family == "matmul":
        return "contraction"
    return "convolution" if all(len(index) > 1 or index[0][1] == 1 for index in op.lhs.indices) else None


def group_loops(op: Op) -> Mapping[str, tuple[int, ...]]:
    """The loops of each group, as linalg's inferContractionDims and inferConvolutionDims sort them."""
    if op.family == "matmul":
        return dict(zip(GROUPS["contraction"], map(op.positions, "bmnk"), strict=True))
    windowed = {loop for index in op.lhs.indices if len(index) > 1 for loop, _ in index}

    def group(at: int) -> str:
        if not op.loops[at].parallel:
            return "filter" if at in windowed else "input_channel"
        if at in op.rhs.loops:
            return "depth" if at in op.lhs.loops else "output_channel"
        return "output_image" if at in windowed else "batch"

    names = GROUPS["convolution"][:-2]
    return {name: tuple(at for at in range(len(op.loops)) if group(at) == name) for name in names}


def group_sizes(op: Op) -> dict[str, tuple[int, ...]]:
    loops = group_loops(op)
    sizes = {name: tuple(op.loops[at].size for at in group) for name, group in loops.items()}
    if op.family != "matmul":
        steps = dict(term for index in op.lhs.indices for term in index)
        sizes["strides"] = tuple(steps[at] for at in loops["output_image"])
        sizes["dilations"] = tuple(steps[at] for at in loops["filter"])
    return sizes


def _fits(sizes: tuple[int, ...], wanted: Sizes) -> bool:
    return len(sizes) == len(wanted) and all(
        want in (None, size) for size, want in zip(sizes, wanted, strict=True)
    )


def _fits_shape(op: Op, operand: Operand, wanted: Sizes) -> bool:
    """An image may be larger than its windows reach, and an Op does not know by how much."""
    reach = op.shape(operand)
    return len(reach) == len(wanted) and all(
        want is None or want == size or (want > size and index != ((index[0][0], 1),))
        for size, want, index in zip(reach, wanted, operand.indices, strict=True)
    )


def _within(shape: tuple[int, ...], bound: Bound) -> bool:
    if not 0 <= bound.dimension < len(shape):
        return False
    size = shape[bound.dimension]
    return bound.least <= size <= bound.most and bound.multiple_of > 0 and size % bound.multiple_of == 0
