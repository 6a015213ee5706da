"""Telling a matmul or convolution, and the role of each loop, from how its operands are indexed."""

import re
from collections.abc import Sequence

from ...encodings.op import Family, Loop, Op, Operand
from ...solver.errors import UnsupportedError

MAX_DIMENSION = 2**31 - 1
MAX_LOOPS = 16

ELEMENT = re.compile(r"(?:[su]?i|bf|tf|f)([0-9]{1,3})(?:E[0-9]M[0-9][A-Z0-9]*)?")


def element_bits(element: str) -> int:
    if not (match := ELEMENT.fullmatch(element)):
        raise UnsupportedError(f"the element type {element} is not modelled")
    return int(match[1])


def is_float(element: str) -> bool:
    return "f" in element


def check_elements(lhs: str, rhs: str, out: str) -> None:
    """Inputs may be extended to the result's type, and no more."""
    for element in (lhs, rhs):
        narrower = element_bits(element) < element_bits(out) and is_float(element) == is_float(out)
        if element != out and not narrower:
            raise UnsupportedError(f"converting an input from {element} to {out} is not modelled")


def contraction(sizes: Sequence[int], lhs: Operand, rhs: Operand, out: Operand) -> Op:
    """The op that multiplies lhs by rhs, and sums over the loops that do not index out."""
    check_elements(lhs.element, rhs.element, out.element)
    if len(sizes) > MAX_LOOPS:
        raise UnsupportedError(f"ops of more than {MAX_LOOPS} loops are not modelled")
    if any(len(set(operand.loops)) < len(operand.loops) for operand in (lhs, rhs, out)):
        raise UnsupportedError("a loop indexes one operand twice, which is not modelled")
    if not (is_projection(rhs) and is_projection(out) and all(lhs.indices)):
        raise UnsupportedError("its indexing maps are those of neither a matmul nor a convolution")
    users = [(at in lhs.loops, at in rhs.loops, at in out.loops) for at in range(len(sizes))]
    for at, used in enumerate(users):
        if sum(used) < 2:
            raise UnsupportedError(f"loop {at} indexes only one operand, as in no matmul or convolution")
    roles = ["k" if not o else "n" if not left else "m" if not right else "b" for left, right, o in users]
    if "k" not in roles:
        raise UnsupportedError("it sums over no loop, so it is neither a matmul nor a convolution")
    family: Family = "matmul"
    if not is_projection(lhs):
        family, roles = _convolution(lhs, roles)
    return Op(family=family, loops=tuple(map(Loop, roles, sizes)), lhs=lhs, rhs=rhs, out=out)


def is_projection(operand: Operand) -> bool:
    """Whether each dimension is indexed by one loop, as it is."""
    return all(len(index) == 1 and index[0][1] == 1 for index in operand.indices)


def _convolution(image: Operand, as_matmul: list[str]) -> tuple[Family, list[str]]:
    filters: dict[int, int | None] = {}  # the output loop of each window, and its filter loop unless folded
    for index in image.indices:
        loops = {as_matmul[loop]: loop for loop, _ in index}
        if len(index) > 1 or index[0][1] != 1:
            if "m" not in loops or len(loops) < len(index) or set(loops) - {"m", "k"}:
                raise UnsupportedError("its input is not indexed as a convolution's is")
            filters[loops["m"]] = loops.get("k")
    if len(filters) > 2:
        raise UnsupportedError("convolutions in more than two dimensions are not modelled")
    # Where a filter loop of size 1 was folded away, its output loop looks like a batch: take the innermost.
    outputs = [loop for loop in image.loops if as_matmul[loop] == "m"]
    spatial = outputs[-2:] if set(filters) <= set(outputs[-2:]) else list(filters)
    roles = [{"b": "oc", "m": "b", "n": "oc", "k": "ic"}[role] for role in as_matmul]
    for loop, axis in zip(reversed(spatial), "wh", strict=False):
        roles[loop] = f"o{axis}"
        if (window := filters.get(loop)) is not None:
            roles[window] = f"f{axis}"
    if "b" not in as_matmul:
        return "convolution", roles
    if "n" in as_matmul or "ic" in roles:
        raise UnsupportedError("grouped convolutions, and channel multipliers, are not modelled")
    return "depthwise", roles
