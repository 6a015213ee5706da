"""What surrounded the op that a matcher was written for, kept in an attribute that IREE ignores.

A matcher sees the op alone, but a config may be valid only with the epilogue that it was chosen for.
"""

import attrs

from ...encodings.op import Epilogue, Op, Operand
from .contraction import element_bits, is_projection
from .module import indexing_maps
from .operations import Operation, Part
from .syntax import Array, Dictionary, quote, unquote
from .types import read_maps

_ACCUMULATES, _EPILOGUE = "tilesat.accumulates", "tilesat.epilogue"


def context_text(op: Op) -> str:
    """The matcher's `attributes {...}`, or nothing."""
    entries = [_ACCUMULATES] if op.accumulates else []
    if op.epilogue:
        operands = (*op.epilogue.inputs, op.epilogue.result)
        entries.append(
            f"{_EPILOGUE} = {{{indexing_maps(range(len(op.loops)), operands)}, "
            f"types = [{', '.join(each.element for each in operands)}], "
            f"body = [{', '.join(map(quote, op.epilogue.body))}]}}"
        )
    return f"\n    attributes {{{', '.join(entries)}}}" if entries else ""


def in_context(part: Part, matcher: Operation, op: Op) -> Op:
    """The op with what `context_text` wrote on its matcher."""
    attributes = part.attributes(matcher, "tilesat.")
    op = attrs.evolve(op, accumulates=_ACCUMULATES in attributes)
    match attributes.get(_EPILOGUE):
        case None:
            return op
        case Dictionary(_, {"indexing_maps": maps, "types": Array(_, types), "body": Array(_, body)}):
            read = read_maps(part, maps)
            operands = [Operand(part.source[t.span], m.indices) for t, m in zip(types, read, strict=False)]
            if len(types) == len(read) and _fits(op, operands):
                names = tuple(unquote(part.source[each.span]) for each in body)
                return attrs.evolve(op, epilogue=Epilogue(tuple(operands[:-1]), operands[-1], names))
    cause = f"{_EPILOGUE} does not fit the op of its matcher: remove it"
    raise part.source.error(attributes[_EPILOGUE].span.start, cause)


def _fits(op: Op, operands: list[Operand]) -> bool:
    *inputs, result = operands
    return (
        is_projection(result)
        and sorted(result.loops) == sorted(op.out.loops)
        and all(set(each.loops) <= set(result.loops) for each in inputs)
        and all(element_bits(each.element) for each in operands)
    )
