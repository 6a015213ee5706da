"""A device's native matrices, and the ops that IREE 3.14 can map onto them."""

import z3

from ...solver.problem import Gap, Kind, Knob, Rule
from ...targets.target import CooperativeMatrix, Target
from ..elements import is_float
from ..op import Op
from ..terms import Part
from .vectors import fused
from .workgroups import bounded

NATIVE = ("native_m", "native_n", "native_k")
LARGEST_NATIVE = 256


def native_loops(op: Op) -> dict[int, str]:
    """The innermost M, N and K loops, with the knob for the native size along each."""
    return {op.positions(knob[-1])[-1]: knob for knob in NATIVE}


def knobs(op: Op, target: Target) -> list[Knob]:
    """By default, the largest shape that the target has for the op's types."""
    shapes = _shapes(target, _types(op))
    largest = max(shapes, key=lambda shape: shape[0] * shape[1], default=(16, 16, 16))
    return [Knob(name, default=size) for name, size in zip(NATIVE, largest, strict=True)]


def _types(op: Op) -> tuple[str, ...]:
    return (op.lhs.element, op.rhs.element, op.out.element, op.out.element)


def _types_of(matrix: CooperativeMatrix) -> tuple[str, ...]:
    return (matrix.a_type, matrix.b_type, matrix.c_type, matrix.result_type)


def _spelled(types: tuple[str, ...]) -> str:
    return "{} x {} + {} -> {}".format(*types)


def _usable(target: Target) -> list[CooperativeMatrix]:
    return [matrix for matrix in target.matrices or () if matrix.scope == "Subgroup"]


def _shapes(target: Target, types: tuple[str, ...]) -> list[tuple[int, int, int]]:
    return sorted({(m.m, m.n, m.k) for m in _usable(target) if _types_of(m) == types})


def _listed(target: Target, types: tuple[str, ...]) -> z3.BoolRef:
    return z3.Or(
        [
            z3.And([z3.Int(knob) == size for knob, size in zip(NATIVE, shape, strict=True)])
            for shape in _shapes(target, types)
        ]
    )


def device_rules(op: Op, target: Target) -> Part:
    types = _types(op)
    if target.matrices is None:
        gap = Gap(
            "native-matrix",
            Kind.DEVICE,
            f"{target.name} does not say which cooperative matrices it has: "
            "list them as matrices in a TOML target that extends it",
        )
        return _widened(op, target) + Part(gaps=(gap,))
    if shapes := _shapes(target, types):
        offer = "it has " + " and ".join("x".join(map(str, shape)) for shape in shapes)
    elif others := dict.fromkeys(_spelled(_types_of(matrix)) for matrix in _usable(target)):
        offer = "its matrices are for " + "; ".join(others)
    else:
        offer = "it has none at all, so use another pipeline"
    rule = Rule(
        id="native-matrix",
        kind=Kind.DEVICE,
        formula=_listed(target, types),
        message=lambda v: (
            f"{target.name} has no {'x'.join(str(v[knob]) for knob in NATIVE)} cooperative matrix "
            f"of subgroup scope for {_spelled(types)}; {offer}"
        ),
        reason="M, N, K, the four element types and the scope must together be one entry of the device's list.",
        source="The Vulkan specification, VkCooperativeMatrixPropertiesKHR",
        follows=("positive-size",),
    )
    return Part((rule,)) + _widened(op, target)


def _widened(op: Op, target: Target) -> Part:
    result = op.out.element
    if not is_float(result) or op.lhs.element == op.rhs.element == result:
        return Part()
    rule = Rule(
        id="widened-matrix",
        kind=Kind.COMPILER,
        formula=_listed(target, (result,) * 4),
        message=lambda v: (
            f"IREE 3.14 converts the {op.lhs.element} matrices to {result} before it multiplies them, and "
            f"{target.name} has no such {result} x {result} matrices: use MatmulPromoteVectorize, "
            f"or accumulate in {op.lhs.element}"
        ),
        reason=(
            "The extf of the inputs is not folded into the contraction. The module then multiplies matrices "
            "that the device does not list, which Vulkan forbids."
        ),
        source=(
            "IREE 3.14: an H100's driver refuses each such module, and those for RDNA3 hold the same conversions; "
            "iree-org/iree#24817 reports it for RDNA4"
        ),
        follows=("native-matrix",),
    )
    return Part((rule,))


def op_rules(op: Op) -> Part:
    """The range of the native sizes, and the ops on which the pipeline fails with any config."""
    m, n, _ = native_loops(op)
    causes = {
        "several reduction loops": len(op.positions("k")) > 1,
        "a result that has N before M": n < m,
        "bf16 operands": "bf16" in _types(op),
        "both an initial value and a fused epilogue": op.accumulates and fused(op) is not None,
    }
    rules = [
        Rule(
            id="cooperative-op",
            kind=Kind.COMPILER,
            formula=z3.BoolVal(False),
            message=f"IREE 3.14 fails to put an op with {cause} on cooperative matrices: use MatmulPromoteVectorize",
            reason=(
                "The conversion to MMA ops knows one form of contraction, no bf16, and one elementwise op after "
                "it; adding the initial value counts as that op. IREE's own default config fails in the same way."
            ),
            source="IREE 3.14, compiled for ampere@vulkan and rdna3@vulkan",
            follows=("native-matrix",),
        )
        for cause, applies in causes.items()
        if applies
    ]
    return sum((bounded(knob, LARGEST_NATIVE, "native-matrix") for knob in NATIVE), Part(tuple(rules)))
