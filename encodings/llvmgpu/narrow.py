"""Where LLVM's AMDGPU back end crashes or crawls on a thread's narrow elements."""

from collections.abc import Iterable, Iterator, Sequence

import z3

from ...solver.problem import Kind, Knob, Rule
from ..kernels.elements import bits
from ..kernels.kernel import Kernel, Operand
from ..parts import product
from .knobs import PROMOTE

MOST_NARROW = 1024  # with 2,048 products of halves, a compile can take minutes


def narrow_rules(
    op: Kernel, shares: Sequence[z3.ArithRef], promotable: Iterable[tuple[Knob, Operand]]
) -> Iterator[Rule]:
    if op.contractions and any(bits(each.element) < 32 for each in op.operands):
        yield Rule(
            id="unrolled-size",
            kind=Kind.SCOPE,
            formula=product(shares) <= MOST_NARROW,
            shows={"each": product(shares)},
            message=(
                "each thread multiplies {each:,} pairs of narrow elements in one step; under ROCm tilesat "
                f"models up to {MOST_NARROW:,}: use smaller tiles"
            ),
            follows=("positive-size",),
        )
    widens = not op.contractions or bits(op.out.element) > 16
    for knob, operand in promotable:
        if widens and operand.element == "f16" and operand.loops and knob is not PROMOTE["result"]:
            row = shares[operand.loops[-1]]
            yield Rule(
                id="promotion-range",
                kind=Kind.SCOPE,
                formula=z3.Implies(knob.variable, z3.Or(row <= 4, row >= 8)),
                shows={"row": row},
                message=(
                    f"with {knob}, each thread reads rows of {{row}} halves from shared memory, and the "
                    "compiler mostly crashes where it widens 5 to 7: use up to 4, or 8 and more"
                ),
            )
