"""What IREE 3.14 makes of the vectors that one thread reads, computes and writes."""

from collections.abc import Callable, Mapping

import z3

from ...solver.problem import Kind, Rule
from ...targets.target import Target
from ..elements import bits, is_float
from ..op import Epilogue, Op, Operand
from ..terms import Part, product

WIDE = 8  # elements of 16 bits or fewer are read this many at a time, as 32-bit words, wherever they divide
MOST_ACCUMULATORS = 256
MOST_MULTIPLY_ADDS = 8192

# By loop, how much of it one thread covers in one step.
Steps = Mapping[int, z3.ArithRef]
# Whether the kernel reads or writes an operand in wide vectors.
Wide = Callable[[Operand], z3.BoolRef]


def kernel_bits(op: Op, operand: Operand) -> int:
    """An element's width in the kernel. Until dispatches are formed, IREE demotes f64 to f32."""
    return 32 if operand.element == "f64" and not op.dispatched else bits(operand.element)


def fused(op: Op) -> Epilogue | None:
    """The epilogue that shares the op's kernel. IREE gives a mere extension a dispatch of its own."""
    apart = op.epilogue and not op.dispatched and op.epilogue.body in (("arith.extf",), ("arith.extsi",))
    return None if apart else op.epilogue


def roles(op: Op) -> dict[str, Operand]:
    """Each buffer of the kernel, under the name that messages give it."""
    epilogue = fused(op)
    if not epilogue:
        return {"lhs": op.lhs, "rhs": op.rhs, "the result": op.out}
    inputs = {f"input {at + 1} of the epilogue": operand for at, operand in enumerate(epilogue.inputs)}
    return {"lhs": op.lhs, "rhs": op.rhs, "the accumulator": op.out, **inputs, "the result": epilogue.result}


def is_wide(operand: Operand, steps: Steps) -> z3.BoolRef:
    """Whether a thread's step along the operand's innermost dimension is made of wide vectors."""
    innermost = [steps[at] for at, _ in operand.indices[-1][:1]] if operand.indices else []
    return z3.Or([step % WIDE == 0 for step in innermost])


def _along(op: Op, operand: Operand) -> str:
    return op.names[operand.indices[-1][0][0]].upper()


def bf16_rules(op: Op, steps: Steps, wide: Wide) -> Part:
    def rule(name: str, operand: Operand) -> Rule:
        return Rule(
            id="wide-bf16",
            kind=Kind.COMPILER,
            formula=z3.Not(wide(operand)),
            shows={"step": steps[operand.indices[-1][0][0]]},
            message=(
                f"{name} is moved in vectors of {WIDE} bf16, which IREE 3.14 fails to compile; each thread "
                f"covers {{step:,}} along {_along(op, operand)}: use tiles that are not multiples of {WIDE}"
            ),
            reason=(
                "SPIRVVectorizeLoadStore moves eight bf16 as four f32 and casts them back. The pass that later "
                "turns bf16 into i16 leaves that vector.bitcast behind, and it cannot be legalized."
            ),
            source="IREE 3.14, compiled for ampere@vulkan; no pass involved depends on the target",
            follows=("positive-size",),
        )

    return Part(tuple(rule(name, o) for name, o in roles(op).items() if o.element == "bf16" and o.loops))


def sign_rules(op: Op, target: Target, steps: Steps, wide: Wide) -> Part:
    def rule(name: str, operand: Operand) -> Rule:
        return Rule(
            id="sign-extension",
            kind=Kind.COMPILER,
            formula=z3.Not(wide(operand)),
            shows={"step": steps[operand.indices[-1][0][0]]},
            message=(
                f"each thread reads {{step:,}} {operand.element} of {name} at once, along {_along(op, operand)}, and "
                f"IREE 3.14 then extends them without their sign: make that no multiple of {WIDE}, such as 4"
            ),
            reason=(
                "Eight or more narrow integers are loaded as 32-bit words. ConvertToSPIRV rewrites the extsi of "
                "their bitcast as a mask and a logical shift, so negative inputs give wrong numbers. A plain i8 "
                "matmul escapes where the device has integer dot products."
            ),
            source="IREE 3.14; wrong on an H100 and on lavapipe, and the same code for AMD and Mali targets",
            follows=("positive-size",),
        )

    epilogue = fused(op)
    extended = [] if _takes_dot_product(op, target) or is_float(op.out.element) else [op.lhs, op.rhs]
    extended = [operand for operand in extended if bits(operand.element) < bits(op.out.element)]
    extended += epilogue.inputs if epilogue and "arith.extsi" in epilogue.body else ()
    return Part(
        tuple(
            rule(name, operand)
            for name, operand in roles(op).items()
            if operand in extended and operand.element in ("i8", "i16") and operand.loops
        )
    )


def _takes_dot_product(op: Op, target: Target) -> bool:
    return (
        sorted(loop.role for loop in op.loops) == ["k", "m", "n"]
        and (op.lhs.element, op.rhs.element, op.out.element) == ("i8", "i8", "i32")
        and "DotProduct" in target.capabilities
    )


def thread_unrolling(op: Op, steps: Steps, unrolls_reduction: z3.BoolRef | None = None) -> Part:
    """The limits for a thread that computes on vectors of up to four, along the result's last dimension."""
    *outer, last = (steps[at] for at in op.out.loops)
    accumulators = product([*outer, z3.If(last % 4 == 0, last / 4, z3.If(last % 2 == 0, last / 2, last))])
    reduction = product(step for at, step in steps.items() if not op.loops[at].parallel)
    if unrolls_reduction is not None:
        reduction = z3.If(unrolls_reduction, reduction, 1)
    return unrolling("thread", "vectors", accumulators, reduction)


def unrolling(owner: str, unit: str, accumulators: z3.ArithRef, reduction: z3.ArithRef) -> Part:
    """The limits on how much code one thread's or subgroup's step is unrolled into."""
    source = "IREE 3.14, timed on one core; the figures are in docs/spirv.md"
    multiply_adds = accumulators * reduction
    return Part(
        (
            Rule(
                id="unrolled-accumulators",
                kind=Kind.COMPILER,
                formula=accumulators <= MOST_ACCUMULATORS,
                shows={"accumulators": accumulators},
                message=(
                    f"each {owner} accumulates {{accumulators:,}} {unit}; past {MOST_ACCUMULATORS} IREE 3.14 can "
                    f"take minutes to compile: use smaller tiles or more {owner}s"
                ),
                reason=(
                    "Every accumulator gets a write of its own, and the analyses of those writes take time "
                    "that grows almost with the cube of their number."
                ),
                source=source,
                follows=("positive-size",),
            ),
            Rule(
                id="unrolled-multiply-adds",
                kind=Kind.COMPILER,
                formula=multiply_adds <= MOST_MULTIPLY_ADDS,
                shows={"accumulators": accumulators, "reduction": reduction, "total": multiply_adds},
                message=(
                    f"each {owner} unrolls {{accumulators:,}} {unit} x {{reduction:,}} reduction steps = "
                    f"{{total:,}} multiply-adds; past {MOST_MULTIPLY_ADDS:,} IREE 3.14 can take minutes to "
                    "compile: use a smaller reduction tile"
                ),
                reason="One step of the reduction is unrolled in full.",
                source=source,
                follows=("positive-size", "unrolled-accumulators"),
            ),
        )
    )
