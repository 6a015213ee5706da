"""Questions about a space that need not list it: is there a config, and are there many?"""

from math import prod

import z3

from ..problem import Problem
from ..smt.access import Deadline, exclusive
from ..smt.bridge import to_z3
from ..terms.term import and_
from .engines import binding_terms, by_join
from .groups import Layout
from .join import Join, height
from .narrowing import EmptyError

# Slices of the join, worth about 0.2 s. A budget in seconds would give another answer on every run.
WORK = 80


def has_config(problem: Problem, deadline: Deadline) -> bool:
    """Whether any config keeps the binding rules. The knobs need no bounds."""
    try:
        counts = _counts(_Unbounded(problem, deadline), deadline, work=0)
    except EmptyError:
        return False
    if counts is not None:
        return all(count for count, _ in counts)
    with exclusive:
        solver = z3.SimpleSolver()
        solver.add(to_z3(and_(*binding_terms(problem))))
        return deadline.decide(solver)


def count_within(problem: Problem, deadline: Deadline, work: int = WORK) -> tuple[int, bool]:
    """How many configs there are, and True; or, if that takes more work, how many at least, and False."""
    try:
        layout = Layout(problem, deadline)
    except EmptyError:
        return 0, True
    counts = _counts(layout, deadline, work) if layout.knobs.issuperset(layout.domains) else None
    if counts is None:
        return prod(factor.count for factor in by_join(problem, deadline)[0]), True
    return prod(count for count, _ in counts), (0, True) in counts or all(exact for _, exact in counts)


class _Unbounded(Layout):
    """Leaves a knob without bounds as it is: to search for them is harder than to find one config."""

    def _bound(self, name: str) -> None:
        pass


def _counts(layout: Layout, deadline: Deadline, work: int) -> list[tuple[int, bool]] | None:
    """Each group's count, up to the first that is empty. None if the join alone does not settle it."""
    counts, settled, resting = [], True, 0
    for group in sorted(layout.groups, key=lambda group: len(group.names)):
        if group.obstacle:
            settled = False
        elif not group.constraints:
            counts.append((int(prod(layout.domains[name].size for name in group.names)), True))
        else:
            doubtful = layout.doubtful(group.constraints)
            join = Join(group.steps, doubtful, layout.intervals, deadline)
            counts.append(_count(join, work))
            if counts[-1] == (0, True):
                return counts
            resting += join.rests_on_zero
    # What x / 0 is, is one choice for the whole config, so it ties the groups that rest on it together.
    return counts if settled and resting <= 1 else None


def _count(join: Join, work: int) -> tuple[int, bool]:
    """Stops once the work is spent or, if none is given, at the first row."""
    count, join.counting = 0, True
    for _, table in join.pieces():
        count += height(table)
        if (join.slices >= work) if work else count:
            return count, False
    return count, True
