"""Cells of a CSV file that a spreadsheet will open."""

import re
from typing import TypeVar

_T = TypeVar("_T")
# What a spreadsheet would run. A number or a compiler's flag, such as -O3, it would not.
_FORMULA = re.compile(r"[=+@\t\r]|-(?![\w.=-]*$)")


def as_text(cell: _T) -> _T | str:
    """The cell, such that a spreadsheet shows it rather than computes it."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
