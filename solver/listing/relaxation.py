"""What a constraint already asks of some of its variables, whatever values the others will take.

Without it, `a + b + c + d <= 20` or `a * b * c * d == 4096` drops no row until the last is bound.
"""

from __future__ import annotations

from collections.abc import Set
from math import inf

from ..terms.intervals import Intervals
from ..terms.term import (
    Node,
    Term,
    add,
    and_,
    div,
    eq,
    is_boolean,
    le,
    lt,
    mod,
    mul,
    names_of,
    nodes_of,
    or_,
    sub,
)
from .narrowing import multiples


def relaxed(constraint: Node, bound: Set[str], intervals: Intervals) -> Term:
    """A term over the `bound` variables that holds wherever the constraint can."""
    ends: dict[Term, tuple[Term, Term]] = {}  # the least and the most that each number can become
    implied: dict[Term, Term] = {}
    for node in nodes_of([constraint]):
        low, high, doubt = intervals(node)
        if doubt or low == -inf or high == inf:
            return True
        if node.names <= bound:
            ends[node], implied[node] = (node, node), node
            continue
        args = [ends.get(arg, (arg, arg)) for arg in node.args]
        ends[node] = (not node.names.isdisjoint(bound) and _ends(node, args, intervals)) or (low, high)
        if node.op in ("and", "or"):
            implied[node] = (and_ if node.op == "and" else or_)(*[implied[arg] for arg in node.args])
        else:
            implied[node] = _comparison(node, args, bound, intervals)
    return implied[constraint]


def _ends(node: Node, args: list[tuple[Term, Term]], intervals: Intervals) -> tuple[Term, Term] | None:
    if node.op not in ("add", "sub", "mul", "div"):
        return None
    (a, b), (c, d) = args
    if node.op == "add":
        return add(a, c), add(b, d)
    if node.op == "sub":
        return sub(a, d), sub(b, c)
    if intervals(a)[0] < 0 or intervals(c)[0] < (node.op == "div"):
        return None
    return (mul(a, c), mul(b, d)) if node.op == "mul" else (div(a, d), div(b, c))


def _comparison(node: Node, args: list[tuple[Term, Term]], bound: Set[str], intervals: Intervals) -> Term:
    if node.op not in ("le", "lt", "eq") or is_boolean(node.args[0]):
        return True
    (a, b), (c, d) = args
    if node.op != "eq":
        return (le if node.op == "le" else lt)(a, d)
    divisibility = []
    for multiple, product in multiples(node):
        part = _bound_factors(product, bound)
        if names_of(multiple) <= bound and intervals.sign(part):
            divisibility.append(eq(mod(multiple, part), 0))
    return and_(le(a, d), le(c, b), *divisibility)


def _bound_factors(product: Term, bound: Set[str]) -> Term:
    part: Term = 1
    factors = [product]
    while factors:
        factor = factors.pop()
        if names_of(factor) <= bound:
            part = mul(part, factor)
        elif isinstance(factor, Node) and factor.op == "mul":
            factors += factor.args
    return part
