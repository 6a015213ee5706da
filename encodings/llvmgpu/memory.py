"""Shared memory: the buffers that a config allocates, with bank-conflict padding and prefetch copies."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import z3

from ...targets.target import Target
from ..elements import bits
from ..launch import shared_memory
from ..op import Operand
from ..terms import Part, product
from .tiling import Tiling

PADDING_BYTES = 8


@attrs.frozen(eq=False)
class Buffer:
    name: str
    count: z3.ArithRef  # how many IREE allocates before prefetching; 0 if none
    rows: z3.ArithRef
    columns: z3.ArithRef
    element_bytes: int
    stages: z3.ArithRef | int = 1  # the copies that prefetching makes
    paddable: bool = True


def buffer(tiling: Tiling, name: str, operand: Operand, count: z3.ArithRef) -> Buffer:
    """A buffer that holds the operand's tile."""
    *rows, columns = tiling.tile_of(operand)
    return Buffer(name, count, product(rows), columns, max(1, bits(operand.element) // 8))


def operand_buffers(tiling: Tiling) -> list[Buffer]:
    return [
        buffer(tiling, name, operand, z3.If(z3.Bool(f"promote_{name}"), 1, 0))
        for name, operand in (("lhs", tiling.op.lhs), ("rhs", tiling.op.rhs))
    ]


def memory(target: Target, buffers: Sequence[Buffer]) -> Part:
    rows = [each.count * each.rows for each in buffers]
    widths = [each.columns * each.element_bytes for each in buffers]
    # IREE pads every row or none, by its own figure for the device, and before prefetching copies anything.
    padded_total = z3.Sum(
        [
            count * (width + PADDING_BYTES * each.paddable)
            for each, count, width in zip(buffers, rows, widths, strict=True)
        ]
    )
    padded = z3.And(z3.Bool("bank_padding"), padded_total <= target.iree_shared_memory_bytes)
    padding = z3.If(padded, PADDING_BYTES, 0)
    shows = {"padding_bytes": padding}
    sizes = []
    for each, count, width in zip(buffers, rows, widths, strict=True):
        size = count * (width + padding if each.paddable else width)
        sizes.append(size * each.stages if z3.is_expr(each.stages) else size)
        shows[f"{each.name} rows"], shows[f"{each.name} columns"] = each.rows, each.columns
        shows[f"{each.name} bytes"] = sizes[-1]

    def arithmetic(v: Mapping[str, Any]) -> Iterator[str]:
        for each in buffers:
            height, width, size = (v[f"{each.name} {part}"] for part in ("rows", "columns", "bytes"))
            extra = v["padding_bytes"] // each.element_bytes if each.paddable else 0
            one = height * (width + extra) * each.element_bytes
            if size > 0 and one:
                row = f"({width:,} + {extra} padding)" if extra else f"{width:,}"
                copies = f" x {size // one} copies" if size != one else ""
                yield f"{each.name}  {height:,} x {row} x {each.element_bytes} B{copies} = {size:,} B"

    part = shared_memory(target, z3.Sum(sizes), shows, lambda v: list(arithmetic(v)))
    limit = target.iree_shared_memory_bytes
    if limit > target.max_shared_memory_bytes or any(z3.is_expr(each.stages) for each in buffers):
        return part
    # Here padding never decides, since IREE leaves out what would not fit. Saying so makes a listing faster.
    bare = z3.Sum([count * width for count, width in zip(rows, widths, strict=True)])
    return attrs.evolve(part, rules=[attrs.evolve(rule, formula=bare <= limit) for rule in part.rules])
