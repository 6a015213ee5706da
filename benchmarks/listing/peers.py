"""The other ways to list parameters under Python conditions. Each stops at its own list of configs."""

import ast
from collections.abc import Mapping
from typing import Any

import constraint
from cp_sat import all_solutions
from kernel_tuner.searchspace import Searchspace
from pyatf import TP, Set
from pyatf.search_space import SearchSpace

Parameters = dict[str, list[int]]


def kernel_tuner(parameters: Parameters, conditions: list[str]) -> list[Any]:
    # With no block sizes named, it adds no limit on the threads that the others lack.
    return Searchspace(parameters, conditions, max_threads=1024, block_size_names=[]).list


def python_constraint(parameters: Parameters, conditions: list[str]) -> list[Any]:
    problem = constraint.Problem(constraint.OptimizedBacktrackingSolver(forwardcheck=False))
    for name, values in parameters.items():
        problem.addVariable(name, values)
    problem.addConstraint(conditions)
    return problem.getSolutions()


def pyatf(parameters: Parameters, conditions: list[str]) -> list[Any]:
    tunables = []
    for name, tests in _by_depth(parameters, conditions).items():
        test = " and ".join(f"({test})" for test in tests)
        function = eval(f"lambda {', '.join(_names(test))}: {test}") if tests else None
        tunables.append(TP(name, Set(*parameters[name]), function))
    space = SearchSpace(*tunables, enable_1d_access=True, verbosity=0)
    return [space.get_configuration(index) for index in range(space.constrained_size)]


def cp_sat(parameters: Parameters, conditions: list[str]) -> list[Any]:
    return all_solutions(parameters, conditions)


def nested_loops(parameters: Parameters, conditions: list[str]) -> list[Any]:
    """A loop per parameter, in their order, and each condition at its earliest depth."""
    lines = ["def listing():", " rows = []", " add = rows.append"]
    for depth, (name, tests) in enumerate(_by_depth(parameters, conditions).items()):
        lines.append(f" {' ' * depth}for {name} in {tuple(parameters[name])}:")
        lines += [f"  {' ' * depth}if not ({test}): continue" for test in tests]
    lines += [f" {' ' * len(parameters)}add(({', '.join(parameters)},))", " return rows"]
    scope: dict[str, Any] = {}
    exec("\n".join(lines), scope)
    return scope["listing"]()


def as_rows(parameters: Parameters, configs: list[Any]) -> list[Any]:
    return [[c[name] for name in parameters] if isinstance(c, Mapping) else c for c in configs]


def _by_depth(parameters: Parameters, conditions: list[str]) -> dict[str, list[str]]:
    """Each condition under the last of its parameters."""
    tests: dict[str, list[str]] = {name: [] for name in parameters}
    for condition in conditions:
        tests[max(_names(condition), key=list(parameters).index)].append(condition)
    return tests


def _names(condition: str) -> list[str]:
    return sorted({node.id for node in ast.walk(ast.parse(condition)) if isinstance(node, ast.Name)})
