"""Python conditions over parameters that are not negative, as a model for OR-Tools' CP-SAT."""

import ast
import operator
from itertools import pairwise
from typing import Any

from ortools.sat.python import cp_model

_LARGEST = 2**28  # above every term of the paper's spaces; presolve tightens it
_COMPARISONS = {
    ast.Eq: (operator.eq, operator.ne), ast.NotEq: (operator.ne, operator.eq),
    ast.LtE: (operator.le, operator.gt), ast.Gt: (operator.gt, operator.le),
    ast.GtE: (operator.ge, operator.lt), ast.Lt: (operator.lt, operator.ge),
}  # fmt: skip


def all_solutions(parameters: dict[str, list[int]], conditions: list[str]) -> list[tuple[int, ...]]:
    translator = _Translator(parameters)
    for condition in conditions:
        translator.model.add_bool_or([translator.literal(ast.parse(condition, mode="eval").body)])
    solver = cp_model.CpSolver()
    solver.parameters.enumerate_all_solutions = True
    solver.parameters.num_workers = 1
    collector = _Collector(list(translator.variables.values()))
    solver.solve(translator.model, collector)
    return collector.rows


class _Collector(cp_model.CpSolverSolutionCallback):
    def __init__(self, variables: list[cp_model.IntVar]) -> None:
        super().__init__()
        self._variables = variables
        self.rows: list[tuple[int, ...]] = []

    def on_solution_callback(self) -> None:
        self.rows.append(tuple(map(self.value, self._variables)))


class _Translator:
    """Each added variable follows from the parameters, so that no solution repeats."""

    def __init__(self, parameters: dict[str, list[int]]) -> None:
        self.model = cp_model.CpModel()
        self.variables = {
            name: self.model.new_int_var_from_domain(cp_model.Domain.from_values(values), name)
            for name, values in parameters.items()
        }

    def literal(self, node: ast.expr) -> Any:
        match node:
            case ast.BoolOp(ast.Or(), operands):
                return ~self._all([~self.literal(operand) for operand in operands])
            case ast.BoolOp(ast.And(), operands):
                return self._all([self.literal(operand) for operand in operands])
            case ast.Compare(left, ops, rights):
                sides = pairwise(map(self._fraction, [left, *rights]))
                return self._all([self._compare(op, *pair) for op, pair in zip(ops, sides, strict=True)])
        raise NotImplementedError(ast.unparse(node))

    def _all(self, literals: list[Any]) -> Any:
        if len(literals) == 1:
            return literals[0]
        result = self.model.new_bool_var("")
        self.model.add_bool_and(literals).only_enforce_if(result)
        self.model.add_bool_or([result, *[~literal for literal in literals]])
        return result

    def _compare(self, op: ast.cmpop, a: tuple[Any, Any], b: tuple[Any, Any]) -> Any:
        left, right = self._times(a[0], b[1]), self._times(b[0], a[1])
        holds, fails = _COMPARISONS[type(op)]
        result = self.model.new_bool_var("")
        self.model.add(holds(left, right)).only_enforce_if(result)
        self.model.add(fails(left, right)).only_enforce_if(~result)
        return result

    def _fraction(self, node: ast.expr) -> tuple[Any, Any]:
        """A numerator and a denominator, since Python's / does not round."""
        if not isinstance(node, ast.BinOp):
            return self.variables[node.id] if isinstance(node, ast.Name) else ast.literal_eval(node), 1
        (a, b), (c, d) = self._fraction(node.left), self._fraction(node.right)
        match node.op:
            case ast.Mult():
                return self._times(a, c), self._times(b, d)
            case ast.Div():
                return self._times(a, d), self._times(b, c)
            case ast.Add():
                return self._times(a, d) + self._times(c, b), self._times(b, d)
            case ast.Sub():
                return self._times(a, d) - self._times(c, b), self._times(b, d)
            case ast.Mod():
                remainder = self.model.new_int_var(0, _LARGEST, "")
                dividend, divisor = self._variable(self._times(a, d)), self._variable(self._times(c, b), 1)
                self.model.add_modulo_equality(remainder, dividend, divisor)
                return remainder, self._times(b, d)
        raise NotImplementedError(ast.unparse(node))

    def _times(self, a: Any, b: Any) -> Any:
        if isinstance(a, int) or isinstance(b, int):
            return a * b
        product = self.model.new_int_var(0, _LARGEST, "")
        self.model.add_multiplication_equality(product, [self._variable(a), self._variable(b)])
        return product

    def _variable(self, expression: Any, least: int = 0) -> cp_model.IntVar:
        variable = self.model.new_int_var(least, _LARGEST, "")
        self.model.add(variable == expression)
        return variable
