"""A rule's formula as a person would write it, where that fits a line."""

from collections.abc import Iterable, Mapping

from ..problem import Knob, Problem, Rule
from ..terms.term import Node, Term, nodes_of, substitute

MOST_NODES = 16
LARGEST_NUMBER = 2**32  # beyond it, a constant is a device of the encoding, and explains nothing

# Each operator's sign, and how tightly it binds.
_SIGNS = {
    "or": ("or", 1), "and": ("and", 2), "eq": ("==", 4), "ne": ("!=", 4), "le": ("<=", 4), "lt": ("<", 4),
    "add": ("+", 5), "sub": ("-", 5), "mul": ("*", 6), "div": ("//", 6), "mod": ("%", 6),
}  # fmt: skip
_NOT, _ATOM = 3, 7


def infix(problem: Problem, rule: Rule) -> str | None:
    """With the facts filled in. None if it is long, or holds a table or a choice."""
    (term,) = substitute([rule.term], problem.facts)
    knobs = {knob.name: knob for knob in problem.knobs}
    nodes = list(nodes_of([term]))
    if not nodes or len(nodes) > MOST_NODES or not all(_plain(node, knobs) for node in nodes):
        return None
    return _text(term, knobs, 0)


def _plain(node: Node, knobs: Mapping[str, Knob]) -> bool:
    if any(isinstance(arg, int) and abs(arg) > LARGEST_NUMBER for arg in node.args):
        return False
    if node.op == "lookup":
        return node.data[1] is False and len(node.data[0]) <= MOST_NODES
    if any(_labels(arg, knobs) for arg in node.args):
        return node.op in ("eq", "ne") and node.args[1] in range(len(_labels(node.args[0], knobs)))
    return node.op in (*_SIGNS, "not", "int", "bool")


def _labels(term: Term, knobs: Mapping[str, Knob]) -> tuple[object, ...]:
    if isinstance(term, Node) and term.op == "int" and term.data in knobs:
        return knobs[term.data].labels
    return ()


def _text(term: Term, knobs: Mapping[str, Knob], around: int) -> str:
    if isinstance(term, int):
        return str(term).lower()
    if not term.args:
        return str(term.data)
    first = term.args[0]
    if term.op == "not":
        text, binding = f"not {_text(first, knobs, _ATOM)}", _NOT
    elif term.op == "lookup" or _labels(first, knobs):
        text, binding = _comparison(term, knobs), _SIGNS["eq"][1]
    else:
        sign, binding = _SIGNS[term.op]
        left = _text(first, knobs, binding + (binding == _SIGNS["eq"][1]))
        text = f" {sign} ".join([left, *(_text(arg, knobs, binding + 1) for arg in term.args[1:])])
    return f"({text})" if binding < around else text


def _comparison(term: Node, knobs: Mapping[str, Knob]) -> str:
    """A term against one value or a set of them, each by its label if it has one."""
    labels: dict[object, object] = dict(enumerate(_labels(term.args[0], knobs)))

    def named(numbers: Iterable[object]) -> str:
        return ", ".join(str(labels.get(n, n)) for n in numbers)

    subject = _text(term.args[0], knobs, _SIGNS["add"][1])
    if term.op == "lookup":
        return f"{subject} in [{named(key for key, held in term.data[0].items() if held)}]"
    return f"{subject} {_SIGNS[term.op][0]} {named(term.args[1:])}"
