"""SMT-LIB's operators over integers and Booleans, each as a builder of terms."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import combinations, pairwise
from math import inf

from .term import Term, add, and_, div, eq, is_boolean, ite, le, lt, mod, mul, ne, not_, or_, sub


def _left(build: Callable[[Term, Term], Term]) -> Callable[..., Term]:
    return lambda *args: reduce(build, args)


def _chain(build: Callable[[Term, Term], Term]) -> Callable[..., Term]:
    return lambda *args: build(*args) if len(args) == 2 else and_(*[build(*pair) for pair in pairwise(args)])


def _implies(*args: Term) -> Term:
    return or_(*map(not_, args[:-1]), args[-1])


OPERATORS: dict[str, Callable[..., Term]] = {
    "+": _left(add),
    "-": lambda *args: reduce(sub, args) if len(args) > 1 else sub(0, args[0]),
    "*": _left(mul),
    "div": _left(div),
    "mod": mod,
    "abs": lambda a: ite(lt(a, 0), sub(0, a), a),
    "=": _chain(eq),
    "distinct": lambda *args: and_(*[ne(*pair) for pair in combinations(args, 2)]),
    "<=": _chain(le),
    "<": _chain(lt),
    ">=": _chain(lambda a, b: le(b, a)),
    ">": _chain(lambda a, b: lt(b, a)),
    "and": and_,
    "or": or_,
    "not": not_,
    "=>": _implies,
    "xor": _left(ne),
    "ite": ite,
}

# The fewest and the most operands, and whether they are Boolean; None: either, if all are alike.
_SIGNATURES: dict[str, tuple[int, float, bool | None]] = {
    **dict.fromkeys(("+", "-", "*"), (1, inf, False)),
    **dict.fromkeys(("div", "<=", "<", ">=", ">"), (2, inf, False)),
    **dict.fromkeys(("=", "distinct"), (2, inf, None)),
    **dict.fromkeys(("and", "or"), (1, inf, True)),
    **dict.fromkeys(("=>", "xor"), (2, inf, True)),
    "mod": (2, 2, False),
    "abs": (1, 1, False),
    "not": (1, 1, True),
}


def well_sorted(symbol: str, args: Sequence[Term]) -> bool:
    """Whether the operator takes these operands. The builders themselves do not look."""
    if symbol == "ite":
        return len(args) == 3 and is_boolean(args[0]) and is_boolean(args[1]) == is_boolean(args[2])
    fewest, most, boolean = _SIGNATURES[symbol]
    if not fewest <= len(args) <= most:
        return False
    if boolean is None:
        boolean = is_boolean(args[0])
    return (not boolean) not in map(is_boolean, args)
