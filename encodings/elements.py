"""Element types, as MLIR spells them."""

import re

from ..solver.errors import UnsupportedError


def bits(element: str) -> int:
    """The width of a scalar type: 16 for f16 and bf16, 8 for i8 and f8E4M3FNUZ."""
    found = re.fullmatch(r"(?:[su]?i|b?f)([1-9]\d{0,2})(?:E\d+M\d+\w*)?", element)
    if not found:
        raise UnsupportedError(f"the element type {element} is not modelled")
    return int(found[1])


def is_float(element: str) -> bool:
    return element.startswith(("f", "bf"))
