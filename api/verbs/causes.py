"""A model's unsat cores, told in the user's terms."""

import textwrap

import attrs

from ..encodings.verdict import Violation, violation
from ..request.models import Model
from ..results import Core
from ..solver.check import check, mentions
from ..solver.explanation.cores import Conflict, conflicts
from ..solver.explanation.infix import infix
from ..solver.problem import Kind, Problem, Rule, Values
from ..solver.smt.access import exclusive
from ..solver.smt.bridge import to_z3

# Seconds for the cores of one op, where the request sets no limit. z3 may never end on nonlinear integers.
PATIENCE = 20.0


@attrs.frozen
class Causes:
    cores: tuple[Core, ...]
    capped: bool
    undecided: str | None


def causes(model: Model, values: Values, timeout: float | None) -> Causes:
    """Why no valid config has these values, which may be for all knobs, some or none."""
    found = conflicts(model.problem, values, timeout=timeout or PATIENCE)
    ordered = sorted(found.found, key=lambda c: [model.problem.rules.index(rule) for rule in c.rules])
    return Causes(
        tuple(_core(model, values, conflict) for conflict in ordered), found.capped, found.undecided
    )


def _core(model: Model, values: Values, conflict: Conflict) -> Core:
    known = {**model.problem.facts, **values}
    return Core(
        rules=tuple(dict.fromkeys(rule.id for rule in conflict.rules)),
        knobs=tuple(name for name in conflict.given if name not in model.problem.facts),
        values={name: known[name] for name in (*conflict.given, *conflict.facts)},
        violations=tuple(_told(model.problem, rule, values) for rule in conflict.rules),
        pipeline=model.pipeline,
        variant=model.variant,
        minimal=conflict.minimal,
    )


def _told(problem: Problem, rule: Rule, values: Values) -> Violation:
    """The rule in numbers if these values break it; otherwise what it asks."""
    names = mentions(problem, rule)
    if all(name in values or name in problem.facts for name in names):
        # A message may show knobs that the formula ignores; it serves only if no open one changes it.
        alone = attrs.evolve(problem, rules=(rule,), measures={})
        fillers = [{k.name: k.labels[-n] if k.labels else n for k in problem.knobs} for n in (0, 1)]
        told = {
            violation(found) for filler in fillers for found in check(alone, {**filler, **values}, 1).findings
        }
        if len(told) == 1:
            return told.pop()
    if rule.kind is Kind.USER:
        message = rule.reason or infix(problem, rule)
    else:
        message = ". ".join(filter(None, [infix(problem, rule), rule.reason]))
    if not message:
        with exclusive:
            message = textwrap.shorten(str(to_z3(rule.term)), 200)
    return Violation(rule=rule.id, kind=rule.kind, message=message, knobs=names, device=rule.subject)
