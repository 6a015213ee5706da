"""The target that a file names for an op: that of the nearest op around it that has one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import attrs

from ....solver.errors import TilesatError
from ....targets.target import Target
from ..syntax.nodes import Array, Attribute, Dictionary, Node
from ..syntax.operations import Operation, Part
from ..syntax.source import Span

_EXECUTABLE = "hal.executable.target"
_BARE = ("iree_gpu.target", "spirv.target_env", "spv.target_env")
_OWN = re.compile(r"\btarget\s*+[(=]")
_DEVICE = re.compile(r"=\s*+#(?:hal\.)?device")
_NAMED = re.compile(rf"\s*#(?:{'|'.join(map(re.escape, (_EXECUTABLE, 'hal.device.target', *_BARE)))})\b")


class Found(NamedTuple):
    target: Target | None = None
    problem: str | None = None


class Targets:
    """A dump repeats its target in every dispatch, so each spelling is read once."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self._given: dict[Operation | None, Found | None] = {}
        self._seen: dict[str, Found | None] = {}

    def nearest(self, around: tuple[Operation, ...]) -> Found:
        """For an op inside these, outermost first; failing them, a target that is only an alias."""
        for operation in (*reversed(around), None):
            if operation not in self._given:
                self._given[operation] = self._of(operation) if operation else self._of_aliases()
            if found := self._given[operation]:
                return found
        return Found()

    def _of(self, operation: Operation) -> Found | None:
        source = self._part.source
        variant = operation.name == "hal.executable.variant"
        if variant and operation.regions and not source[operation.name_span].startswith('"'):
            end = operation.regions[0].span.start
            if own := _OWN.search(source.code, operation.inside.start, end):
                return self._read([Span(own.start(), end)], variant)
        spans = [span for span in operation.dictionaries if "target" in source[span]]
        for child in operation.children:
            if child.name == "util.global" and (device := _DEVICE.search(source.code, *child.inside)):
                spans.append(Span(device.start() + 1, child.end))
        return self._read(spans, variant)

    def _of_aliases(self) -> Found | None:
        source = self._part.source
        spans = [span for span in self._part.aliases.values() if _NAMED.match(source.code, *span)]
        return self._read([span for span in spans if _EXECUTABLE in source[span]] or spans, False)

    def _read(self, spans: list[Span], variant: bool) -> Found | None:
        key = "".join(self._part.source[span] for span in spans)
        if key not in self._seen:
            self._seen[key] = self._target(spans, variant) if spans else None
        return self._seen[key]

    def _target(self, spans: list[Span], variant: bool) -> Found | None:
        from .attributes import target_from_attribute

        part = self._part
        nodes = [node for span in spans for node in _search(part.resolve(part.pieces(span)), variant)]
        targets = set()
        for node in nodes:
            try:
                targets.add(target_from_attribute(node))
            except TilesatError as error:
                return Found(problem=f"its target at {part.source.place(node.span.start)}: {error}")
        if len(targets) > 1:
            return Found(problem=f"it names several targets: {', '.join(sorted(t.name for t in targets))}")
        return Found(targets.pop()) if targets else None


def _search(node: Node, variant: bool) -> Iterator[Attribute]:
    """The outermost target attributes. A variant's may be spelled <"backend", "format", {...}>."""
    match node:
        case Attribute(_, name) if name == _EXECUTABLE or name in _BARE:
            yield node
        case Attribute(_, "", (first, _, *_)) if variant and not isinstance(first, Dictionary):
            yield attrs.evolve(node, name=_EXECUTABLE)
        case Attribute(_, _, positional, named):
            yield from (found for each in (*positional, *named.values()) for found in _search(each, variant))
        case Array(_, items):
            yield from (found for each in items for found in _search(each, variant))
        case Dictionary(_, entries):
            yield from (found for each in entries.values() for found in _search(each, variant))
