"""What keeps a space small: how many configs each rule alone removes."""

import attrs

from .errors import TilesatError
from .problem import Kind, Problem
from .space import list_space


def without(problem: Problem, rule_id: str) -> Problem:
    return attrs.evolve(problem, rules=tuple(rule for rule in problem.rules if rule.id != rule_id))


def gains(problem: Problem, count: int, *, timeout: float | None = None) -> dict[str, int | None]:
    """Per rule id, how many more than `count` configs there would be without it.

    None where there is no number: time ran out, or the rule is all that bounds a knob.
    """
    more: dict[str, int | None] = {}
    for rule in problem.rules:
        if rule.binding and rule.kind is not Kind.SCOPE and rule.id not in more:
            try:
                more[rule.id] = list_space(without(problem, rule.id), timeout=timeout).count - count
            except TilesatError:
                more[rule.id] = None
    return more
