"""Has z3 prove that a listing has no invalid config and misses none."""

from __future__ import annotations

import attrs
import z3

from .access import Deadline, exclusive
from .blocking import number_in
from .bridge import apply, constant, typed
from .check import to_value
from .engines import binding_formulas
from .factor import Factor
from .problem import Problem, Values
from .space import Space


@attrs.frozen
class Certificate:
    """A counterexample of either kind, or neither: then the listing is proved right."""

    invalid: Values | None = None
    missing: Values | None = None


@exclusive
def certify(problem: Problem, space: Space, *, timeout: float | None = None) -> Certificate:
    deadline = Deadline(timeout)
    variables = {knob.name: knob.variable for knob in problem.knobs}
    rules = z3.And(binding_formulas(problem))
    listed = z3.And([_diagram(factor, variables) for factor in space.factors])

    def config(model):
        return {k.name: to_value(k, number_in(model.eval(k.variable, True))) for k in problem.knobs}

    solver = z3.SimpleSolver()
    solver.add(rules, z3.Not(listed))
    missing = config(solver.model()) if deadline.decide(solver) else None
    solver = z3.SimpleSolver()
    solver.add(z3.Not(rules), listed)
    invalid = config(solver.model()) if deadline.decide(solver) else None
    return Certificate(invalid, missing)


def _diagram(factor: Factor, variables):
    rows = list(zip(*[factor.columns[n].tolist() for n in factor.names]))
    level = {row: z3.BoolVal(True) for row in rows}
    for name in reversed(factor.names):
        children = {}
        for row, rest in level.items():
            children.setdefault(row[:-1], {}).setdefault(rest.get_id(), (rest, []))[1].append(row[-1])
        x = variables[name]
        level = {
            p: typed(
                apply(
                    "or",
                    [
                        apply("and", [apply("or", [apply("eq", [x, constant(v)]) for v in vs]), rest])
                        for rest, vs in c.values()
                    ],
                )
            )
            for p, c in children.items()
        }
    return level[()]
