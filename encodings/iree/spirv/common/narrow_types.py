"""IREE's faults with vectors of elements that are narrower than a word, which it moves as 32-bit words."""

from collections.abc import Callable
from typing import TypeAlias

import z3

from .....solver.problem import Kind, Rule
from .....targets.target import Target
from ....kernels.elements import bits
from ....kernels.kernel import Kernel, Operand
from ....parts import Part
from ....rule_types import Evidence, RuleType
from ...release import IREE
from .vectors import WIDE, Steps, is_wide, named_tensors, row_loop

# Whether the kernel reads or writes an operand in wide vectors.
MovesWide: TypeAlias = Callable[[Operand], z3.BoolRef]

ANY_TARGET = f"{IREE}, compiled for ampere@vulkan; the passes do not depend on the target"

WIDE_BF16 = RuleType(
    id="wide-bf16",
    kind=Kind.COMPILER,
    reason=(
        "SPIRVVectorizeLoadStore.cpp moves eight bf16 as four f32 and casts them back. The pass that later "
        "turns bf16 into i16 leaves that vector.bitcast behind, and it cannot be legalized."
    ),
    source=ANY_TARGET,
    evidence=Evidence.SOURCE,
    follows=("positive-size",),
)
SPLIT_I8_STORE = RuleType(
    id="stored-i8-width/split-cast",
    kind=Kind.COMPILER,
    reason=(
        "SPIRVBreakDownLargeVector.cpp splits the cast of vector<8xi8> to vector<2xi32> into pieces of two "
        "bytes, which make no whole i32. Only the cast of a thread's whole row is folded earlier."
    ),
    source=ANY_TARGET,
    evidence=Evidence.SOURCE,
    follows=("positive-size", "threads-divide-tile"),
)
TRUNCATED_I8_STORE = RuleType(
    id="stored-i8-width/truncation",
    kind=Kind.COMPILER,
    reason=(
        "Eight or more i8 are stored as 32-bit words. IREE packs each word in the type that it truncates "
        "from, so an i16 has no room for the upper two bytes."
    ),
    source=f"{IREE}, for NVIDIA and Mali targets; wrong on an H100 and on lavapipe",
    evidence=Evidence.SOURCE,
    follows=("positive-size",),
)
METAL_DOT_PRODUCT = RuleType(
    id="metal-dot-product",
    kind=Kind.COMPILER,
    reason="IREE's Metal target has DotProduct, but not the SPIR-V 1.6 that its ops ask for.",
    source=f"{IREE}, compiled for apple@metal",
    evidence=Evidence.SOURCE,
    follows=("positive-size",),
)
SIGN_EXTENSION = RuleType(
    id="sign-extension",
    kind=Kind.COMPILER,
    reason=(
        "Eight or more narrow integers are loaded as 32-bit words. The conversion to SPIR-V turns the extsi "
        "of their bitcast into a mask and a logical shift, so negative inputs give wrong numbers. Integer "
        "dot products, where they are used, skip that step."
    ),
    source=f"{IREE}, whatever the target; wrong on an H100 and on lavapipe",
    evidence=Evidence.SOURCE,
    follows=("positive-size",),
)
HALF_BYTE = RuleType(
    id="packed-i4/half-byte",
    kind=Kind.COMPILER,
    reason=(
        "IREE keeps 4-bit elements packed, and loads a vector of them as whole bytes that it casts back. "
        "That cast does not exist for a vector that ends in half a byte."
    ),
    source=f"{IREE}'s EmulateNarrowType.cpp, compiled for rdna3@vulkan; the pass is the same for any target",
    evidence=Evidence.OBSERVED,
    follows=("positive-size",),
)


def bf16_rules(op: Kernel, wide: MovesWide) -> Part:
    return Part(
        WIDE_BF16(
            z3.Not(wide(operand)),
            f"{name} is moved in vectors of {WIDE} bf16, which {IREE} fails to compile: "
            f"along {_row_name(op, operand)}, use tiles that are not multiples of {WIDE}",
        )
        for name, operand in named_tensors(op).items()
        if operand.element == "bf16"
    )


