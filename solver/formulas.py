"""Problems from bare formulas: other people's spaces, which come without kinds or messages."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

import attrs
import z3

from .errors import TilesatError
from .problem import Kind, Knob, Problem, Rule
from .smt.access import exclusive
from .smt.bridge import term_of, to_z3
from .terms.term import Node, Term, names_of

_LABEL_MILLISECONDS = 1000  # to deny a label that is assumed takes z3 no search at all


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
        formulas = _asserted(formulas)
    elif z3.is_expr(formulas):
        formulas = [formulas]
    if not isinstance(formulas, Mapping):
        formulas = {f"rule-{number}": formula for number, formula in enumerate(formulas, 1)}
    rules = [user_rule(str(name), _own(name, formula)) for name, formula in formulas.items()]
    found = variables_of([rule.term for rule in rules])
    chosen = found.values() if knobs is None else [_knob(knob, found) for knob in knobs]
    return with_helpers({knob.name: knob for knob in chosen}.values(), rules)


def with_helpers(knobs: Iterable[Knob], rules: Sequence[Rule]) -> Problem:
    """The problem in which every name that is no knob is a helper."""
    chosen = tuple(knobs)
    names = frozenset().union(*[names_of(rule.term) for rule in rules])
    return Problem(knobs=chosen, rules=tuple(rules), helpers=names - {knob.name for knob in chosen})


def _asserted(solver: z3.Solver) -> list[z3.BoolRef]:
    """What binds in the solver.

    It shows a tracked constraint as `label => constraint`, and assumes the label.
    """
    copy = solver.translate(z3.main_ctx())
    assertions = list(copy.assertions())
    copy.set(timeout=_LABEL_MILLISECONDS)

    def is_tracked(formula: z3.BoolRef) -> bool:
        if not z3.is_implies(formula) or not z3.is_const(label := formula.arg(0)):
            return False
        if copy.check(z3.Not(label)) != z3.unsat:
            return False
        core = list(copy.unsat_core())
        return any(map(label.eq, core)) or not any(map(z3.Not(label).eq, core))

    tracked = [is_tracked(formula) for formula in assertions]
    assumed = [(each.arg(0), z3.BoolVal(True)) for each in compress(assertions, tracked)]
    return [
        z3.substitute(each.arg(1) if own else each, *assumed)
        for each, own in zip(assertions, tracked, strict=True)
    ]


def user_rule(name: str, formula: z3.BoolRef | Term, text: str | None = None, source: str = "") -> Rule:
    """A rule whose message quotes it, as `text` or else as z3 prints it, with the values that break it."""
    return Rule(
        id=name,
        kind=Kind.USER,
        formula=formula,
        message=Quotation(text or formula, names_of(term_of(formula))),
        reason=" ".join((text or "").split()),
        source=source,
    )


@attrs.frozen(eq=False)
class Quotation:
    """The message that a condition does not hold for some values. A formula is printed only when needed."""

    condition: str | z3.BoolRef | Term
    names: frozenset[str]

    def __call__(self, values: Mapping[str, Any]) -> str:
        text = self._text()
        given = ", ".join(f"{name} = {value!r}" for name, value in values.items() if name in self.names)
        return f"{text if len(text) <= 200 else text[:196] + ' ...'} does not hold{given and ' for '}{given}"

    def __reduce__(self) -> tuple[Any, ...]:
        return Quotation, (
            self._text() if isinstance(self.condition, z3.ExprRef) else self.condition,
            self.names,
        )

    @exclusive
    def _text(self) -> str:
        condition = self.condition
        return " ".join(str(to_z3(condition) if isinstance(condition, Node | int) else condition).split())


def _own(name: str, formula: object) -> z3.BoolRef:
    """The formula in the context that tilesat uses."""
    if isinstance(formula, bool):
        return z3.BoolVal(formula)
    if not isinstance(formula, z3.BoolRef):
        raise TilesatError(f"{name} is {formula!r}, which is not a Boolean z3 formula")
    return formula if formula.ctx is z3.main_ctx() else formula.translate(z3.main_ctx())


def variables_of(terms: Sequence[Term]) -> dict[str, Knob]:
    """The integer and Boolean variables, as they first occur."""
    found: dict[str, Knob] = {}
    seen = set()
    stack = list(terms)[::-1]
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
