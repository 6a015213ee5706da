"""The target that MLIR text holds: a file of any kind, or one attribute alone."""

import re
from collections.abc import Iterator

from ....solver.errors import TilesatError
from ....targets.target import Target
from ...fields import at, pick
from ..syntax.nodes import Attribute, Node, Scope, String
from ..syntax.operations import Part, parse_parts
from ..syntax.source import Source, Span
from .attributes import IREE_TARGET, KINDS, descriptions, read_target

Description = tuple[Attribute | String, str | None]


def looks_like_mlir(content: str) -> bool:
    return any(f"#{kind}" in content for kind in KINDS) or bool(
        re.search(r"\b(func|module|linalg|hal)[. ]", content)
    )


def read_mlir_target(content: str, name: str, device: str | None) -> Target:
    source = Source(content, name)
    if re.match(r"\s*#\w+\.[\w.]+\s*<", source.code):
        scope = Scope(source)
        groups = [[scope.resolve(scope.pieces(Span(0, len(content))))]]
    else:
        groups = [list(_attributes(part)) for part in parse_parts(source)]
    places: dict[Target, str] = {}
    for node, api in (found for nodes in groups for found in _descriptions(nodes)):
        place = source.place(node.span.start)
        with at(f"{name}:{place}"):
            places.setdefault(read_target(node, api), place)
    with at(name):
        if not places:
            kinds = ", ".join(f"#{kind}" for kind in KINDS)
            raise TilesatError(f"this MLIR describes no GPU: it has none of {kinds}")
        if len(places) == 1:
            return next(iter(places))
        return list(places)[pick("target", [f"{t.name} at {place}" for t, place in places.items()], device)]


def _attributes(part: Part) -> Iterator[Node]:
    """The aliases and the insides of ops that speak of a target."""
    code = part.source.code
    for span in part.aliases.values():
        if code.find("target", *span) >= 0:
            yield part.resolve(part.pieces(span))
    for op in (each for outer in part.operations for each in (outer, *outer.walk())):
        own = Span(op.inside.start, op.regions[0].span.start if op.regions else op.end)
        if op.name == "hal.executable.variant" and (start := code.find("target(", *own)) >= 0:
            own = Span(start, own.end)
        spans = [own] if op.name.startswith(("hal.executable.variant", "util.global")) else []
        for span in (*spans, *op.dictionaries):
            if code.find("target", *span) >= 0:
                yield part.resolve(part.pieces(span))


def _descriptions(nodes: list[Node]) -> list[Description]:
    found: dict[Span, Description] = {}
    for node, api in (pair for root in nodes for pair in descriptions(root)):
        # An alias is met twice: where it is defined, and in the executable target that tells its API.
        if api or node.span not in found:
            found[node.span] = node, api
    # IREE derives a #spirv.target_env from its own description, and leaves both in a dump.
    own = [pair for pair in found.values() if isinstance(pair[0], Attribute) and pair[0].name == IREE_TARGET]
    return own or list(found.values())
