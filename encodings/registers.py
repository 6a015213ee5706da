"""The registers that a thread needs, and the warning for a config that will spill them."""

import z3

from .kernels.elements import bits
from .kernels.kernel import Operand
from .parts import ceil_div, product
from .schedule import Schedule


def registers_per_thread(schedule: Schedule) -> z3.ArithRef:
    op = schedule.op

    def words(operand: Operand) -> z3.ArithRef:
        return ceil_div(
            product(schedule.shares[at] for at in operand.loops) * bits(operand.element), 32 * schedule.lanes
        )

    sums = z3.Sum([words(each.out) for each in op.contractions] or [words(op.out)])
    return 32 + sums + z3.Sum([words(each) for each in op.operands] or [product([0])]) / 2
