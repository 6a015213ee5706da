"""A T1 parameter's values, written in Python: `[1, 2] + list(range(32, 1025, 32))`."""

import ast
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ...solver.errors import TilesatError
from .python_syntax import ARITHMETIC, COMPARISONS, FUNCTIONS, MOST_VALUES, function_name, parse_expression


def parse_values(text: str) -> list[Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(values := json.loads(text), list):
            return values
    try:
        values = _Interpreter().value(parse_expression(text), {})
    except (ArithmeticError, TypeError, ValueError) as error:
        raise TilesatError(str(error)) from None
    except RecursionError:
        raise TilesatError("it is nested too deeply") from None
    return values if isinstance(values, list) else [values]


class _Interpreter:
    """Every sequence is a list."""

    def __init__(self) -> None:
        self._made = 0

    def value(self, node: ast.expr, scope: Mapping[str, Any]) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in scope:
                return scope[name]
            case ast.Name("true" | "false" as name):
                return name == "true"
            case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
                return self._counted(ARITHMETIC[type(op)](self.value(left, scope), self.value(right, scope)))
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return [self.value(item, scope) for item in items]
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                return [self.value(item, inner) for inner in self._scopes(loops, scope)]
            case ast.UnaryOp(ast.USub(), operand):
                return -self.value(operand, scope)
            case ast.UnaryOp(ast.UAdd(), operand):
                return +self.value(operand, scope)
            case ast.IfExp(test, then, otherwise):
                return self.value(then if self.value(test, scope) else otherwise, scope)
            case ast.UnaryOp(ast.Not(), operand):
                return not self.value(operand, scope)
            case ast.BoolOp(op, operands):
                for operand in operands:
                    if bool(result := self.value(operand, scope)) == isinstance(op, ast.Or):
                        break
                return result
            case ast.Compare(left, ops, rights) if all(type(op) in COMPARISONS for op in ops):
                sides = [self.value(side, scope) for side in (left, *rights)]
                return all(COMPARISONS[type(op)](*sides[i : i + 2]) for i, op in enumerate(ops))
            case ast.Subscript(whole, ast.Slice() as part):
                bounds = [bound and self.value(bound, scope) for bound in (part.lower, part.upper, part.step)]
                return self.value(whole, scope)[slice(*bounds)]
            case ast.Call() if (called := function_name(node)) in (*FUNCTIONS, "list", "tuple", "sorted"):
                function = FUNCTIONS.get(str(called), sorted if called == "sorted" else list)
                return self._counted(function(*[self.value(arg, scope) for arg in node.args]))
        raise TilesatError(f"`{ast.unparse(node)[:80]}` is not read: use lists, range() and comprehensions")

    def _scopes(
        self, loops: list[ast.comprehension], scope: Mapping[str, Any]
    ) -> Iterator[Mapping[str, Any]]:
        if not loops:
            yield scope
            return
        loop, *others = loops
        if not isinstance(loop.target, ast.Name):
            raise TilesatError("a comprehension may bind only one name at a time")
        for item in self._counted(self.value(loop.iter, scope)):
            inner = {**scope, loop.target.id: item}
            if all(self.value(test, inner) for test in loop.ifs):
                yield from self._scopes(others, inner)

    def _counted(self, value: Any) -> Any:
        if not isinstance(value, list | range | str):
            return value
        self._made += len(value)
        if len(value) > MOST_VALUES or self._made > 4 * MOST_VALUES:
            raise TilesatError(f"there are more than the limit of {MOST_VALUES:,} values")
        return list(value) if isinstance(value, range) else value
