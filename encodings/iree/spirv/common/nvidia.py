"""The limits and the faults of NVIDIA's Vulkan driver."""

from collections.abc import Iterable, Iterator

import z3

from .....solver.problem import Kind, Rule
from .....targets.target import Target
from ....kernels.elements import bits, is_float
from ....kernels.kernel import Kernel, Operand
from ....parts import Part, product, reduction_loops
from ....rule_types import Evidence, RuleType
from ...budgets import at_most
from ...release import IREE
from .members import members_of
from .vectors import Steps
from .workgroups import workgroup_size

REGISTER_BYTES = 1024  # a thread has at most 255 registers
_MEASURED = f"{IREE} on an H100 and an H200 under driver 580"
_AFTER_UNROLLING = ("positive-size", "unrolled-accumulators", "unrolled-step", "subgroup-size-offered")

OUTPUT_RELOAD = RuleType(
    id="output-reload",
    kind=Kind.COMPILER,
    reason=(
        "A kernel may read back what it has stored: BaseDistribute adds up its sums in the output buffer, as "
        "BaseVectorize does where they leave the registers, and a reduction reads a stored producer from "
        "there. Where that buffer's descriptor has the same SPIR-V type as a NonWritable input's, NVIDIA's "
        "driver takes it for read-only too, and returns stale values."
    ),
    source=f"{_MEASURED}; the same kernels are right with buffer addresses, and on lavapipe",
    evidence=Evidence.OBSERVED,
    follows=("positive-size",),
)
PRIVATE_MEMORY = RuleType(
    id="private-memory",
    kind=Kind.COMPILER,
    reason=(
        "BaseVectorize gives every thread a private copy of the whole workgroup's tile of what one fused op "
        "hands to the next in memory: a producer's result, or sums that do not stay in registers. NVIDIA's "
        "driver refuses a kernel whose threads need 16 KiB of private memory."
    ),
    source=_MEASURED,
    evidence=Evidence.FITTED,
    follows=("positive-size",),
)
SPILLED_OPERANDS = RuleType(
    id="register-spill/operands",
    kind=Kind.COMPILER,
    reason=(
        "IREE loads all of a step's operands before it multiplies any. What does not fit the registers goes "
        "to private memory, of which NVIDIA's driver gives a thread less than 16 KiB."
    ),
    source=_MEASURED,
    evidence=Evidence.FITTED,
    follows=_AFTER_UNROLLING,
)
SPILLED_PRODUCTS = RuleType(
    id="register-spill/products",
    kind=Kind.COMPILER,
    reason=(
        "NVIDIA's driver appears to keep every product of a step at once where it may reorder the sums, as "
        "with integers, and where the sums themselves leave the registers. The products then spill to "
        "private memory too, of which a thread gets less than 16 KiB."
    ),
    source=_MEASURED,
    evidence=Evidence.FITTED,
    follows=_AFTER_UNROLLING,
)
SPILLED_SUMS = RuleType(
    id="register-spill/sums",
    kind=Kind.SCOPE,
    reason=(
        "A workgroup has 65,536 registers. Where its threads hold hundreds of sums each, most of them are "
        "spilled on every step, and the kernel is hundreds of times slower than a good one."
    ),
    source=_MEASURED,
    evidence=Evidence.FITTED,
    follows=_AFTER_UNROLLING,
)
SPILLED_PROMOTED_SUMS = RuleType(
    id="register-spill/promoted-sums",
    kind=Kind.SCOPE,
    reason=(
        "MatmulPromoteVectorize repeats a step's code for each stage of its pipeline. With sums that take "
        "five times a workgroup's 65,536 registers, such a kernel has been seen to give no result in 40 s."
    ),
    source=_MEASURED,
    evidence=Evidence.FITTED,
    follows=_AFTER_UNROLLING,
)
THREAD_SUMS = RuleType(
    id="register-spill/thread-sums",
    kind=Kind.SCOPE,
    reason=(
        "A thread has 255 registers. With several times as many sums in the repeated code of "
        "MatmulPromoteVectorize, a kernel has been seen to give no result, however few its threads are."
    ),
    source=_MEASURED,
    evidence=Evidence.FITTED,
    follows=_AFTER_UNROLLING,
)


