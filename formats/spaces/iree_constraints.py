"""The `iree_codegen.smt.constraints` ops that `--iree-codegen-emit-pipeline-constraints` leaves in the IR.

Their bodies are straight-line code in the `smt` dialect, an op to a line, as IREE prints them.
"""

import re
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

from ...solver.errors import TilesatError, UnsupportedError
from ...solver.formulas import user_rule, with_helpers
from ...solver.problem import Kind, Knob, Problem, Rule
from ...solver.terms.operators import OPERATORS, well_sorted
from ...solver.terms.term import Term, is_boolean, lookup, variable

_OP = "iree_codegen.smt.constraints"
_VALUE = r"%[\w$.#-]+"
_HEAD = re.compile(
    r"\s+target\s*=[^,]*,\s*pipeline\s*=\s*(?P<pipeline>[^\s,]+)\s*,.*?"
    r"\bdims\((?P<dims>[^)]*)\)(?:\s*attributes\s*\{[^\n]*\})?\s*\{(?:\s*\^\w+\((?P<arguments>[^\n]*)\):)?",
    re.DOTALL,
)
_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
_VALUES = re.compile(_VALUE)
_TABLE = re.compile(r"\[(.*?)\]\s*->\s*\[(.*?)\]")
_SYMBOLS = {
    "smt.int.add": "+", "smt.int.sub": "-", "smt.int.mul": "*", "smt.int.div": "div", "smt.int.mod": "mod",
    "smt.int.abs": "abs", "smt.eq": "=", "smt.distinct": "distinct", "smt.and": "and", "smt.or": "or",
    "smt.not": "not", "smt.xor": "xor", "smt.implies": "=>", "smt.ite": "ite",
}  # fmt: skip
_PREDICATES = {"le": "<=", "lt": "<", "ge": ">=", "gt": ">"}
_SOURCE = "IREE's iree_codegen.smt.constraints"


def read_iree_constraints(text: str, source: str) -> dict[str, Problem]:
    """A problem per op, named `function/Pipeline`. IREE's messages are the rules' ids."""
    problems = {}
    repeats: Counter[str] = Counter()
    start = text.find(_OP)
    while start >= 0:
        if "//" not in text[text.rfind("\n", 0, start) + 1 : start]:
            head = _HEAD.match(text, start + len(_OP))
            if head is None:
                raise TilesatError(f"{_place(text, start, source)}: this {_OP} op is not as IREE prints it")
            function = max(text.rfind("func.func ", 0, start), 0)
            symbol = re.compile(r"func\.func [\w ]*@\"?([^(\"]+)").match(text, function)
            name = (f"{symbol[1]}/" if symbol else "") + head["pipeline"].rstrip(">").rpartition("<")[2]
            repeats[name] += 1
            name += f"/{repeats[name]}" if repeats[name] > 1 else ""
            problems[name] = _problem(text, head, _dimensions(text, function, head, source), source)
        start = text.find(_OP, start + 1)
    if not problems:
        raise TilesatError(
            f"{source}: there is no {_OP} op; IREE leaves them with "
            "--iree-codegen-emit-pipeline-constraints --compile-to=executable-configurations"
        )
    return problems


def _place(text: str, offset: int, source: str, lines_on: int = 0) -> str:
    line = text.count("\n", 0, offset) + 1 + lines_on
    return f"{source}:{line}"


def _dimensions(text: str, function: int, head: re.Match[str], source: str) -> dict[str, Term]:
    """The block's arguments, as the loop sizes that the op is given."""
    sizes: dict[str, Term] = {}
    operands, arguments = _VALUES.findall(head["dims"]), _VALUES.findall(head["arguments"] or "")
    if len(operands) != len(arguments):
        raise TilesatError(f"{_place(text, head.start(), source)}: the block needs an argument per dimension")
    for operand, argument in zip(operands, arguments, strict=True):
        definition = f"{operand} = arith.constant "
        at = text.rfind(definition, function, head.start())
        size = text[at + len(definition) : at + len(definition) + 30].partition(" ")[0]
        if at < 0 or not size.isdecimal():
            place = _place(text, head.start(), source)
            raise UnsupportedError(f"{place}: the dimension {operand} is dynamic, which is not modelled")
        sizes[argument] = int(size)
    return sizes


