"""Shared memory as IREE allocates it: tiles of operands, multi-buffered, then padded if that fits."""

from collections.abc import Mapping, Sequence
from typing import Any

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


def shared_memory(op: Op, target: Target, buffers: Sequence[Buffer]) -> Part:
    shows: dict[str, z3.ExprRef] = {}
    plain, padded = [], []
    for buffer in buffers:
        *outer, inner = (tile(op, at) for at in buffer.operand.loops)
        rows = buffer.copies * product(outer)
        row_bytes = inner * (kernel_bits(op, buffer.operand) // 8)
        plain.append(ceil_div(rows * row_bytes, ALIGNMENT_BYTES) * ALIGNMENT_BYTES)
        padded.append((rows * row_bytes, rows * ROW_PADDING_BYTES))
        shows[f"{buffer.name} copies"] = buffer.copies
    # GPUReduceBankConflicts.cpp pads all buffers or none, and judges by the limit in IREE's own table.
    padding = z3.Sum([extra for _, extra in padded])
    pads = z3.Sum(plain) + padding <= target.iree_shared_memory_bytes
    used = z3.If(pads, z3.Sum([data for data, _ in padded]) + padding, z3.Sum(plain))
    for buffer, aligned, (data, extra) in zip(buffers, plain, padded, strict=True):
        shows[f"{buffer.name} bytes"] = z3.If(pads, data + extra, aligned)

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
