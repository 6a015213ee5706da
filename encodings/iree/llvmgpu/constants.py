"""An operand that is a constant inside the dispatch, as weights that are all one number are."""

from collections.abc import Iterator, Sequence

import z3

from ....solver.problem import Kind, Rule
from ....solver.smt.integers import choose
from ....targets.hardware import CUDA_CONSTANT_MEMORY_BYTES
from ....targets.target import Target
from ...dynamic import static_tiles
from ...kernels.elements import bits
from ...kernels.kernel import Kernel
from ...parts import product, size
from ...rule_types import Evidence, RuleType
from ..release import IREE

CONSTANT_RANGE = RuleType(
    id="constant-range",
    kind=Kind.SCOPE,
    reason=(
        "IREE often folds a constant operand away. Otherwise it keeps the smallest static slice of it in "
        "CUDA's constant memory, and the driver refuses a kernel with more than 64 KiB there. Which of the "
        "two happens is not modelled."
    ),
    source=f"{IREE} on an H200; the CUDA C++ Programming Guide's table of technical specifications",
    evidence=Evidence.CHOSEN,
    follows=("positive-size",),
)


def constant_rules(
    op: Kernel, target: Target, tiles: Sequence[z3.ArithRef], shares: Sequence[z3.ArithRef] | None
) -> Iterator[Rule]:
    """`tiles` has each loop's elements in a workgroup's step, and `shares` those of a thread or a subgroup.

    Without `shares`, the lanes read the constant as one tensor, whose steps IREE may not cut out.
    """
    if target.api != "cuda" or not op.constants:
        return
    slices = []
    for constant in op.constants:
        parallel = [at for at in constant.loops if op.loops[at].parallel]
        summed = [at for at in constant.loops if at not in parallel]
        whole_tile = z3.And([static_tiles(op, at, tiles[at]) for at in parallel])
        whole_step = z3.And(
            shares is not None,
            whole_tile,
            *(static_tiles(op, at, tiles[at]) for at in summed),
            *(tiles[at] % shares[at] == 0 for at in parallel if shares),
        )
        slices.append(
            product(choose(whole_tile, tiles[at], size(op, at)) for at in parallel)
            * product(choose(whole_step, tiles[at], size(op, at)) for at in summed)
            * -(-bits(constant.element) // 8)
        )
    kept = z3.Sum(slices)
    yield CONSTANT_RANGE(
        kept <= CUDA_CONSTANT_MEMORY_BYTES,
        f"IREE may keep {{kept:,}} B of a constant operand in constant memory, of which the device has "
        f"{CUDA_CONSTANT_MEMORY_BYTES:,} B: use smaller tiles that divide their loops",
        shows={"kept": kept},
    )