def _problem(text: str, head: re.Match[str], values: dict[str, Term], source: str) -> Problem:
    knobs: dict[str, Knob] = {}
    rules: list[Rule] = []
    end = text.find(_OP, head.end())
    for number, line in enumerate(text[head.end() : end if end >= 0 else None].split("\n")):
        words = line.split(None, 3)
        if not words or words[0].startswith("//"):
            continue
        if words[0].startswith("}"):
            return with_helpers(knobs.values(), rules)
        try:
            if words[0] == "iree_codegen.smt.assert":
                rules.append(_rule(line, values))
            elif words[0] == "smt.assert":
                (condition,) = _operands("not", line, values)
                rules.append(user_rule(f"rule-{len(rules) + 1}", (condition), source=_SOURCE))
            else:
                result, _, op, rest = words
                values[result] = _result(op, rest, values, knobs, result)
        except KeyError as error:
            place = _place(text, head.end(), source, number)
            raise TilesatError(f"{place}: {error.args[0]} is not defined") from None
        except (ValueError, IndexError):
            place = _place(text, head.end(), source, number)
            raise TilesatError(f"{place}: cannot read this op: {line.strip()[:100]}") from None
        except UnsupportedError as error:
            raise UnsupportedError(f"{_place(text, head.end(), source, number)}: {error}") from None
    raise TilesatError(f"{_place(text, head.start(), source)}: the body of this {_OP} op is never closed")


def _operands(symbol: str, rest: str, values: Mapping[str, Term]) -> list[Term]:
    operands = [values[name] for name in _VALUES.findall(rest.partition("//")[0])]
    if not well_sorted(symbol, operands):
        raise ValueError(rest)
    return operands


def _result(op: str, rest: str, values: Mapping[str, Term], knobs: dict[str, Knob], result: str) -> Term:
    if op == "smt.int.constant":
        return int(rest.split()[0])
    symbol = _PREDICATES.get(rest[:2]) if op == "smt.int.cmp" else _SYMBOLS.get(op)
    if symbol is not None:
        return OPERATORS[symbol](*_operands(symbol, rest, values))
    match op:
        case "iree_codegen.smt.knob":
            name = _STRING.findall(rest)[0]
            knobs[name] = Knob(name)
            return variable(name)
        case "iree_codegen.smt.lookup":
            keys, results = ([int(n) for n in side.split(",")] for side in _TABLE.findall(rest)[0])
            (key,) = _operands("abs", rest, values)
            # IREE lowers the table to a chain of `ite` that ends in the last value.
            return lookup(key, dict(zip(keys, results, strict=True)), results[-1])
        case "smt.declare_fun" if "!smt.int" in rest or "!smt.bool" in rest:
            # A helper, which a config does not name. Its string is only a hint, and may repeat.
            return variable(result, boolean="!smt.bool" in rest)
        case "smt.constant":
            return bool(("false", "true").index(rest.split()[0]))
    raise UnsupportedError(f"the op {op} is not modelled")


def _rule(line: str, values: Mapping[str, Term]) -> Rule:
    before, message, after = _STRING.split(line, 1)
    (condition,) = _operands("not", before, values)
    shown = [values[name] for name in _VALUES.findall(after.partition(":")[0])]
    if message.count("{}") != len(shown) or any(map(is_boolean, shown)):
        raise ValueError(line)
    if not shown:
        return user_rule(message, (condition), message, _SOURCE)
    return Rule(
        id=message,
        kind=Kind.USER,
        formula=(condition),
        shows={f"#{index}": (term) for index, term in enumerate(shown)},
        message=partial(_filled, message),
        source=_SOURCE,
    )


def _filled(message: str, values: Mapping[str, Any]) -> str:
    first, *others = message.split("{}")
    return first + "".join(f"{values[f'#{index}']}{part}" for index, part in enumerate(others))
