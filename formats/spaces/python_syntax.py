"""Python's expression syntax and operators, for the conditions and value lists that tuners write.

Text is parsed to a tree and interpreted; it is never run.
"""

import ast
import math
import operator
import warnings
from collections.abc import Callable
from numbers import Real
from typing import Any

from ...solver.errors import TilesatError
from ...solver.terms.term import LARGEST_BITS, too_large

MOST_VALUES = 2**20


def parse_expression(text: str) -> ast.expr:
    try:
        with warnings.catch_warnings(action="ignore"):
            # The parentheses let an expression start with a space and run over several lines.
            tree = ast.parse(text.strip() if "\n" not in text.strip() else f"({text}\n)", mode="eval")
    except SyntaxError as error:
        hint = "; Python writes `and`, `or`, `not` and `==`" if _is_other_dialect(text) else ""
        raise TilesatError(
            f"{error.msg}{f' at column {error.offset}' if error.offset else ''}{hint}"
        ) from None
    except (RecursionError, MemoryError):
        raise TilesatError("it is nested too deeply") from None
    except ValueError as error:
        raise TilesatError(str(error)) from None
    return tree.body


def _is_other_dialect(text: str) -> bool:
    for symbol in ("==", "!=", "<=", ">="):
        text = text.replace(symbol, "")
    return any(symbol in text for symbol in ("&&", "||", "!", "="))


def function_name(call: ast.Call) -> str | None:
    """`ceil` for ceil(x), math.ceil(x) and np.ceil(x)."""
    match call.func:
        case ast.Name(name) | ast.Attribute(ast.Name("math" | "np" | "numpy"), name):
            return name
    return None


def _numeric(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Strings and lists neither repeat nor format here: either could fill the memory."""

    def checked(a: Any, b: Any) -> Any:
        if not isinstance(a, Real) or not isinstance(b, Real):
            raise TypeError(f"{a!r} and {b!r} are not both numbers")
        if isinstance(a, int) and a.bit_length() > LARGEST_BITS:
            raise too_large()
        return function(a, b)

    return checked


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and abs(base) > 1 and exponent * math.log2(abs(base)) > LARGEST_BITS:
        raise too_large()
    return base**exponent


def _round(number: Any, ndigits: Any = None) -> Any:
    # Python works out 10 ** -ndigits first. Beyond the limit on bits, every number rounds to 0 alike.
    return round(number, ndigits if ndigits is None else max(ndigits, -LARGEST_BITS))


def arguments(call: ast.Call) -> list[ast.expr]:
    """A call's arguments in order. Of the functions that are read, round and pow also take them by name."""
    names = {"round": ("number", "ndigits"), "pow": ("base", "exp")}.get(function_name(call) or "", ())
    named = {keyword.arg: keyword.value for keyword in call.keywords}
    given = [*call.args, *(named.pop(name) for name in names[len(call.args) :] if name in named)]
    if named:
        raise TilesatError(f"`{ast.unparse(call.func)}` is not read with the keyword {next(iter(named))}")
    if not given:
        raise TilesatError(f"`{ast.unparse(call)}` lacks its arguments")
    return given


def _range(*bounds: int) -> range:
    if range(*bounds)[MOST_VALUES:]:
        raise TilesatError(f"a range has more than the limit of {MOST_VALUES:,} values")
    return range(*bounds)


ARITHMETIC: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: _numeric(operator.mul), ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: _numeric(operator.mod), ast.Pow: _numeric(_power),
    ast.LShift: lambda a, b: a << b if b < LARGEST_BITS else _power(2, b), ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
}  # fmt: skip
COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.In: lambda a, b: a in b, ast.NotIn: lambda a, b: a not in b,
}  # fmt: skip
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs, "min": min, "max": max, "int": int, "float": float, "round": _round, "pow": _numeric(_power),
    "ceil": math.ceil, "floor": math.floor, "log2": math.log2, "sqrt": math.sqrt, "gcd": math.gcd,
    "range": _range,
}  # fmt: skip
