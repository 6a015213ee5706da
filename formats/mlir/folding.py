"""What IREE makes of an op before a tuning spec sees it."""

from collections.abc import Collection
from itertools import pairwise
from math import prod

import attrs

from ...encodings.op import Op, Operand
from .contraction import contraction, is_projection
from .layouts import layout_name


def as_dispatched(op: Op, *, generic: bool = False) -> Op:
    """The op in its dispatch. `generic` says that it is written as a linalg.generic, whatever its layout.

    Named matmuls keep their loops. Other ops lose those of size 1; if that leaves a matmul, its
    strides move into the load, or else loops that always stand side by side become one.
    """
    if op.dispatched or (op.family == "matmul" and layout_name(op) and not generic):
        return attrs.evolve(op, dispatched=True)
    op = _without(op, {at for at, loop in enumerate(op.loops) if loop.size == 1}, [])
    if op.family != "matmul" and all(len(index) == 1 for index in op.lhs.indices):
        dense = Operand(op.lhs.element, tuple(((loop, 1),) for loop in op.lhs.loops))
        return _without(attrs.evolve(op, lhs=dense), (), [])
    if not is_projection(op.lhs):
        return op
    operands = [op.lhs, op.rhs, op.out, *((*op.epilogue.inputs, op.epilogue.result) if op.epilogue else ())]
    merged = [
        inner
        for outer, inner in pairwise(range(len(op.loops)))
        if all(
            (outer, inner) in pairwise(each.loops) or not {outer, inner} & set(each.loops)
            for each in operands
        )
    ]
    return _without(op, merged, merged)


def _without(op: Op, gone: Collection[int], merged: Collection[int]) -> Op:
    """The op without these loops. Each that is `merged` multiplies the size of the one before it."""
    kept = [at for at in range(len(op.loops)) if at not in gone]
    sizes = [
        prod(op.loops[at].size for at in range(first, end) if at == first or at in merged)
        for first, end in pairwise([*kept, len(op.loops)])
    ]

    def moved(operand: Operand) -> Operand:
        sums = (
            tuple((kept.index(at), step) for at, step in index if at in kept) for index in operand.indices
        )
        return Operand(operand.element, tuple(filter(None, sums)))

    epilogue = op.epilogue and attrs.evolve(
        op.epilogue, inputs=tuple(map(moved, op.epilogue.inputs)), result=moved(op.epilogue.result)
    )
    folded = contraction(sizes, moved(op.lhs), moved(op.rhs), moved(op.out))
    return attrs.evolve(folded, accumulates=op.accumulates, epilogue=epilogue, dispatched=True)
