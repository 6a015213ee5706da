"""The op that a config tiles: its loops, and how its operands are indexed by them."""

from collections import Counter
from functools import cached_property
from typing import Literal, TypeAlias

import attrs

# One dimension of an operand, as a sum of (loop, coefficient): ((1, 2), (4, 1)) is d1 * 2 + d4.
Index: TypeAlias = tuple[tuple[int, int], ...]
Family: TypeAlias = Literal["matmul", "convolution", "depthwise"]

REDUCTIONS = frozenset({"k", "fh", "fw", "ic"})


@attrs.frozen
class Loop:
    # Matmuls: b, m, n, k. Convolutions: b, oh, ow, oc, fh, fw, ic; a depthwise channel is oc.
    role: str
    size: int

    @property
    def parallel(self) -> bool:
        return self.role not in REDUCTIONS


@attrs.frozen
class Operand:
    element: str  # as stored, in MLIR's spelling: f16, i8, f8E4M3FNUZ
    indices: tuple[Index, ...]

    @property
    def loops(self) -> tuple[int, ...]:
        """The loops that index it, outermost dimension first."""
        return tuple(loop for index in self.indices for loop, _ in index)


@attrs.frozen
class Epilogue:
    """The elementwise ops that are fused after the op, taken together."""

    inputs: tuple[Operand, ...]  # what they read besides the op's result, indexed by the op's loops
    result: Operand
    body: tuple[str, ...]  # the scalar ops, such as arith.addf and arith.truncf


@attrs.frozen(kw_only=True, slots=False, cache_hash=True)
class Op:
    """A matmul or convolution of static shape. Loops of size 1 may have been folded away."""

    family: Family
    loops: tuple[Loop, ...]
    lhs: Operand
    rhs: Operand
    out: Operand
    # Whether it adds to an existing tensor, rather than to one that a fill has just made.
    accumulates: bool = False
    epilogue: Epilogue | None = None
    # Whether it stands in a formed dispatch. Until then IREE may still fold its loops of size 1.
    dispatched: bool = False

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A name per loop, for knobs: its role, numbered where several share one (m0, m1, n, k)."""
        roles = [loop.role for loop in self.loops]
        counts = Counter(roles)
        return tuple(
            role if counts[role] == 1 else f"{role}{roles[:at].count(role)}" for at, role in enumerate(roles)
        )

    def positions(self, role: str) -> tuple[int, ...]:
        """The loops with this role, outermost first."""
        return tuple(at for at, loop in enumerate(self.loops) if loop.role == role)

    def shape(self, operand: Operand) -> tuple[int, ...]:
        """The extent of each of the operand's dimensions that the loops reach."""
        return tuple(
            1 + sum((self.loops[loop].size - 1) * step for loop, step in index) for index in operand.indices
        )
