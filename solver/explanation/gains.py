"""What keeps a space small: how many configs each rule alone removes."""

import attrs

from ..errors import TilesatError, UndecidedError
from ..listing.counting import count_within
from ..problem import Gain, Kind, Problem
from ..smt.access import Deadline
from ..terms.term import and_, not_


def gains(problem: Problem, count: int, *, timeout: float | None = None) -> tuple[Gain, ...]:
    """For each rule id of a problem that has `count` configs. Those of kind scope cannot be dropped."""
    deadline = Deadline(timeout)

    def gain(rule_id: str) -> Gain:
        rest = tuple(rule for rule in problem.rules if rule.id != rule_id)
        try:
            counted, exact = count_within(attrs.evolve(problem, rules=rest), deadline)
            if exact or counted > count:
                return Gain(rule_id, counted - count, exact)
            # What was counted may all be valid. Look among the configs that break the rule.
            dropped = [rule for rule in problem.rules if rule.id == rule_id and rule.binding]
            broken = not_(and_(*[rule.term for rule in dropped]))
            breaking = attrs.evolve(problem, rules=(*rest, attrs.evolve(dropped[0], formula=broken)))
            return Gain(rule_id, *count_within(breaking, deadline))
        except TilesatError as error:
            return Gain(rule_id, 0, exact=False, endless=not isinstance(error, UndecidedError))

    ids = (rule.id for rule in problem.rules if rule.binding and rule.kind is not Kind.SCOPE)
    return tuple(map(gain, dict.fromkeys(ids)))
