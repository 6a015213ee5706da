"""Has z3 prove that a listing has no invalid config and misses none."""

from __future__ import annotations

from collections.abc import Mapping

import attrs
import z3

from .access import Deadline, exclusive
from .blocking import number_in
from .bridge import free_symbols, to_z3
from .check import to_value
from .domain import Domain
from .engines import binding_formulas
from .errors import UndecidedError
from .factor import Factor, Interval
from .problem import Knob, Problem, Values
from .space import Space
from .term import Term, and_, eq, or_, variable

MOST_ROWS = 2**20  # of one factor


@attrs.frozen
class Certificate:
    """A counterexample of either kind, or neither: then the listing is proved right."""

    invalid: Values | None = None
    missing: Values | None = None


@exclusive
def certify(problem: Problem, space: Space, *, timeout: float | None = None) -> Certificate:
    """z3 is given the rules' own formulas and the listed rows: nothing that the engine has inferred."""
    deadline = Deadline(timeout)
    knobs = {knob.name: knob for knob in problem.knobs}
    rules = z3.And(binding_formulas(problem))
    listed = to_z3(and_(*[_diagram(factor, knobs) for factor in space.factors]))
    invalid = _invalid(problem, rules, listed, deadline)
    missing = _model(deadline, rules, z3.Not(listed))
    return Certificate(*[None if found is None else _config(problem, found) for found in (invalid, missing)])


def _invalid(
    problem: Problem, rules: z3.BoolRef, listed: z3.BoolRef, deadline: Deadline
) -> z3.ModelRef | None:
    """A listed config that no values of the helper variables, and no meaning of x / 0, make valid."""
    knobs = [knob.variable for knob in problem.knobs]
    names = {knob.name for knob in problem.knobs}
    helpers = [s() for s in free_symbols([rules]) if s.name() not in names and not s.arity()]
    suspects = z3.SimpleSolver()
    suspects.add(listed, z3.Not(rules))
    while deadline.decide(suspects):
        suspect = suspects.model()
        config = z3.And([knob == suspect.eval(knob, model_completion=True) for knob in knobs])
        witness = _model(deadline, rules, config)
        if witness is None:
            return suspect
        suspects.add(z3.Not(config))
        if helpers:  # these values also clear every other config that they fit
            values = [(helper, witness.eval(helper, model_completion=True)) for helper in helpers]
            suspects.add(z3.Not(z3.substitute(rules, *values)))
    return None


def _model(deadline: Deadline, *formulas: z3.BoolRef) -> z3.ModelRef | None:
    solver = z3.SimpleSolver()
    solver.add(*formulas)
    return solver.model() if deadline.decide(solver) else None


def _config(problem: Problem, model: z3.ModelRef) -> Values:
    return {
        knob.name: to_value(knob, number_in(model.eval(knob.variable, model_completion=True)))
        for knob in problem.knobs
    }


def _diagram(factor: Factor, knobs: Mapping[str, Knob]) -> Term:
    """That a config is one of the factor's rows, as a decision diagram: equal endings are shared."""
    if not factor.count:
        return False
    if isinstance(factor, Interval):
        return factor.domain.holds(variable(factor.names[0]))
    if factor.count > MOST_ROWS:
        raise UndecidedError(
            f"the knobs {', '.join(factor.names)} have {factor.count:,} combinations, and at most "
            f"{MOST_ROWS:,} can be certified: pin or bound some of them"
        )
    rows = zip(*[factor.columns[name].tolist() for name in factor.names], strict=True)
    endings: dict[tuple[int, ...], Term] = dict.fromkeys(rows, True)
    for name in reversed(factor.names):
        endings = _one_knob_earlier(endings, knobs[name])
    return endings.get((), True)


def _one_knob_earlier(endings: Mapping[tuple[int, ...], Term], knob: Knob) -> dict[tuple[int, ...], Term]:
    """From what may follow each beginning of a row, what may follow it less its last value."""
    branches: dict[tuple[int, ...], dict[Term, list[int]]] = {}
    for beginning, ending in endings.items():
        branches.setdefault(beginning[:-1], {}).setdefault(ending, []).append(beginning[-1])
    shared: dict[object, Term] = {}
    earlier = {}
    for beginning, values in branches.items():
        key = tuple((ending, tuple(numbers)) for ending, numbers in values.items())
        if key not in shared:
            shared[key] = or_(*[and_(_among(knob, numbers), ending) for ending, numbers in key])
        earlier[beginning] = shared[key]
    return earlier


def _among(knob: Knob, numbers: tuple[int, ...]) -> Term:
    if knob.boolean:
        return or_(*[eq(variable(knob.name, boolean=True), bool(number)) for number in numbers])
    return Domain.of(numbers).holds(variable(knob.name))
