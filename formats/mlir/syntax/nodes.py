"""MLIR's attributes and types as nodes that know where they stand."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import attrs

from .source import MAX_NESTING, Source, Span, span_of

# Aliases that name each other twice double at each step. No real attribute comes near this.
MAX_EXPANDED_NODES = 100_000


@attrs.frozen
class Integer:
    """Its span leaves out a type after it. Floats are keywords."""

    span: Span
    value: int


@attrs.frozen
class String:
    span: Span
    value: str


@attrs.frozen
class Keyword:
    """All else, as text: true, f16, fp32|int32, %value, @symbol, a sign, an affine map, a tensor type."""

    span: Span
    text: str


@attrs.frozen
class Alias:
    span: Span
    name: str  # with its # or !


@attrs.frozen
class Array:
    span: Span
    items: tuple[Node, ...]


@attrs.frozen
class Dictionary:
    span: Span
    entries: Mapping[str, Node]  # a key alone has the keyword "unit"


@attrs.frozen
class Attribute:
    """#name<positional, key = named>. The name has no # or !, and is empty where <...> stands alone."""

    span: Span
    name: str
    positional: tuple[Node, ...] = ()
    named: Mapping[str, Node] = attrs.field(factory=dict)


Node: TypeAlias = Integer | String | Keyword | Alias | Array | Dictionary | Attribute

GROUP = "()"  # the name of an Attribute that stands for (...), or for the whole inside of an op


def parse_attribute(text: str, source: str) -> Node:
    """The one attribute, free of aliases, that the text holds."""
    scope = Scope(Source(text, source))
    return scope.resolve(scope.node(Span(0, len(text))))


class Scope:
    """One part of a file, between "// -----" lines, with its aliases."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.aliases: dict[str, Span] = {}
        self._definitions: dict[str, Node] = {}

    def pieces(self, span: Span, without: Iterable[Span] = ()) -> Attribute:
        """All that stands in the span, but for the parts `without`."""
        parts, at = [], span.start
        for hole in without:
            parts += [self.source.code[at : hole.start], " " * (hole.end - hole.start)]
            at = hole.end
        code = "".join([*parts, self.source.code[at : span.end]])
        try:
            return _attribute(span, GROUP, self.source.parse("attributes", _Builder, code, span.start))
        except _MalformedError as error:
            raise self.source.error(*error.args) from None

    def node(self, span: Span) -> Node:
        """The one attribute or type that stands in the span."""
        pieces = self.pieces(span)
        nodes = pieces.positional
        if pieces.named or not (len(nodes) == 1 or _is_typed(nodes)):
            raise self.source.error(span.start, f"expected one attribute, found {self.source.quote(span)}")
        return nodes[0]

    def follow(self, node: Node) -> Node:
        """What the node is an alias of; else the node."""
        first = node
        for _ in range(MAX_NESTING):
            if not isinstance(node, Alias):
                return node
            if node.name not in self.aliases:
                part = " in this part of the file ('// -----' starts a new one)" if self.source.splits else ""
                raise self.source.error(node.span.start, f"the alias {node.name} is not defined{part}")
            if node.name not in self._definitions:
                self._definitions[node.name] = self.node(self.aliases[node.name])
            node = self._definitions[node.name]
        raise self.source.error(first.span.start, _TOO_DEEP)

    def resolve(self, root: Node) -> Node:
        """The node with each alias in it replaced by its definition, spans and all."""
        left = MAX_EXPANDED_NODES

        def expand(node: Node, depth: int) -> Node:
            nonlocal left
            left -= 1
            if left < 0:
                cause = f"this attribute has more parts than the limit of {MAX_EXPANDED_NODES:,}"
                raise self.source.error(root.span.start, cause)
            if depth > MAX_NESTING:
                raise self.source.error(root.span.start, _TOO_DEEP)
            match self.follow(node):
                case Array(span, items):
                    return Array(span, tuple([expand(item, depth + 1) for item in items]))
                case Dictionary(span, entries):
                    return Dictionary(span, {key: expand(item, depth + 1) for key, item in entries.items()})
                case Attribute(span, name, positional, named):
                    items = tuple([expand(item, depth + 1) for item in positional])
                    return Attribute(span, name, items, {k: expand(v, depth + 1) for k, v in named.items()})
                case leaf:
                    return leaf

        return expand(root, 0)


_TOO_DEEP = f"aliases refer to themselves here, or nest past the limit of {MAX_NESTING}"
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|.)")


def unquote(text: str) -> str:
    """What a string, a key or a symbol's name says."""
    if not text.startswith('"'):
        return text

    def byte(match: re.Match[bytes]) -> bytes:
        code = match[1]
        return bytes.fromhex(code.decode()) if len(code) == 2 else {b"n": b"\n", b"t": b"\t"}.get(code, code)

    return _ESCAPE.sub(byte, text[1:-1].encode(errors="replace")).decode(errors="replace")


