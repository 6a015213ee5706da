"""How often one pass through a dump's program launches each dispatch."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from ..syntax.nodes import unquote
from ..syntax.operations import SYMBOL, Operation, Part
from .document import Document

_SYMBOLS = re.compile(SYMBOL)
_LAUNCHES = ("stream.cmd.dispatch", "stream.async.dispatch", "flow.dispatch")
_RANGE = re.compile(r"=\s*(%[\w$.-]+)\s+to\s+(%[\w$.-]+)\s+step\s+(%[\w$.-]+)")


def calls_per_pass(document: Document) -> Counter[str]:
    """A pass calls each public function once. What only an initializer launches counts for nothing.

    A loop whose bounds are not constants, and each branch of a condition, counts once.
    """
    calls: Counter[str] = Counter()
    for part in document.parts:
        functions = {part.symbol(op) or "": op for op in _functions(part.operations)}
        called = {
            _symbols(part, op)[0] for each in functions.values() for op in each.walk() if _is_call(part, op)
        }
        counter = _Counter(part, functions)
        for name in functions.keys() - called:
            calls += counter.of(name)
    return calls


def _functions(operations: Iterable[Operation]) -> Iterator[Operation]:
    for op in operations:
        if op.name.endswith("module"):
            yield from _functions(op.children)
        elif op.name.endswith(".func"):
            yield op


def _symbols(part: Part, op: Operation) -> list[str]:
    end = op.regions[0].span.start if op.regions else op.end
    return [unquote(name) for name in _SYMBOLS.findall(part.source.code, op.inside.start, end)]


def _is_call(part: Part, op: Operation) -> bool:
    return op.name.rpartition(".")[2] == "call" and bool(_symbols(part, op))


class _Counter:
    def __init__(self, part: Part, functions: dict[str, Operation]) -> None:
        self._part, self._functions = part, functions
        self._known: dict[str, Counter[str]] = {}
        self._constants: dict[str, int] = {}

    def of(self, name: str) -> Counter[str]:
        if name not in self._known:
            self._known[name] = Counter()  # so that a recursion ends
            outer, self._constants = self._constants, {}
            if name in self._functions:
                self._known[name] = self._inside(self._functions[name])
            self._constants = outer
        return self._known[name]

    def _inside(self, outer: Operation) -> Counter[str]:
        part, calls = self._part, Counter[str]()
        for op in outer.children:
            if op.name == "arith.constant" and (
                number := re.match(r"\s*(-?\d{1,18})\s*:", part.source[op.inside])
            ):
                self._constants |= dict.fromkeys(op.results, int(number[1]))
            elif op.name in _LAUNCHES:
                # @executable::@variant::@export, once for each target.
                names = _symbols(part, op)
                calls.update(names[2:3] or names[-1:])
            elif _is_call(part, op):
                calls.update(self.of(_symbols(part, op)[0]))
            elif op.regions:
                trips = self._trips(op)
                calls.update({name: count * trips for name, count in self._inside(op).items()})
        return calls

    def _trips(self, op: Operation) -> int:
        found = _RANGE.search(self._part.source.code, *op.inside) if op.name == "scf.for" else None
        if found is None or not self._constants.keys() >= set(found.groups()):
            return 1
        start, stop, step = map(self._constants.__getitem__, found.groups())
        return max(0, -((start - stop) // step)) if step > 0 else 1
