"""Asks z3 whether some of a problem's rules and knob values can hold together."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import z3

from .access import Deadline, exclusive
from .bridge import term_of, to_z3
from .check import encode
from .problem import Kind, Problem, Rule, Values
from .scalar import evaluate
from .term import Term, and_, eq, le, names_of, substitute, variable

# What a core is made of: a rule, or the name of a knob or fact that has its given value.
Assumption: TypeAlias = Rule | str


def is_range(problem: Problem, rule: Rule) -> bool:
    """Whether the rule is the stated range of one knob. Cores take those for granted."""
    return rule.kind is Kind.SCOPE and len(names_of(term_of(rule.formula)).difference(problem.facts)) == 1


class Oracle:
    """Satisfiability of any subset of `assumptions`, each tracked by a z3 literal of its own."""

    def __init__(self, problem: Problem, rules: Sequence[Rule], values: Values, deadline: Deadline) -> None:
        self._deadline = deadline
        self._numbers = encode(problem, values, partial=True)
        self._knobs = {knob.name: knob for knob in problem.knobs}
        self._facts = problem.facts
        fixed = {name: fact for name, fact in problem.facts.items() if self._numbers[name] == fact}
        terms = substitute([term_of(rule.formula) for rule in rules], fixed)
        names = frozenset().union(*map(names_of, terms))
        self._given = [name for name in (*self._knobs, *self._facts) if name in names and name in values]
        self._terms: dict[Assumption, Term] = dict(zip(rules, terms, strict=True))
        self._terms |= {name: self._pinned(name) for name in self._given}
        self._ranges = list(self._ranges_of(problem, names, fixed))
        self.assumptions: list[Assumption] = list(self._terms)
        self._solver: z3.Solver | None = None
        self._literals: dict[Assumption, z3.BoolRef] = {}
        self._satisfiable: list[frozenset[Assumption]] = []
        self._unsatisfiable: list[frozenset[Assumption]] = []
        if names <= set(self._given):
            self._satisfiable += self._near_misses(and_(*terms, *self._ranges))

    def __call__(self, subset: frozenset[Assumption]) -> bool:
        if any(subset <= known for known in self._satisfiable):
            return True
        if any(subset >= known for known in self._unsatisfiable):
            return False
        with exclusive:
            solver = self._solver = self._solver or self._tracking_solver()
            asked = [assumption for assumption in self.assumptions if assumption in subset]
            if self._deadline.decide(solver, *[self._literals[assumption] for assumption in asked]):
                self._satisfiable.append(subset)
                return True
            used = {literal.get_id() for literal in solver.unsat_core()}
            self._unsatisfiable.append(frozenset(a for a in asked if self._literals[a].get_id() in used))
            return False

    def smallest_conflict(self) -> frozenset[Assumption] | None:
        """The best that is known when time has run out."""
        return min(self._unsatisfiable, key=len, default=None)

    def _pinned(self, name: str) -> Term:
        number = self._numbers[name]
        return eq(variable(name, boolean=isinstance(number, bool)), number)

    def _ranges_of(self, problem: Problem, names: frozenset[str], fixed: dict[str, int]) -> Iterable[Term]:
        for name in sorted(names & self._knobs.keys()):
            if labels := self._knobs[name].labels:
                yield and_(le(0, variable(name)), le(variable(name), len(labels) - 1))
        for rule in problem.rules:
            if is_range(problem, rule) and not names.isdisjoint(
                names_of(term_of(rule.formula)) - fixed.keys()
            ):
                (term,) = substitute([term_of(rule.formula)], fixed)
                # A value outside its range must not make every set that holds it a conflict.
                if evaluate(term, self._numbers):
                    yield term

    def _near_misses(self, everything: Term) -> Iterable[frozenset[Assumption]]:
        """The sets that a change to one value satisfies. Trying a few spares most calls to z3."""
        yield frozenset(self._given)
        for name in self._given:
            number = self._numbers[name]
            trials: Iterable[int] = (1, 0, number // 2, number * 2, 2, 4, 16, 32, 64, 256, 1024)
            if name in self._facts:
                trials = [self._facts[name]]
            elif self._knobs[name].boolean:
                trials = [not number]
            elif self._knobs[name].labels:
                trials = range(len(self._knobs[name].labels))
            if any(evaluate(everything, self._numbers | {name: trial}) is True for trial in trials):
                yield frozenset(self.assumptions) - {name}

    def _tracking_solver(self) -> z3.Solver:
        solver = z3.SimpleSolver()
        solver.add(to_z3(and_(*self._ranges)))
        for assumption, term in self._terms.items():
            literal = self._literals[assumption] = z3.FreshBool()
            solver.add(z3.Implies(literal, to_z3(term)))
        return solver