def drives(target: Target) -> bool:
    return target.vendor == "nvidia"


def reload_rules(
    op: Kernel,
    target: Target,
    reloaded: Iterable[Operand],
    *,
    unless: z3.BoolRef | bool = False,
    remedy: str = "",
) -> Iterator[Rule]:
    """The rule for a kernel that reads these tensors back after it has stored them, `unless` it does not."""
    members = members_of(op)
    # Elements below a byte are packed into words. A gather reads a tensor whose type is not known.
    read = {
        each.element if bits(each.element) >= 8 else "i32" for member in members for each in member.inputs
    }
    gathers = any("tensor.extract" in member.body for member in members)
    if any(gathers or each.element in read for each in reloaded):
        yield from stale_rules(op, target, z3.Or(unless), remedy)


def stale_rules(op: Kernel, target: Target, safe: z3.BoolRef, remedy: str) -> Iterator[Rule]:
    """`remedy` is a change to the config that makes the kernel `safe`, if there is one."""
    if drives(target) and not op.by_address:
        flag = "compile with --iree-vulkan-dispatch-abi=bda, as `tilesat tune` does where no config helps"
        yield OUTPUT_RELOAD(
            safe,
            "the kernel reads back what it has stored, and NVIDIA's driver gives it stale values: "
            + (f"{remedy}, or {flag}" if remedy else flag),
        )


def spill_rules(
    op: Kernel,
    target: Target,
    steps: Steps,
    *,
    when: z3.BoolRef,
    lanes: z3.ArithRef | None = None,
    promoted: bool = False,
) -> Part:
    """The budgets for what a thread holds in one step. With `lanes`, that many threads share its matrices."""
    if not drives(target):
        return Part()

    def held(operand: Operand, loops: Iterable[int]) -> z3.ArithRef:
        # Only matrices are sure to be packed: any other element can take a register of its own.
        width = max(32 if lanes is None else 8, bits(operand.element))
        return product(steps[at] for at in loops) * (width // 8)

    live = z3.Sum([held(operand, operand.loops) for operand in (*op.operands, op.out)])
    sums = product(steps[at] for at in op.out.loops)
    thread_sums = sums if lanes is None else sums / lanes
    sums_rule = at_most(
        SPILLED_PROMOTED_SUMS if promoted else SPILLED_SUMS,
        thread_sums * product(workgroup_size()),
        "each thread holds {sums:,} sums, and the workgroup {quantity:,}; past {bound:,}, the kernel may "
        "give no result under NVIDIA's driver: use smaller workgroup tiles",
        when=z3.And(when, bool(reduction_loops(op))),
        shows={"sums": thread_sums},
    )
    if lanes is not None:
        return Part([sums_rule, _spill(SPILLED_OPERANDS, "operands and sums", live / lanes, when)])
    spills_sums = held(op.out, op.out.loops) > REGISTER_BYTES
    keeps_products = z3.And(when, spills_sums) if is_float(op.out.element) else when
    with_products = live + held(op.out, steps)
    message = (
        "each thread holds {quantity:,} sums; past {bound:,}, the kernel may give no result under NVIDIA's "
        "driver: use more threads or smaller tiles"
    )
    return Part(
        [
            sums_rule,
            *([at_most(THREAD_SUMS, sums, message, when=when)] if promoted else []),
            _spill(SPILLED_OPERANDS, "operands and sums", live, when),
            _spill(SPILLED_PRODUCTS, "operands, sums and products", with_products, keeps_products),
        ]
    )


def _spill(cause: RuleType, what: str, live: z3.ArithRef, when: z3.BoolRef) -> Rule:
    message = (
        f"each thread holds up to {{quantity:,}} B of {what} in one step; past {{bound:,}} B, "
        "NVIDIA's driver may refuse the kernel: use a smaller reduction tile or more threads"
    )
    return at_most(cause, live, message, when=when)
