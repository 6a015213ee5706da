"""The ops of a file, of any dialect, in custom or generic form."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs

from .nodes import Alias, Attribute, Dictionary, Node, Scope, String, unquote
from .source import Source, Span, span_of

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_VALUE = re.compile(rf"{_STRING}|(%[\w$.-]++)")
_TRAIT = re.compile(r"\s*+(#[\w$-]++)")
SYMBOL = rf"@({_STRING}|(?:[\w$.]|-(?!>))++)"
_SYMBOL = re.compile(rf"\s*+(?:(?:public|private|nested)\s*+)?{SYMBOL}")


@attrs.frozen
class Region:
    span: Span
    header: Span  # what stands before its first op, such as ^bb0(%a: f32):
    operations: tuple[Operation, ...]


@attrs.frozen(eq=False)
class Operation:
    name: str
    name_span: Span
    end: int
    results: tuple[str, ...]
    dictionaries: tuple[Span, ...]  # its attributes and properties
    regions: tuple[Region, ...]

    @property
    def inside(self) -> Span:
        return Span(self.name_span.end, self.end)

    @property
    def children(self) -> Iterator[Operation]:
        return (child for region in self.regions for child in region.operations)

    def walk(self) -> Iterator[Operation]:
        """The ops nested in it, in the order of the text."""
        for child in self.children:
            yield child
            yield from child.walk()


class Part(Scope):
    """A scope with its ops, which it reads on demand."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.operations: list[Operation] = []

    def parameters(self, operation: Operation) -> Attribute:
        """All that follows its name, but for its regions."""
        return self.pieces(operation.inside, (region.span for region in operation.regions))

    def attributes(self, operation: Operation, *wanted: str) -> dict[str, Node]:
        """Its attributes, with aliases left in; dictionaries that mention nothing `wanted` are skipped."""
        found: dict[str, Node] = {}
        for span in self.dictionaries(operation):
            text = self.source[span]
            if any(word in text for word in wanted) and isinstance(node := self.node(span), Dictionary):
                found |= node.entries
        return found

    def dictionaries(self, operation: Operation) -> tuple[Span, ...]:
        """Its own, and that of `linalg.generic #trait`."""
        trait = operation.name == "linalg.generic" and _TRAIT.match(self.source.code, *operation.inside)
        if not trait:
            return operation.dictionaries
        return self.follow(Alias(Span(*trait.span(1)), trait[1])).span, *operation.dictionaries

    def values(self, span: Span) -> list[str]:
        """The values named in the span. Each of an op's several results counts as the first."""
        return [name for name in _VALUE.findall(self.source.code, *span) if name]

    def operands(self, operation: Operation) -> list[str]:
        """The values named before its first region."""
        end = operation.regions[0].span.start if operation.regions else operation.end
        return self.values(Span(operation.name_span.end, end))

    def symbol(self, operation: Operation) -> str | None:
        if match := _SYMBOL.match(self.source.code, *operation.inside):
            return unquote(match[1])
        name = self.attributes(operation, "sym_name").get("sym_name")
        return name.value if isinstance(name, String) else None


def parse_parts(source: Source) -> list[Part]:
    """The file's parts, as "// -----" lines divide it. Within an op such a line is only a comment."""
    parts: list[Part] = []
    end = 0
    for item in source.parse("operations", _Builder, source.code):
        if not parts or bisect(source.splits, end - 1) < bisect(source.splits, item.name_span.start):
            parts.append(Part(source))
        end = item.end
        if isinstance(item, Operation):
            parts[-1].operations.append(item)
        elif item.name in parts[-1].aliases:
            raise source.error(item.name_span.start, f"the alias {item.name} is defined twice")
        else:
            parts[-1].aliases[item.name] = Span(item.name_span.end, item.end)
    return parts


class _Alias(NamedTuple):
    name: str
    name_span: Span
    end: int


class _Piece(NamedTuple):
    """Something in brackets, with what it gives to the op that it stands in."""

    end_pos: int
    dictionaries: tuple[Span, ...] = ()
    regions: tuple[Region, ...] = ()


def _gather(children: list[Any]) -> _Piece:
    pieces = [child for child in children if type(child) is _Piece]
    return _Piece(
        children[-1].end_pos,
        tuple([span for piece in pieces for span in piece.dictionaries]),
        tuple([region for piece in pieces for region in piece.regions]),
    )


class _Builder:
    """A method for each rule of operations.lark."""

    def start(self, children: list[Any]) -> list[Any]:
        return children

    def alias(self, children: list[Any]) -> _Alias:
        return _Alias(children[0][:-1].rstrip(), span_of(children[0]), children[-1].end_pos)

    def operation(self, children: list[Any]) -> Operation:
        head = children[0]
        results, _, name = head.rpartition("=")
        name = name.lstrip()
        name_span = Span(head.end_pos - len(name), head.end_pos)
        end, dictionaries, regions = _gather(children)
        return Operation(
            name.strip('"'), name_span, end, tuple(_VALUE.findall(results)), dictionaries, regions
        )

    def dictionary(self, children: list[Any]) -> _Piece:
        return _Piece(children[-1].end_pos, (Span(children[0].start_pos, children[-1].end_pos),))

    def region(self, children: list[Any]) -> _Piece:
        start, end = children[0].start_pos, children[-1].end_pos
        operations = tuple([child for child in children if type(child) is Operation])
        header = Span(start, children[-2 - len(operations)].end_pos)
        # Braces before the first op hold no ops of their own in any dialect, but none may go unseen.
        nested = _gather(children).regions
        return _Piece(
            end,
            (),
            (Region(Span(start, end), header, (*(o for r in nested for o in r.operations), *operations)),),
        )

    def group(self, children: list[Any]) -> _Piece:
        # The generic form has its properties in <{...}> and its regions in ({...}).
        piece = _gather(children)
        return piece if children[0] == "<" else piece._replace(dictionaries=())
