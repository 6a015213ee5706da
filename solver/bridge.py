"""From z3 formulas to terms, and back.

Both directions use z3's C API: its Python layer costs ten times as much a node.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import z3

from .access import exclusive
from .errors import TilesatError
from .operators import OPERATORS
from .term import LARGEST_BITS, Node, Term, bottom_up, ite, too_large, variable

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
# Where a formula keeps its term, which so lives exactly as long as the formula does.
_CACHE = "_tilesat_term"

_Builder = Callable[..., Term]


class Opaque(NamedTuple):
    """The data of a node that only z3 understands: reals, bit-vectors, quantifiers, functions."""

    formula: z3.ExprRef
    variables: tuple[z3.ExprRef, ...]  # what the node's operands stand for


def terms_of(formulas: Sequence[z3.ExprRef]) -> list[Term]:
    """The term of each formula. A formula is walked once in its life."""
    try:
        return [formula.__dict__[_CACHE] for formula in formulas]
    except KeyError:
        with exclusive:
            walk = _Walk()
            for formula in formulas:
                if _CACHE not in formula.__dict__:
                    formula.__dict__[_CACHE] = walk.term(formula)
        return terms_of(formulas)


def term_of(formula: z3.ExprRef) -> Term:
    return terms_of((formula,))[0]


class _Walk:
    def __init__(self) -> None:
        self._context = z3.main_ctx().ref()
        # By address, which is stable while the formulas are held. None: neither integer nor Boolean.
        self._terms: dict[int, Term | None] = {}
        self._builders: dict[int, _Builder | None] = {}

    def term(self, formula: z3.ExprRef) -> Term:
        context, terms = self._context, self._terms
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
        declaration = z3.Z3_get_app_decl(self._context, ast)
        if declaration.value not in self._builders:
            self._builders[declaration.value] = _builder(declaration, _sort_kind(ast))
        return self._builders[declaration.value]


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
    formula = z3.z3._to_expr_ref(ast, z3.main_ctx())
    symbols = free_symbols([formula])
    variables = [symbol() for symbol in symbols if is_variable(symbol)]
    args = tuple(variable(v.decl().name(), boolean=z3.is_bool(v)) for v in variables)
    names = frozenset(symbol.name() for symbol in symbols)
    return Node("opaque", args, names, Opaque(formula, tuple(variables)))


def is_variable(symbol: z3.FuncDeclRef) -> bool:
    return symbol.arity() == 0 and symbol.range().kind() in (z3.Z3_INT_SORT, z3.Z3_BOOL_SORT)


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
    return z3.z3._to_expr_ref(formula.ast, formula.ctx)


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


class _Deferred(z3.ExprRef):  # type: ignore[misc]
    """A z3 formula that z3 builds only if it is asked about it. Listing and checking seldom ask."""

    def __init__(self, term: Term) -> None:
        self.__dict__[_CACHE] = term

    @cached_property
    def _built(self) -> z3.ExprRef:
        return to_z3(self.__dict__[_CACHE])

    @property
    def ast(self) -> Any:
        return self._built.ast

    @property
    def ctx(self) -> z3.Context:
        return z3.main_ctx()

    def __deepcopy__(self, memo: object = None) -> z3.ExprRef:
        return self

    def __del__(self) -> None:
        """The built formula releases itself."""


class _DeferredBool(_Deferred, z3.BoolRef):  # type: ignore[misc]
    pass


class _DeferredInt(_Deferred, z3.ArithRef):  # type: ignore[misc]
    pass


def formula_of(term: Term) -> z3.BoolRef:
    """The z3 formula of a Boolean term."""
    return _DeferredBool(term)


def number_of(term: Term) -> z3.ArithRef:
    """The z3 expression of an integer term."""
    return _DeferredInt(term)
