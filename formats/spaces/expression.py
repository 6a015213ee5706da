"""A condition written in Python, such as `tile_m >= 64 and tile_k % 32 == 0`, as a formula."""

import ast
import operator
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import TypeVar

from ...solver.errors import TilesatError
from ...solver.problem import Knob
from ...solver.terms.term import Term, and_, ite, member, not_, or_, variable
from .python_syntax import ARITHMETIC, COMPARISONS, FUNCTIONS, arguments, function_name, parse_expression
from .quantities import Arithmetic, Choice, Quantity, quantity

_T = TypeVar("_T")


def parse_condition(
    text: str,
    knobs: Iterable[Knob],
    facts: Mapping[str, int | bool],
    *,
    choices: Mapping[str, Collection[int]] | None = None,
) -> Term:
    """True for the configs where Python would find the text true; false where it would raise.

    `choices` has the values of the integer knobs, where they are listed. Without it the text is
    taken to be typed by hand, and a string that a knob can never equal is a mistake.
    """
    try:
        translator = _Translator({knob.name: knob for knob in knobs}, facts, choices)
        tree = parse_expression(text)
        holds = translator.truth(tree.body if isinstance(tree, ast.Lambda) else tree)
        listed = [member(variable(n), (choices or {})[n]) for n in sorted(translator.arithmetic.tabulated)]
        return and_(*listed, *translator.arithmetic.needs, holds)
    except (TilesatError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        shown = " ".join(text.split())
        raise TilesatError(f"in `{shown if len(shown) < 120 else shown[:116] + ' ...'}`: {cause}") from None


class _Translator:
    def __init__(
        self,
        knobs: Mapping[str, Knob],
        facts: Mapping[str, int | bool],
        choices: Mapping[str, Collection[int]] | None,
    ) -> None:
        self._knobs = knobs
        self._facts = facts
        self._by_hand = choices is None
        self._names: dict[str, Quantity] = {}
        self.arithmetic = Arithmetic(choices or {})

    def truth(self, node: ast.expr) -> Term:
        match node:
            case ast.Compare(left, [op], [right]):
                return self._compare(op, left, right)
            case ast.Compare(left, ops, rights):
                sides = pairwise([left, *rights])
                return self._lazily([partial(self._compare, op, *next(sides)) for op in ops], until=False)
            case ast.BoolOp(connective, operands):
                tests = [partial(self.truth, operand) for operand in operands]
                return self._lazily(tests, until=isinstance(connective, ast.Or))
            case ast.UnaryOp(ast.Not(), operand):
                return not_(self.truth(operand))
        return self.arithmetic.truth(self._value(node))

    def _lazily(self, tests: Sequence[Callable[[], Term]], *, until: bool) -> Term:
        """Python stops at the first test that gives `until`, and so meets no error in the others."""
        results = [tests[0]()]
        going: Term = True
        for test in tests[1:]:
            going = and_(going, not_(results[-1]) if until else results[-1])
            results.append(self._given(going, test))
        return or_(*results) if until else and_(*results)

    def _given(self, condition: Term, translate: Callable[[], _T]) -> _T:
        outer = self.arithmetic.reached
        self.arithmetic.reached = and_(outer, condition)
        result = translate()
        self.arithmetic.reached = outer
        return result

    def _compare(self, op: ast.cmpop, left: ast.expr, right: ast.expr) -> Term:
        if type(op) not in COMPARISONS:
            raise TilesatError("`is` is not read: use == or !=")
        if isinstance(op, ast.NotIn):
            return not_(self._compare(ast.In(), left, right))
        match op, left, right:
            case ast.In(), _, ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return or_(*[self._compare(ast.Eq(), left, item) for item in items])
            case ast.Eq() | ast.NotEq(), ast.Tuple(firsts), ast.Tuple(seconds) if len(firsts) == len(seconds):
                equal = and_(*[self._compare(ast.Eq(), *pair) for pair in zip(firsts, seconds, strict=True)])
                return equal if isinstance(op, ast.Eq) else not_(equal)
        if self._by_hand and isinstance(op, ast.Eq | ast.NotEq):
            self._check_label(left, right)
            self._check_label(right, left)
        return self.arithmetic.compare(type(op), self._value(left), self._value(right))

    def _check_label(self, one: ast.expr, other: ast.expr) -> None:
        if not isinstance(one, ast.Name) or one.id not in self._knobs:
            return
        labels = self._knobs[one.id].labels
        match other:
            case ast.Name(word) if word in labels and word not in self._knobs:
                raise TilesatError(f"put {word} in quotes")
            case ast.Constant(str(word)) if labels and word not in labels:
                raise TilesatError(f"{one.id} is never {word!r}: it is one of {', '.join(map(str, labels))}")

    def _value(self, node: ast.expr) -> Quantity:
        arithmetic = self.arithmetic
        match node:
            case ast.Name(name):
                return self._name(name)
            case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
                return arithmetic.binary(type(op), self._value(left), self._value(right))
            case ast.Constant(int() | float() | str() as value):
                return quantity(value)
            case ast.Subscript(ast.Name(mapping), ast.Constant(str(name))) if mapping not in self._knobs:
                return self._name(name)  # Kernel Tuner's p["block_size_x"]
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return ite(self.truth(node), 1, 0)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return arithmetic.binary(
                    ast.Mult, -1 if isinstance(sign, ast.USub) else 1, self._value(operand)
                )
            case ast.BoolOp(connective, [first, *others]):
                rest = ast.BoolOp(connective, others) if len(others) > 1 else others[0]
                branches = (first, rest) if isinstance(connective, ast.Or) else (rest, first)
                return self._value(ast.IfExp(first, *branches))
            case ast.IfExp(test, then, otherwise):
                condition = self.truth(test)
                return arithmetic.select(
                    condition,
                    self._given(condition, partial(self._value, then)),
                    self._given(not_(condition), partial(self._value, otherwise)),
                )
            case ast.List(items) | ast.Tuple(items):
                return arithmetic.apply(lambda *values: values, *map(self._value, items))
            case ast.Subscript(whole, index):
                return arithmetic.apply(operator.getitem, self._value(whole), self._value(index))
            case ast.Call() if (called := function_name(node)) in FUNCTIONS:
                return arithmetic.call(str(called), [self._value(arg) for arg in arguments(node)])
            case ast.Call(function):
                raise TilesatError(f"`{ast.unparse(function)}` is not one of {', '.join(FUNCTIONS)}")
        raise TilesatError(
            f"`{ast.unparse(node)[:80]}` is not read: use knobs, numbers, strings and operators"
        )

    def _name(self, name: str) -> Quantity:
        if name not in self._names:
            knob = self._knobs.get(name)
            if knob is None and name not in self._facts:
                if name in ("true", "false"):
                    return int(name == "true")
                raise TilesatError(f"there is no knob {name}; the knobs are {', '.join(self._knobs)}")
            boolean = isinstance(self._facts[name], bool) if knob is None else knob.boolean
            term = ite(variable(name, boolean=True), 1, 0) if boolean else variable(name)
            self._names[name] = Choice(term, dict(enumerate(knob.labels))) if knob and knob.labels else term
        return self._names[name]
