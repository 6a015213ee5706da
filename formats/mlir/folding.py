"""What IREE makes of an op before a tuning spec sees it."""

from collections.abc import Callable, Collection
from itertools import pairwise
from math import prod

import attrs

from ...encodings.op import Op, Operand
from .contraction import contraction, element_bits, is_projection
from .layouts import layout_name


def as_dispatched(op: Op, *, generic: bool = False) -> Op:
    """The op in its dispatch. `generic` says that it is written as a linalg.generic, whatever its layout.

    f64 becomes f32, and an epilogue that widens the result gets a dispatch of its own. Named matmuls keep
    their loops, and other ops lose those of size 1. A stride without a window moves into the load. In a
    matmul without one, loops that always stand side by side become one.
    """
    if op.dispatched:
        return op
    op = attrs.evolve(_with_operands(op, _demoted), dispatched=True)
    if op.epilogue and element_bits(op.epilogue.result.element) > element_bits(op.out.element):
        op = attrs.evolve(op, epilogue=None)
    if op.family == "matmul" and layout_name(op) and not generic:
        return op
    op = _without(op, {at for at, loop in enumerate(op.loops) if loop.size == 1}, [])
    if not is_projection(op.lhs):
        dense = tuple(index if len(index) > 1 else ((index[0][0], 1),) for index in op.lhs.indices)
        return _without(attrs.evolve(op, lhs=Operand(op.lhs.element, dense)), (), [])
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


def _demoted(operand: Operand) -> Operand:
    return attrs.evolve(operand, element="f32") if operand.element == "f64" else operand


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

    op = _with_operands(op, moved)
    folded = contraction(sizes, op.lhs, op.rhs, op.out)
    return attrs.evolve(op, family=folded.family, loops=folded.loops)


def _with_operands(op: Op, change: Callable[[Operand], Operand]) -> Op:
    epilogue = op.epilogue and attrs.evolve(
        op.epilogue, inputs=tuple(map(change, op.epilogue.inputs)), result=change(op.epilogue.result)
    )
    return attrs.evolve(op, lhs=change(op.lhs), rhs=change(op.rhs), out=change(op.out), epilogue=epilogue)
