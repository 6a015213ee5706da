"""A bound on the elements that a thread copies to shared memory one at a time."""

from collections.abc import Sequence

import z3

from ....solver.problem import Kind, Rule
from ....solver.smt.integers import choose
from ...kernels.kernel import Kernel
from ...parts import ceil_div, product
from ...rule_types import Evidence, RuleType
from ..budgets import budgets
from ..release import IREE
from .copy_layout import widest_vector
from .gathers import Gather, image_of
from .knobs import PROMOTE

SCALAR_COPIES = RuleType(
    id="unrolled-size/scalar-copies",
    kind=Kind.SCOPE,
    reason=(
        "IREE unrolls a thread's copies to shared memory, and the time to optimize them grows with the cube "
        "of their number. They take one element each where a row is no whole number of vectors, and where "
        "an implicit GEMM gathers an image whose channels are not last."
    ),
    source=f"Compile times of {IREE}",
    evidence=Evidence.FITTED,
    follows=("positive-size", "subgroups-divide-tile", "workgroup-subgroups"),
)


def scalar_copies(
    op: Kernel, tiles: Sequence[z3.ArithRef], threads: z3.ArithRef, gather: Gather | None
) -> Rule:
    """The rule for a matmul. `tiles` has the elements of each loop in a workgroup's step."""
    elements = []
    for side, operand in (("lhs", op.lhs), ("rhs", op.rhs)):
        tile, width = [tiles[at] for at in operand.loops], widest_vector(operand.element)
        scattered = gather is not None and image_of(op)[0] == side and gather.last_channels % width != 0
        one_by_one = z3.Or(scattered, tile[-1] % width != 0)
        elements.append(choose(z3.And(PROMOTE[side].variable, one_by_one), product(tile), 0))
    total, most = z3.Sum(elements), budgets()[SCALAR_COPIES.id].bound
    return SCALAR_COPIES(
        total <= most * threads,
        f"each thread copies {{quantity:,}} single elements in one step; tilesat models up to {most:,}: "
        "use more threads or smaller tiles",
        shows={"quantity": ceil_div(total, threads)},
    )
