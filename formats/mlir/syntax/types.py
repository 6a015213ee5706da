"""Tensor types, memref types and affine maps."""

import re
from typing import NamedTuple

from ....encodings.kernels.kernel import Index
from ....solver.errors import UnsupportedError
from .nodes import Alias, Array, Node, Scope
from .source import Span

_SHAPED = re.compile(r"(tensor|memref)\s*<\s*((?:(?:[0-9]++|\?)\s*+x\s*+)*+)([^,]*?)\s*+(,.*)?>", re.DOTALL)
_MAP = re.compile(r"affine_map<\(([\w$.,]*+)\)(?:\[[\w$.,]*+\])?->\((.*)\)>")
_TERM = re.compile(r"(?:([0-9]{1,9})\*)?([A-Za-z_][\w$.]*+)(?:\*([0-9]{1,9}))?")


class Type(NamedTuple):
    container: str | None  # tensor or memref; None for a scalar
    shape: tuple[int | None, ...]  # None is a dynamic size
    element: str


class IndexingMap(NamedTuple):
    loops: int
    indices: tuple[Index, ...]


def read_type(scope: Scope, node: Node) -> Type:
    source, span = scope.source, scope.follow(node).span
    text = source[span]
    if not text.startswith(("tensor", "memref")):
        return Type(None, (), text)
    if not (match := _SHAPED.fullmatch(text)) or not match[3]:
        raise source.error(span.start, f"expected a type such as tensor<4x8xf32>, found {source.quote(span)}")
    container, sizes, element, rest = match.groups()
    if element.startswith("*"):
        raise UnsupportedError("dynamic shapes are not modelled, and this one has no rank")
    if rest and container == "tensor":
        raise UnsupportedError("tensors with an encoding are not modelled")
    if re.fullmatch(r"![\w$-]+", element):
        start = span.start + match.start(3)
        element = source[scope.follow(Alias(Span(start, start + len(element)), element)).span]
    elif not re.fullmatch(r"index|(?:[su]?i|bf|tf|f)[0-9]+[A-Z0-9]*|.*[<!].*", element, re.DOTALL):
        raise source.error(span.start + match.start(3), f"expected an element type, found {element[:40]!r}")
    shape = [size.strip() for size in sizes.split("x")[:-1]]
    if any(size != "?" and (len(size) > 20 or int(size) >= 2**63) for size in shape):
        raise source.error(span.start, "a dimension does not fit in 64 bits")
    return Type(container, tuple(None if size == "?" else int(size) for size in shape), element)


def read_maps(scope: Scope, node: Node) -> list[IndexingMap]:
    maps = scope.follow(node)
    if not isinstance(maps, Array):
        raise scope.source.error(maps.span.start, "expected a list of affine maps")
    found = [_read_map(scope, scope.follow(item).span) for item in maps.items]
    if len({each.loops for each in found}) != 1:
        raise scope.source.error(maps.span.start, "these indexing maps do not agree on the number of loops")
    return found


def _read_map(scope: Scope, span: Span) -> IndexingMap:
    source = scope.source
    if not (match := _MAP.fullmatch("".join(source[span].split()))):
        raise source.error(span.start, f"expected an affine map, found {source.quote(span)}")
    names = list(filter(None, match[1].split(",")))
    loops = {name: at for at, name in enumerate(names)}
    if len(loops) < len(names):
        raise source.error(span.start, f"{source.quote(span)} gives two loops one name")

    def index(text: str) -> Index:
        terms = [_TERM.fullmatch(term) for term in text.split("+") if term != "0"]
        found = [(loops[t[2]], int(t[1] or 1) * int(t[3] or 1)) for t in terms if t and t[2] in loops]
        if len(found) < len(terms) or not all(step for _, step in found):
            raise UnsupportedError(f"the indexing map {source.quote(span)} is not modelled")
        return tuple(sorted(found))

    return IndexingMap(len(loops), tuple(index(text) for text in match[2].split(",") if match[2]))
