"""Where IREE drops an inline config without a word."""

from itertools import pairwise

import z3

from ..solver.problem import Kind, Rule
from .op import Op, Operand


def operands(op: Op) -> tuple[Operand, ...]:
    return (op.lhs, op.rhs, op.out, *((*op.epilogue.inputs, op.epilogue.result) if op.epilogue else ()))


def config_dropped(op: Op) -> list[Rule]:
    """The warnings, over the facts that give the op's loop sizes."""
    if op.dispatched:
        return []

    def dropped(formula: z3.BoolRef, cause: str) -> Rule:
        return Rule(
            id="config-dropped",
            kind=Kind.ADVICE,
            formula=formula,
            message=(
                f"{cause}, and drops an inline compilation_info without a word when it does: "
                "make a tuning spec from the op's dump instead"
            ),
            reason=(
                "Before it forms dispatches, IREE rebuilds an op to fold its loops of size 1 or to merge "
                "neighbouring loops. The new op has no config, so the kernel gets the default one."
            ),
            source="IREE 3.14, FoldUnitExtentDims.cpp and CollapseDimensions.cpp",
        )

    rules = []
    if not _is_named_matmul(op):
        no_unit_loop = z3.And([z3.Int(name.upper()) != 1 for name in op.names])
        rules.append(dropped(no_unit_loop, "IREE folds this op's loops of size 1"))
    for outer, inner in pairwise(range(len(op.loops))):
        if op.loops[outer].role == op.loops[inner].role and _contiguous(op, outer, inner):
            cause = f"IREE merges the loops {op.names[outer]} and {op.names[inner]}"
            rules.append(dropped(z3.BoolVal(False), cause))
    return rules


def _is_named_matmul(op: Op) -> bool:
    """Whether it has the form of linalg.matmul or linalg.batch_matmul, which keep their loops."""
    layout = [[op.names[at] for at in operand.loops] for operand in (op.lhs, op.rhs, op.out)]
    return any(layout == [[*b, "m", "k"], [*b, "k", "n"], [*b, "m", "n"]] for b in ([], ["b"]))


def _contiguous(op: Op, outer: int, inner: int) -> bool:
    return all(
        (outer, inner) in pairwise(operand.loops) or not {outer, inner} & set(operand.loops)
        for operand in operands(op)
    )