def store_rules(op: Kernel, steps: Steps) -> Part:
    result = named_tensors(op)["the result"]
    if result.element != "i8":
        return Part()
    step, along = steps[row_loop(result)], _row_name(op, result)
    rules = [
        SPLIT_I8_STORE(
            z3.Or(step % (2 * WIDE) != WIDE, step == WIDE),
            f"each thread stores {{step:,}} i8 in a row, as several vectors of {WIDE}, which {IREE} fails "
            f"to compile: along {along}, give it a tile such as 4, 8 or 16",
            shows={"step": step},
        )
    ]
    if op.out.element == "i16":
        rules.append(
            TRUNCATED_I8_STORE(
                z3.Not(is_wide(result, steps)),
                f"each thread truncates {{step:,}} i16 in a row to i8, and {IREE} then loses half of them: "
                f"along {along}, give it a tile that is no multiple of {WIDE}",
                shows={"step": step},
            )
        )
    return Part(rules)


def is_plain_matmul(op: Kernel) -> z3.BoolRef:
    return z3.BoolVal(sorted(loop.role for loop in op.loops) == ["k", "m", "n"])


def integer_rules(op: Kernel, target: Target, steps: Steps, wide: MovesWide, *, plain: z3.BoolRef) -> Part:
    """`plain` says whether a step contracts over M, N and K alone, and so can become dot products."""
    types = [each.element for each in (*op.operands, op.out)]
    if not op.contractions or types != ["i8", "i8", "i32"] or "DotProduct" not in target.capabilities:
        return sign_rules(op, wide)
    signs = sign_rules(op, wide, dot_products=z3.And(plain, _becomes_dot_products(op)))
    return signs + _metal_dot_products(op, steps, plain) if target.api == "metal" else signs


def _becomes_dot_products(op: Kernel) -> bool:
    """MLIR transposes the operands to put K last only where lhs has the rows of the result."""
    has_k_last = all(not op.loops[each.loops[-1]].parallel for each in (op.lhs, op.rhs))
    return op.family != "matmul" or has_k_last or op.out.loops[0] in op.lhs.loops


def whole_bytes(formula: z3.BoolRef, fault: str, remedy: str) -> Rule:
    """The rule that a thread reads a 4-bit operand in whole bytes, which `formula` says."""
    return HALF_BYTE(formula, f"{fault} of the 4-bit operand, which {IREE} fails to unpack: use {remedy}")


def _row_name(op: Kernel, operand: Operand) -> str:
    return op.names[row_loop(operand)].upper()


def _metal_dot_products(op: Kernel, steps: Steps, plain: z3.BoolRef) -> Part:
    # IREE's detectI8ToI32Matmul takes a batched matrix-vector product for a matmul too.
    detected = z3.Or(plain, [loop.parallel for loop in op.loops] == [True, True, False])
    step = steps[len(op.loops) - 1]
    rule = METAL_DOT_PRODUCT(
        z3.Implies(detected, z3.And(step % 4 != 0, step % 3 != 0)),
        f"{step} = {{{step}:,}} makes {IREE} use integer dot products, which it fails to compile for "
        "Metal: use a tile that is no multiple of 3 or 4, such as 2",
    )
    return Part([rule])


def sign_rules(op: Kernel, wide: MovesWide, *, dot_products: z3.BoolRef | bool = False) -> Part:
    """The rules on each narrow integer input whose sign the kernel extends."""
    produced = [source for producer in op.producers for source in producer.inputs]
    readers = [(op.body, op.operands), *((each.body, each.inputs) for each in op.producers)]
    if op.epilogue:  # the sums count too: a loop carries wide vectors as 32-bit words
        readers.append((op.epilogue.body, (op.out, *op.epilogue.inputs)))

    def is_extended(operand: Operand) -> z3.BoolRef | None:
        """When the kernel extends its sign, or None if it never does."""
        if operand.element not in ("i8", "i16"):
            return None
        if op.contractions and operand in op.operands and operand not in produced:
            return z3.Not(dot_products) if bits(operand.element) < bits(op.out.element) else None
        widened = any("arith.extsi" in body and operand in inputs for body, inputs in readers)
        return z3.BoolVal(True) if widened else None

    return Part(
        SIGN_EXTENSION(
            z3.Not(z3.And(extended, wide(operand))),
            f"each thread reads {operand.element} of {name} in vectors of {WIDE} or more, and {IREE} then "
            f"extends them without their sign: along {_row_name(op, operand)}, "
            f"give it a tile that is no multiple of {WIDE}, such as 4",
        )
        for name, operand in named_tensors(op).items()
        if (extended := is_extended(operand)) is not None
    )
