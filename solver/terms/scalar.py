"""The value of a term for one config."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .term import Node, Term, bottom_up, euclidean_div, euclidean_mod, mul, substitute

_Function = Callable[[Any, Any], Any]
FUNCTIONS: dict[str, _Function] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": euclidean_div, "mod": euclidean_mod,
    "eq": operator.eq, "ne": operator.ne, "le": operator.le, "lt": operator.lt,
    "and": operator.and_, "or": operator.or_,
}  # fmt: skip


class _Program(NamedTuple):
    """Straight-line code: each step reads two registers and writes one. The last holds the result."""

    registers: list[Any]
    loads: list[tuple[int, str]]
    steps: list[tuple[int, _Function, int, int]]


def _only_z3(a: object, b: object) -> None:
    raise KeyError("a term that only z3 understands")


def _compile(root: Node) -> _Program:
    program = _Program([], [], [])

    def register(value: object = None) -> int:
        program.registers.append(value)
        return len(program.registers) - 1

    def step(function: _Function, a: int, b: int) -> int:
        program.steps.append((register(), function, a, b))
        return program.steps[-1][0]

    done: dict[Node, int] = {}
    for node in bottom_up(root, done):
        args = [done[arg] if isinstance(arg, Node) else register(arg) for arg in node.args]
        match node.op:
            case "int" | "bool":
                result = register()
                program.loads.append((result, node.data))
            case "not":
                result = step(operator.eq, args[0], register(False))
            case "ite":
                result = step(operator.getitem, step(lambda a, b: (a, b), args[2], args[1]), args[0])
            case "lookup":
                result = step(node.data[0].get, args[0], register(node.data[1]))
            case "opaque":
                result = step(_only_z3, 0, 0)
            case "mul" if any(isinstance(arg, Node) and arg.args for arg in node.args):
                result = step(mul, *args)  # which keeps products of products within the limit
            case _:
                result = args[0]
                for arg in args[1:]:
                    result = step(FUNCTIONS[node.op], result, arg)
        done[node] = result
    root.program = program
    return program


def evaluate(term: Term, values: Mapping[str, int]) -> Term:
    """A constant, or what is left where it hangs on a zero divisor, a missing value or z3."""
    if isinstance(term, int):
        return term
    registers, loads, steps = term.program or _compile(term)
    registers = registers.copy()
    try:
        for target, name in loads:
            registers[target] = values[name]
        for target, function, a, b in steps:
            registers[target] = function(registers[a], registers[b])
    except (ZeroDivisionError, KeyError):
        return substitute([term], values)[0]
    result: int = registers[-1]
    return result
