"""From z3 formulas to terms, and back.

Both directions use z3's C API: its Python layer costs ten times as much a node.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import z3

from ..errors import TilesatError
from ..terms.operators import OPERATORS
from ..terms.scalar import evaluate
from ..terms.term import LARGEST_BITS, Node, Term, bottom_up, ite, too_large, variable
from .access import exclusive

_SYMBOLS = {
    z3.Z3_OP_ADD: "+", z3.Z3_OP_SUB: "-", z3.Z3_OP_UMINUS: "-", z3.Z3_OP_MUL: "*", z3.Z3_OP_IDIV: "div",
    z3.Z3_OP_MOD: "mod", z3.Z3_OP_EQ: "=", z3.Z3_OP_IFF: "=", z3.Z3_OP_DISTINCT: "distinct",
    z3.Z3_OP_LE: "<=", z3.Z3_OP_LT: "<", z3.Z3_OP_GE: ">=", z3.Z3_OP_GT: ">", z3.Z3_OP_AND: "and",
    z3.Z3_OP_OR: "or", z3.Z3_OP_NOT: "not", z3.Z3_OP_IMPLIES: "=>", z3.Z3_OP_XOR: "xor", z3.Z3_OP_ITE: "ite",
}  # fmt: skip
_COUNTING = {
    z3.Z3_OP_PB_AT_MOST: "<=", z3.Z3_OP_PB_AT_LEAST: ">=",
    z3.Z3_OP_PB_LE: "<=", z3.Z3_OP_PB_GE: ">=", z3.Z3_OP_PB_EQ: "=",
}  # fmt: skip
_MOST_REMEMBERED = 200_000  # subformulas

_Builder = Callable[..., Term]


class Opaque(NamedTuple):
    """The data of a node that only z3 understands: reals, bit-vectors, quantifiers, functions."""

    formula: z3.ExprRef
    variables: tuple[z3.ExprRef, ...]  # what the node's operands stand for

    @exclusive
    def __reduce__(self) -> tuple[Any, ...]:
        solver = z3.Solver()
        solver.add([each == each for each in (self.formula, *self.variables)])
        return _parsed_opaque, (solver.sexpr(),)


@exclusive
def _parsed_opaque(script: str) -> Opaque:
    formula, *variables = (equality.arg(0) for equality in z3.parse_smt2_string(script))
    return Opaque(formula, tuple(variables))


def term_of(formula: z3.ExprRef | Term) -> Term:
    """The formula as a term. What formulas have in common becomes one node, and so is evaluated once."""
    if isinstance(formula, Node | int):
        return formula
    with exclusive:
        return _WALK.term(formula)


class _Walk:
    def __init__(self) -> None:
        self._held: list[z3.ExprRef] = []
        # By address, which is stable while the formulas are held. None: neither integer nor Boolean.
        self._terms: dict[int, Term | None] = {}
        self._builders: dict[int, _Builder | None] = {}

    def term(self, formula: z3.ExprRef) -> Term:
        context, terms = z3.main_ctx().ref(), self._terms
        if len(terms) > _MOST_REMEMBERED:
            for memory in (terms, self._builders, self._held):
                memory.clear()
        if formula.ast.value not in terms:
            self._held.append(formula)
        stack: list[tuple[Any, Any, Any]] = [(formula.ast, None, None)]
        while stack:
            ast, build, args = stack.pop()
            if build is not None:
                operands = [terms[arg.value] for arg in args]
                terms[ast.value] = _opaque(ast) if None in operands else build(*operands)
            elif ast.value in terms:
                continue
            elif (kind := z3.Z3_get_ast_kind(context, ast)) == z3.Z3_NUMERAL_AST:
                integer = _sort_kind(ast) == z3.Z3_INT_SORT
                terms[ast.value] = _integer(z3.Z3_get_numeral_string(context, ast)) if integer else None
            elif kind == z3.Z3_APP_AST and (build := self._builder(ast)):
                count = z3.Z3_get_app_num_args(context, ast)
                args = [z3.Z3_get_app_arg(context, ast, i) for i in range(count)]
                stack.append((ast, build, args))
                stack += [(arg, None, None) for arg in args if arg.value not in terms]
            else:
                terms[ast.value] = _opaque(ast)
        term = terms[formula.ast.value]
        if term is None:
            raise TilesatError(f"{formula} is neither an integer nor a Boolean")
        return term

    def _builder(self, ast: Any) -> _Builder | None:
        declaration = z3.Z3_get_app_decl(z3.main_ctx().ref(), ast)
        if declaration.value not in self._builders:
            self._builders[declaration.value] = _builder(declaration, _sort_kind(ast))
        return self._builders[declaration.value]


_WALK = _Walk()


def _integer(digits: str) -> int:
    if len(digits) > LARGEST_BITS or (number := int(digits)).bit_length() > LARGEST_BITS:
        raise too_large()
    return number


def _sort_kind(ast: Any) -> int:
    context = z3.main_ctx().ref()
    return int(z3.Z3_get_sort_kind(context, z3.Z3_get_sort(context, ast)))


def _builder(pointer: Any, sort: int) -> _Builder | None:
    if sort not in (z3.Z3_INT_SORT, z3.Z3_BOOL_SORT):
        return None
    kind = z3.Z3_get_decl_kind(z3.main_ctx().ref(), pointer)
    if kind in _SYMBOLS:
        return OPERATORS[_SYMBOLS[kind]]
    if kind in (z3.Z3_OP_TRUE, z3.Z3_OP_FALSE):
        return lambda: bool(kind == z3.Z3_OP_TRUE)
    declaration = z3.FuncDeclRef(pointer)
    if kind == z3.Z3_OP_UNINTERPRETED:
        name = declaration.name()
        return None if declaration.arity() else lambda: variable(name, boolean=sort == z3.Z3_BOOL_SORT)
    if kind in _COUNTING:
        bound, *weights = declaration.params()
        weights = weights or [1] * declaration.arity()
        if not all(isinstance(number, int) for number in (bound, *weights)):
            return None
        return lambda *args: OPERATORS[_COUNTING[kind]](
            OPERATORS["+"](0, *[ite(arg, weight, 0) for arg, weight in zip(args, weights, strict=True)]),
            bound,
        )
    return OPERATORS["abs"] if declaration.name() == "abs" else None


def _opaque(ast: Any) -> Node | None:
    if _sort_kind(ast) not in (z3.Z3_INT_SORT, z3.Z3_BOOL_SORT):
        return None
    formula = typed(z3.ExprRef(ast))
    symbols = free_symbols([formula])
    variables = [symbol() for symbol in symbols if is_variable(symbol)]
    args = tuple(variable(v.decl().name(), boolean=z3.is_bool(v)) for v in variables)
    names = frozenset(map(symbol_name, symbols))
    return Node("opaque", args, names, Opaque(formula, tuple(variables)))


def is_variable(symbol: z3.FuncDeclRef) -> bool:
    return symbol.arity() == 0 and symbol.range().kind() in (z3.Z3_INT_SORT, z3.Z3_BOOL_SORT)


def symbol_name(symbol: z3.FuncDeclRef) -> str:
    """Its name among a term's `names`. A Real or a function never passes for the knob of that name."""
    if is_variable(symbol):
        return str(symbol.name())
    return f"{symbol.name()} ({'a function' if symbol.arity() else symbol.range().sexpr()})"


