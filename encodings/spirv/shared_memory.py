"""Shared memory as IREE allocates it: tiles of operands, multi-buffered, then padded if that fits."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import z3

from ...targets.target import Target
from .. import launch
from ..op import Op, Operand
from ..terms import Part, ceil_div, product
from .vectors import kernel_bits
from .workgroups import tile

ROW_PADDING_BYTES = 16  # against bank conflicts
ALIGNMENT_BYTES = 64  # of a buffer that is not padded


@attrs.frozen(eq=False)
class Buffer:
    """The workgroup's tile of one operand."""

    name: str
    operand: Operand
    copies: z3.ArithRef  # 0 where the operand is not promoted


class _Bytes(NamedTuple):
    data: z3.ArithRef
    aligned: z3.ArithRef
    padding: z3.ArithRef


def _bytes(op: Op, buffer: Buffer) -> _Bytes:
    *outer, inner = (tile(op, at) for at in buffer.operand.loops)
    rows = buffer.copies * product(outer)
    data = rows * inner * (kernel_bits(op, buffer.operand) // 8)
    return _Bytes(data, ceil_div(data, ALIGNMENT_BYTES) * ALIGNMENT_BYTES, rows * ROW_PADDING_BYTES)


def shared_memory(
    op: Op, target: Target, buffers: Sequence[Buffer], *, transient: Sequence[Buffer] = ()
) -> Part:
    """`transient` buffers still exist when IREE decides on padding, and are optimized away later."""
    sizes = [_bytes(op, buffer) for buffer in buffers]
    # GPUReduceBankConflicts.cpp pads all buffers or none, and judges by the limit in IREE's own table.
    judged = [*sizes, *(_bytes(op, buffer) for buffer in transient)]
    pads = z3.Sum([size.aligned + size.padding for size in judged]) <= target.iree_shared_memory_bytes
    shows: dict[str, z3.ExprRef] = {}
    for buffer, size in zip(buffers, sizes, strict=True):
        shows[f"{buffer.name} copies"] = buffer.copies
        shows[f"{buffer.name} bytes"] = z3.If(pads, size.data + size.padding, size.aligned)
    used = z3.Sum([shows[f"{buffer.name} bytes"] for buffer in buffers])

    def line(buffer: Buffer, v: Mapping[str, Any]) -> str:
        width = kernel_bits(op, buffer.operand) // 8
        factors = [f"{v[f'tile_{op.names[at]}']:,}" for at in buffer.operand.loops]
        if v["pads"]:
            factors[-1] = f"({factors[-1]} + {ROW_PADDING_BYTES // width} padding)"
        if (copies := v[f"{buffer.name} copies"]) > 1:
            factors.insert(0, f"{copies:,} buffers")
        return f"{buffer.name}  {' x '.join(factors)} x {width} B = {v[f'{buffer.name} bytes']:,} B"

    def arithmetic(v: Mapping[str, Any]) -> list[str]:
        return [line(buffer, v) for buffer in buffers if v[f"{buffer.name} copies"]]

    return launch.shared_memory(target, used, shows | {"pads": pads}, arithmetic)
