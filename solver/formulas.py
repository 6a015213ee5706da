"""Problems from bare formulas: other people's spaces, which come without kinds or messages."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import z3

from .access import exclusive
from .bridge import term_of, terms_of
from .errors import TilesatError
from .problem import Kind, Knob, Problem, Rule
from .term import Node, names_of


@exclusive
def problem_from_formulas(
    formulas: z3.BoolRef | z3.Solver | Iterable[z3.BoolRef] | Mapping[str, z3.BoolRef],
    knobs: Iterable[z3.ExprRef | str] | None = None,
) -> Problem:
    """A rule per formula: named by its key in a mapping, or else rule-1, rule-2, ...

    The knobs are the integer and Boolean constants, as they first occur. Given `knobs`, the other
    constants are existential: a config is valid if some values of theirs satisfy the formulas.
    """
    if isinstance(formulas, z3.Solver):
        formulas = formulas.assertions()
    elif z3.is_expr(formulas):
        formulas = [formulas]
    if not isinstance(formulas, Mapping):
        formulas = {f"rule-{number}": formula for number, formula in enumerate(formulas, 1)}
    own = {str(name): _own(name, formula) for name, formula in formulas.items()}
    found = _variables(list(own.values()))
    chosen = found.values() if knobs is None else [_knob(knob, found) for knob in knobs]
    return Problem(
        knobs=tuple({knob.name: knob for knob in chosen}.values()),
        rules=tuple(user_rule(name, formula) for name, formula in own.items()),
    )


def user_rule(name: str, formula: z3.BoolRef, text: str | None = None, source: str = "") -> Rule:
    """A rule whose message quotes it, as `text` or else as z3 prints it, with the values that break it."""
    return Rule(
        id=name,
        kind=Kind.USER,
        formula=formula,
        message=partial(quote, formula, text),
        reason=" ".join((text or "").split()),
        source=source,
    )


def quote(formula: z3.BoolRef, text: str | None, values: Mapping[str, Any]) -> str:
    """That the formula does not hold for these values."""
    if text is None:
        with exclusive:
            text = str(formula)
    text = " ".join(text.split())
    names = names_of(term_of(formula))
    given = ", ".join(f"{name} = {value!r}" for name, value in values.items() if name in names)
    return f"{text if len(text) <= 200 else text[:196] + ' ...'} does not hold{given and ' for '}{given}"


def _own(name: str, formula: object) -> z3.BoolRef:
    """The formula in the context that tilesat uses."""
    if isinstance(formula, bool):
        return z3.BoolVal(formula)
    if not isinstance(formula, z3.BoolRef):
        raise TilesatError(f"{name} is {formula!r}, which is not a Boolean z3 formula")
    return formula if formula.ctx is z3.main_ctx() else formula.translate(z3.main_ctx())


def _variables(formulas: Sequence[z3.BoolRef]) -> dict[str, Knob]:
    found: dict[str, Knob] = {}
    seen = set()
    stack = terms_of(formulas)[::-1]
    while stack:
        node = stack.pop()
        if isinstance(node, Node) and node not in seen:
            seen.add(node)
            stack += node.args[::-1]
            if node.op in ("int", "bool"):
                knob = found.setdefault(node.data, Knob(node.data, boolean=node.op == "bool"))
                if knob.boolean != (node.op == "bool"):
                    raise TilesatError(f"{knob.name} names both an integer and a Boolean")
    return found


def _knob(knob: object, found: Mapping[str, Knob]) -> Knob:
    if isinstance(knob, str):
        if knob not in found:
            raise TilesatError(f"there is no knob {knob!r}; the formulas have {', '.join(found)}")
        return found[knob]
    if isinstance(knob, z3.ExprRef) and z3.is_const(knob) and (z3.is_int(knob) or z3.is_bool(knob)):
        declaration = knob.decl()
        if declaration.kind() == z3.Z3_OP_UNINTERPRETED:
            return Knob(declaration.name(), boolean=z3.is_bool(knob))
    raise TilesatError(f"the knob {knob!r} is neither a name nor an integer or Boolean z3 constant")
