"""Questions about a space that need not list it: is there a config, and are there many?"""

from math import prod

import z3

from .access import Deadline, exclusive
from .engines import binding_formulas, by_join
from .errors import TilesatError, UndecidedError
from .groups import Group, Layout
from .join import Join, height
from .narrowing import EmptyError
from .problem import Problem

# Slices of the join, worth about 0.1 s. A budget in seconds would give another answer on every run.
WORK = 100


def has_config(problem: Problem, deadline: Deadline) -> bool:
    """Whether any config keeps the binding rules. The knobs need no bounds."""
    try:
        layout = Layout(problem, deadline)
        if all(_plain(group, layout) for group in layout.groups):
            return all(_count(group, layout, deadline, work=0)[0] for group in layout.groups)
    except EmptyError:
        return False
    except UndecidedError:
        raise
    except TilesatError:
        pass  # a knob without bounds
    with exclusive:
        solver = z3.Solver()
        solver.add(*binding_formulas(problem))
        return deadline.decide(solver)


def count_within(problem: Problem, deadline: Deadline, work: int = WORK) -> tuple[int, bool]:
    """How many configs there are, and True; or, if that takes more work, how many at least, and False."""
    try:
        layout = Layout(problem, deadline)
    except EmptyError:
        return 0, True
    if not all(_plain(group, layout) and layout.knobs.issuperset(group.names) for group in layout.groups):
        return prod(factor.count for factor in by_join(problem, deadline)[0]), True
    counts = [_count(group, layout, deadline, work) for group in layout.groups]
    total = prod(count for count, _ in counts)
    return total, not total or all(exact for _, exact in counts)


def _plain(group: Group, layout: Layout) -> bool:
    """Whether the join alone settles it, without z3."""
    return not group.obstacle and not layout.may_divide_by_zero(group.constraints)


def _count(group: Group, layout: Layout, deadline: Deadline, work: int) -> tuple[int, bool]:
    """Stops once the work is spent and there is a row, so that 0 is always exact."""
    if not group.constraints:
        return int(prod(layout.domains[name].size for name in group.names)), True
    join, count = Join(group.steps, (), layout.intervals, deadline), 0
    for _, table in join.pieces():
        count += height(table)
        if count and join.slices >= work:
            return count, False
    return count, True
