"""Where a slice starts within a row of its tensor."""

import re

from ..syntax.operations import Operation, Part

LOADS = ("dispatch.tensor.load", "tensor.extract_slice")
STORES = ("dispatch.tensor.store", "tensor.insert_slice", "tensor.pad")
_OFFSETS = re.compile(r"static_(?:offsets|low) = array<i64: ([^>]*)>")
_FIRST_LIST = re.compile(r"\[([^\]]*)\]")
_ROW = re.compile(r"dispatch\.tensor<\w+:tensor<(?:[\d?]+x)*(\d+)x[a-z]")


def row_start(part: Part, operation: Operation) -> tuple[int, int] | None:
    """The offset and the row's length, as a Shift has them. None if it starts with the row."""
    text = part.source.code[operation.name_span.end : operation.end]
    offsets = _OFFSETS.search(text) or _FIRST_LIST.search(text)
    last = offsets[1].rpartition(",")[2].strip() if offsets else ""
    if last in ("", "0"):
        return None
    row = _ROW.search(text)
    return int(last) if last.isdecimal() else 1, int(row[1]) if row else 0