def quote(text: str) -> str:
    """Any text as an MLIR string."""
    plain = set(range(32, 127)) - set(b'"\\')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:02X}" for b in text.encode(errors="replace")) + '"'


class _MalformedError(Exception):
    """An offset and a cause, from the builder, which does not know the source."""


def _is_typed(nodes: tuple[Node, ...] | list[Node]) -> bool:
    return len(nodes) == 3 and isinstance(nodes[1], Keyword) and nodes[1].text == ":"


def _around(children: list[Any]) -> Span:
    return Span(children[0].start_pos, children[-1].end_pos)


def _unique(pairs: Iterable[tuple[str, Node]]) -> dict[str, Node]:
    entries: dict[str, Node] = {}
    for key, node in pairs:
        if key in entries:
            raise _MalformedError(node.span.start, f"{key!r} is given twice")
        entries[key] = node
    return entries


def _attribute(span: Span, name: str, children: list[Any]) -> Attribute:
    positional = tuple(child for child in children if not isinstance(child, tuple))
    return Attribute(span, name, positional, _unique(child for child in children if isinstance(child, tuple)))


class _Builder:
    """A method for each rule of attributes.lark."""

    def start(self, children: list[Any]) -> list[Any]:
        return children

    def integer(self, children: list[Any]) -> Node:
        (token,) = children
        if len(token) > 100:
            raise _MalformedError(token.start_pos, "this number does not fit in 64 bits")
        return Integer(span_of(token), int(token, 16 if "x" in token else 10))

    def string(self, children: list[Any]) -> Node:
        return String(span_of(children[0]), unquote(str(children[0])))

    def keyword(self, children: list[Any]) -> Node:
        (token,) = children
        if token.startswith("#"):
            return Attribute(span_of(token), token[1:])
        return Keyword(span_of(token), "".join(token.split()) if "|" in token else str(token))

    def alias(self, children: list[Any]) -> Node:
        return Alias(span_of(children[0]), str(children[0]))

    def attribute(self, children: list[Any]) -> Node:
        return _attribute(_around(children), children[0][:-1].strip().lstrip("#!"), children[1:-1])

    def group(self, children: list[Any]) -> Node:
        return _attribute(_around(children), GROUP, children[1:-1])

    def array(self, children: list[Any]) -> Node:
        return Array(_around(children), tuple(children[1:-1]))

    def dictionary(self, children: list[Any]) -> Node:
        return Dictionary(_around(children), _unique(children[1:-1]))

    def named(self, children: list[Any]) -> tuple[str, Node]:
        return unquote(children[0][:-1].rstrip()), children[1]

    def entry(self, children: list[Any]) -> tuple[str, Node]:
        if len(children) == 2:
            return self.named(children)
        match children[0]:
            case Keyword(span, key) | String(span, key) if key:
                return key, Keyword(span, "unit")
        raise _MalformedError(children[0].span.start, "expected 'key = value' or a key alone")

    def value(self, children: list[Node]) -> Node:
        if len(children) == 1 or _is_typed(children):
            return children[0]
        # Such as a function's type, or two numbers that lack their comma. Its reader will say what it wanted.
        return Keyword(Span(children[0].span.start, children[-1].span.end), "")
