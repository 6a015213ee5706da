"""The target that MLIR text holds. No op is parsed, so the text may come from any release."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ...solver.errors import TilesatError
from ...targets.target import Target
from ..mlir.source import Source, Span
from ..mlir.syntax import Attribute, Scope, String
from .attributes import EXECUTABLE_TARGET, IREE_TARGET, KINDS, descriptions, read_target
from .values import at, pick

# An executable variant leaves out the attribute's name: target(<"rocm", ...>).
OPENING = re.compile(
    "#(?:" + "|".join(map(re.escape, (*KINDS, EXECUTABLE_TARGET))) + r')\s*+<|(?<=\btarget\()<(?=\s*+")'
)
ALIAS = re.compile(r"^[ \t]*+(#[\w$-]++)\s*+=\s*+", re.MULTILINE)
TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|->|>=|[<>\[\]{}\n]')


def looks_like_mlir(content: str) -> bool:
    return bool(OPENING.search(content) or re.search(r"\b(func|module|linalg)[. ]", content))


def read_mlir_target(content: str, name: str, device: str | None) -> Target:
    source = Source(content, name)
    places: dict[Target, str] = {}
    for start, end in pairwise([0, *source.splits, len(content)]):
        for node, api in _descriptions(source, Span(start, end)):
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


def _descriptions(source: Source, part: Span) -> list[tuple[Attribute | String, str | None]]:
    scope = Scope(source)
    for alias in ALIAS.finditer(source.code, *part):
        scope.aliases[alias[1]] = _extent(source.code, alias.end(), part.end)
    found: dict[Span, tuple[Attribute | String, str | None]] = {}
    for span in _attributes(source.code, part):
        root = scope.resolve(scope.node(span))
        if isinstance(root, Attribute) and not root.name:
            root = Attribute(root.span, EXECUTABLE_TARGET, root.positional)
        for node, api in descriptions(root):
            # An alias is met twice: where it is defined, and in the executable target that tells its API.
            if api or node.span not in found:
                found[node.span] = node, api
    # IREE derives a #spirv.target_env from its own description, and leaves both in a dump.
    own = [pair for pair in found.values() if isinstance(pair[0], Attribute) and pair[0].name == IREE_TARGET]
    return own or list(found.values())


def _attributes(code: str, part: Span) -> Iterator[Span]:
    position = part.start
    while opening := OPENING.search(code, position, part.end):
        span = _extent(code, opening.start(), part.end)
        position = max(span.end, opening.end())
        yield span


def _extent(code: str, start: int, limit: int) -> Span:
    """To the bracket that closes the first one or, if none opens, to the end of the line."""
    depth = 0
    for token in TOKEN.finditer(code, start, limit):
        depth += (token[0] in "<[{") - (token[0] in ">]}")
        if depth <= 0 and token[0] in ">]}\n":
            return Span(start, token.end())
    return Span(start, limit)
