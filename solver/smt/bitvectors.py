"""Terms over bounded integers as bit-vector formulas. z3 proves far more about products and remainders so.

Each node is as wide as its interval needs, so nothing overflows.
"""

from __future__ import annotations

import operator
from collections.abc import Mapping
from math import inf
from typing import Any

import z3

from ..terms.domain import Domain
from ..terms.intervals import Intervals
from ..terms.term import Node, Term, bottom_up, is_boolean, nodes_of

_OPERATORS = {name: getattr(operator, name) for name in ("add", "sub", "mul", "eq", "ne", "le", "lt")}


class BitVectors:
    """Formulas that hold, or fail, as the terms do while each variable keeps `within` its bounds."""

    def __init__(self, bounds: Mapping[str, Domain]) -> None:
        self._bounds = bounds
        self._intervals = Intervals(bounds)
        self._values: dict[Node, Any] = {}
        self._doubts: dict[Term, z3.BoolRef] = {}  # where a zero divisor has a say
        self.within: list[z3.BoolRef] = []

    def can_state(self, term: Term) -> bool:
        ends = (end for node in nodes_of([term]) for end in self._intervals(node)[:2])
        return inf not in map(abs, ends)

    def may_hold(self, term: Term) -> z3.BoolRef:
        return z3.Or(self._value(term), self._doubts.get(term, False))

    def may_fail(self, term: Term) -> z3.BoolRef:
        return z3.Or(z3.Not(self._value(term)), self._doubts.get(term, False))

    def _value(self, term: Term) -> Any:
        for node in bottom_up(term, self._values):
            args = [self._values[arg] if isinstance(arg, Node) else arg for arg in node.args]
            self._values[node] = self._apply(node, args)
            if self._intervals(node)[2]:
                self._doubts[node] = self._doubt(node, args)
        return self._values[term] if isinstance(term, Node) else term

    def _width(self, *terms: Term) -> int:
        return 1 + max(int(end).bit_length() for term in terms for end in self._intervals(term)[:2])

    def _apply(self, node: Node, args: list[Any]) -> Any:
        op, width = node.op, self._width(node)
        if op in ("int", "bool"):
            return self._variable(node)
        if op == "lookup":
            return self._lookup(node, args[0])
        if op in ("and", "or", "not"):
            return {"and": z3.And, "or": z3.Or, "not": z3.Not}[op](*args)
        if is_boolean(node.args[-1]):
            return z3.If(*args) if op == "ite" else _OPERATORS[op](*args)
        if op == "ite":
            return z3.If(args[0], _resized(args[1], width), _resized(args[2], width))
        if op in ("add", "sub", "mul"):  # the low bits need only the operands' low bits
            return _OPERATORS[op](_resized(args[0], width), _resized(args[1], width))
        a, b = (_resized(arg, self._width(*node.args)) for arg in args)
        return _resized(self._divide(node, a, b), width) if op in ("div", "mod") else _OPERATORS[op](a, b)

    def _variable(self, node: Node) -> Any:
        if node.op == "bool":
            return z3.Bool(node.data)
        bits, (low, high, _) = z3.BitVec(node.data, self._width(node)), self._bounds[node.data]
        self.within.append(z3.And(bits >= low, bits <= high))
        return bits

    def _divide(self, node: Node, a: Any, b: Any) -> Any:
        if all(self._intervals(arg)[0] >= 0 for arg in node.args):
            return z3.UDiv(a, b) if node.op == "div" else z3.URem(a, b)
        a, b = z3.SignExt(1, a), z3.SignExt(1, b)
        remainder = a % z3.If(b < 0, -b, b)  # it takes the divisor's sign
        return (a - remainder) / b if node.op == "div" else remainder

    def _lookup(self, node: Node, key: Any) -> Any:
        table, default = node.data
        low, high, _ = self._intervals(node.args[0])
        table = {entry: value for entry, value in table.items() if low <= entry <= high and value != default}
        if isinstance(default, bool):
            return z3.Xor(z3.Or([key == entry for entry in table]), default)
        result = _resized(default, self._width(node))
        for entry, value in table.items():
            result = z3.If(key == entry, _resized(value, self._width(node)), result)
        return result

    def _doubt(self, node: Node, args: list[Any]) -> z3.BoolRef:
        """Kleene's logic: a doubt spreads upward, unless the other operands settle the result."""
        doubts = [self._doubts.get(arg, z3.BoolVal(False)) for arg in node.args]
        if node.op == "ite":
            return z3.Or(doubts[0], z3.If(args[0], doubts[1], doubts[2]))
        if node.op in ("and", "or"):
            unsettled = map(self.may_hold if node.op == "and" else self.may_fail, node.args)
            return z3.And(z3.Or(doubts), *unsettled)
        return z3.Or(*doubts, args[1] == 0) if node.op in ("div", "mod") else z3.Or(doubts)


def _resized(number: Any, width: int) -> z3.BitVecRef:
    if isinstance(number, int):
        return z3.BitVecVal(number, width)
    missing = width - number.size()
    return z3.SignExt(missing, number) if missing >= 0 else z3.Extract(width - 1, 0, number)
