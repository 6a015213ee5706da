"""Interval arithmetic over terms, and solving a comparison for one variable."""

from __future__ import annotations

from collections.abc import Mapping
from math import inf
from typing import Any, Protocol, TypeAlias

from .term import Node, Term, add, bottom_up, div, mul, names_of, sub

Bound: TypeAlias = Any  # an int, or an infinity
# Lowest, highest, and whether a zero divisor (or z3) may have a say. If so, the bounds hold only
# for the rows where it has none. Booleans are 0 and 1.
Interval: TypeAlias = tuple[Bound, Bound, bool]
_HUGE = 2**500  # a product of two such still converts to a float, as arithmetic with inf needs


class Bounded(Protocol):
    @property
    def low(self) -> Bound: ...
    @property
    def high(self) -> Bound: ...


class Intervals:
    """The range of each term, while the variables keep to these domains."""

    def __init__(self, domains: Mapping[str, Bounded]) -> None:
        self._domains = domains
        self.known: dict[Node, Interval] = {}

    def __call__(self, term: Term) -> Interval:
        if isinstance(term, int):
            return term, term, False
        known = self.known
        if term not in known:
            for node in bottom_up(term, known):
                if node.op in ("int", "bool"):
                    domain = self._domains[node.data]
                    known[node] = domain.low, domain.high, False
                    continue
                args = [known[arg] if isinstance(arg, Node) else (arg, arg, False) for arg in node.args]
                try:
                    known[node] = _interval(node, args)
                except OverflowError:
                    known[node] = -inf, inf, True
        return known[term]

    def sign(self, term: Term) -> int:
        """1 or -1 if the term certainly has that sign, else 0."""
        low, high, doubt = self(term)
        return 0 if doubt else 1 if low > 0 else -1 if high < 0 else 0


def _interval(node: Node, args: list[Interval]) -> Interval:
    op = node.op
    if op == "opaque":
        return -inf, inf, True
    if op == "lookup":
        table, default = node.data
        low, high, doubt = args[0]
        values = [value for key, value in table.items() if low <= key <= high]
        if len(values) <= high - low:
            values.append(default)
        return min(values), max(values), doubt
    if op in ("and", "or"):
        pick = min if op == "and" else max
        lows, highs, doubts = zip(*args, strict=True)
        if (op == "or", op == "or", False) in args:
            return op == "or", op == "or", False
        return max(pick(lows), 0), min(pick(highs), 1), any(doubts)
    a, b, doubt = args[0]
    if op == "not":
        return 1 - min(b, 1), 1 - max(a, 0), doubt
    c, d, other = args[1]
    doubt = doubt or other
    match op:
        case "mul":
            if a >= 0 and c >= 0 and b < _HUGE and d < _HUGE:
                return a * c, b * d, doubt
            ends = [x * y if x and y else 0 for x in (a, b) for y in (c, d)]
            low, high = min(ends), max(ends)
            return (
                -inf if low < -_HUGE else min(low, _HUGE),
                inf if high > _HUGE else max(high, -_HUGE),
                doubt,
            )
        case "add":
            return a + c, b + d, doubt
        case "sub":
            return a - d, b - c, doubt
        case "le":
            return b <= c, a <= d, doubt
        case "lt":
            return b < c, a < d, doubt
        case "eq":
            return a == b == c == d, a <= d and c <= b, doubt
        case "ne":
            return a > d or c > b, not a == b == c == d, doubt
        case "mod":
            high = max(-c, d, 1) - 1
            return 0, min(high, b) if a >= 0 else high, doubt or c <= 0 <= d
        case "div":
            if c <= 0:
                size = max(-a, b)
                return 0 if a >= 0 and c == 0 else -size, size, doubt or d >= 0
            return min(_floor(a, c), _floor(a, d)), max(_floor(b, c), _floor(b, d)), doubt
    e, f, other = args[2]
    return min(c, e), max(d, f), doubt or other


def _floor(dividend: Bound, divisor: Bound) -> Bound:
    if isinstance(dividend, float):
        return dividend
    return -(dividend < 0) if isinstance(divisor, float) else dividend // divisor


def isolate(comparison: Node, name: str, intervals: Intervals) -> tuple[Term | None, Term | None]:
    """Terms without the variable that bound it from below and above, if the comparison holds.

    Where an equality leaves one candidate, both are the same object. The bounds are necessary, not
    sufficient: `2 * x == 7` gives 3.
    """
    if comparison.op not in ("eq", "le", "lt"):
        return None, None
    side, other = comparison.args
    on_left = name in names_of(side)
    if not on_left:
        side, other = other, side
    if name in names_of(other):
        return None, None
    if comparison.op == "eq":
        bounds: list[Term | None] = [other, other]
    else:
        strict = int(comparison.op == "lt")
        bounds = [None, sub(other, strict)] if on_left else [add(other, strict), None]
    while isinstance(side, Node) and side.op != "int":
        if side.op not in ("add", "sub", "mul", "div"):
            return None, None
        inner, other = side.args
        first = name in names_of(inner)
        if not first:
            inner, other = other, inner
        if name in names_of(other):
            return None, None
        if side.op == "add":
            bounds = _both(bounds, sub, other)
        elif side.op == "sub":
            bounds = _both(bounds, add, other) if first else _both(_negated(bounds), add, other)
        elif not (sign := intervals.sign(other)):
            return None, None
        elif side.op == "mul":
            if sign < 0:
                bounds, other = _negated(bounds), sub(0, other)
            low, high = bounds
            bounds = _both(bounds, div, other)
            if low is not None and low is not high:
                bounds[0] = add(div(sub(low, 1), other), 1)
        elif first and sign > 0:
            low, high = _both(bounds, mul, other)
            bounds = [low, None if high is None else sub(add(high, other), 1)]
        else:
            return None, None
        side = inner
    low, high = [None if bound is None or intervals(bound)[2] else bound for bound in bounds]
    return low, high


def _both(bounds: list[Term | None], build: Any, operand: Term) -> list[Term | None]:
    low, high = bounds
    lowest = None if low is None else build(low, operand)
    return [lowest, lowest if high is low else None if high is None else build(high, operand)]


def _negated(bounds: list[Term | None]) -> list[Term | None]:
    return _both(bounds, mul, -1)[::-1]
