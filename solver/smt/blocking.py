"""The reference engine: ask z3 for a model, forbid it, and ask again."""

from collections.abc import Iterable, Sequence

import z3

from .access import Deadline, exclusive
from .bridge import apply, typed


@exclusive
def all_models(
    formulas: Iterable[z3.BoolRef], variables: Sequence[z3.ExprRef], deadline: Deadline
) -> list[tuple[int, ...]]:
    """Each assignment to the variables that extends to a model. There must be finitely many."""
    solver = z3.SimpleSolver()
    solver.add(*formulas)
    rows = []
    while deadline.decide(solver):
        model = solver.model()
        values = [model.eval(variable, model_completion=True) for variable in variables]
        rows.append(tuple(map(number_in, values)))
        if not variables:
            break
        solver.add(typed(apply("or", [apply("ne", pair) for pair in zip(variables, values, strict=True)])))
    return rows


def number_in(value: z3.ExprRef) -> int:
    return int(value.as_long()) if isinstance(value, z3.IntNumRef) else int(z3.is_true(value))