def free_symbols(formulas: Iterable[z3.ExprRef]) -> list[z3.FuncDeclRef]:
    """The constants and functions that the formulas leave open, of any sort."""
    symbols, seen = {}, set()
    stack = list(formulas)[::-1]
    while stack:
        formula = stack.pop()
        if formula.get_id() not in seen:
            seen.add(formula.get_id())
            if z3.is_app(formula) and formula.decl().kind() == z3.Z3_OP_UNINTERPRETED:
                symbols[formula.decl().get_id()] = formula.decl()
            stack += formula.children()[::-1]
    return list(symbols.values())


def constant(value: int) -> z3.ExprRef:
    return z3.BoolVal(value) if isinstance(value, bool) else z3.IntVal(value)


_MAKE_MANY = {
    "add": z3.Z3_mk_add, "sub": z3.Z3_mk_sub, "mul": z3.Z3_mk_mul, "ne": z3.Z3_mk_distinct,
    "and": z3.Z3_mk_and, "or": z3.Z3_mk_or,
}  # fmt: skip
_MAKE = {
    "div": z3.Z3_mk_div, "mod": z3.Z3_mk_mod, "eq": z3.Z3_mk_eq, "le": z3.Z3_mk_le, "lt": z3.Z3_mk_lt,
    "not": z3.Z3_mk_not, "ite": z3.Z3_mk_ite,
}  # fmt: skip


def apply(op: str, args: Sequence[z3.ExprRef]) -> z3.ExprRef:
    """One of the terms' operators on z3 formulas. The result is only fit to be an operand."""
    context = z3.main_ctx()
    asts = [arg.ast for arg in args]
    if op in _MAKE_MANY:
        return z3.ExprRef(_MAKE_MANY[op](context.ref(), len(asts), (z3.Ast * len(asts))(*asts)), context)
    return z3.ExprRef(_MAKE[op](context.ref(), *asts), context)


def typed(formula: z3.ExprRef) -> z3.ExprRef:
    """The result of `apply` as the BoolRef or ArithRef that z3's Python layer expects."""
    return z3.substitute(formula)  # with nothing to replace, it only wraps the formula by its sort


@exclusive
def to_z3(term: Term) -> z3.ExprRef:
    if isinstance(term, int):
        return constant(term)
    done: dict[Node, z3.ExprRef] = {}
    for node in bottom_up(term, done):
        args = [done[arg] if isinstance(arg, Node) else constant(arg) for arg in node.args]
        if node.op in ("int", "bool"):
            done[node] = z3.Int(node.data) if node.op == "int" else z3.Bool(node.data)
        elif node.op == "lookup":
            done[node] = _lookup(args[0], *node.data)
        elif node.op == "opaque":
            done[node] = z3.substitute(node.data.formula, *zip(node.data.variables, args, strict=True))
        else:
            done[node] = apply(node.op, args)
    return typed(done[term])


def _lookup(key: z3.ExprRef, table: dict[int, int], default: int) -> z3.ExprRef:
    cases: dict[int, list[z3.ExprRef]] = {}
    for entry, value in table.items():
        if value != default:
            cases.setdefault(value, []).append(apply("eq", [key, constant(entry)]))
    result = constant(default)
    for value, tests in reversed(cases.items()):
        test = apply("or", tests) if len(tests) > 1 else tests[0]
        result = test if value is True else apply("ite", [test, constant(value), result])
    return result


def display(term: Term, values: Mapping[str, int]) -> int:
    """A value to show, whatever the config: what SMT leaves open, such as x / 0, counts as 0."""
    result = evaluate(term, values)
    if isinstance(result, int):
        return result
    with exclusive:
        solver = z3.SimpleSolver()
        solver.check()
        value = solver.model().eval(to_z3(result), model_completion=True)
        return int(value.as_long()) if z3.is_int_value(value) else bool(z3.is_true(value))
