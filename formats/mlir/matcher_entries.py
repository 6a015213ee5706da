"""A tuning spec's named sequences as entries: each config, with the op that its matcher fixes."""

import re
from collections.abc import Iterator
from typing import Any

import attrs

from ...solver.errors import UnsupportedError
from .config import ConfigReader
from .context import in_context
from .entry import Entry, Site
from .linalg import check_multiply_accumulate, is_structured, read_structured
from .matcher import GROUPS, Bound, Matcher
from .operations import SYMBOL, Operation, Part
from .syntax import Array, Attribute, Integer, unquote
from .types import read_maps, read_type

_PAIR = re.compile(rf"{SYMBOL}\s*+->\s*+{SYMBOL}")
# They ask nothing of an op that has no config yet.
_NEUTRAL = ("yield", "param.constant", "include", "print", "iree.match.has_no_lowering_config")
MAX_STEPS = 2_000


def matcher_entries(part: Part, operations: list[Operation]) -> Iterator[Entry]:
    """`operations` are the named sequences of one module."""
    sequences = {part.symbol(each) or "": each for each in operations}
    used: set[Operation] = set()
    for listing in (op for each in operations for op in each.walk() if _name(op) == "foreach_match"):
        for pair in _PAIR.finditer(part.source.code, *listing.inside):
            matcher, action = (_sequence(part, sequences, pair[at], pair.start(at)) for at in (1, 2))
            steps = _steps(part, sequences, matcher)
            configs = _configs(part, steps) or _configs(part, _steps(part, sequences, action))
            used.update(configs)
            yield _entry(part, matcher, steps, list(configs.values()), pair.start())
    for sequence in operations:
        if configs := {op: s for op, s in _configs(part, list(sequence.walk())).items() if op not in used}:
            yield _entry(part, sequence, _steps(part, sequences, sequence), list(configs.values()), None)


def _name(operation: Operation) -> str:
    return operation.name.removeprefix("transform.")


def _sequence(part: Part, sequences: dict[str, Operation], symbol: str, offset: int) -> Operation:
    if unquote(symbol) not in sequences:
        raise part.source.error(offset - 1, f"there is no transform.named_sequence @{symbol}")
    return sequences[unquote(symbol)]


def _steps(part: Part, sequences: dict[str, Operation], sequence: Operation) -> list[Operation]:
    """Its ops, with those of each sequence that it includes in the include's place."""
    steps: list[Operation] = []
    waiting = list(sequence.children)[::-1]
    while waiting:
        steps.append(step := waiting.pop())
        if len(steps) > MAX_STEPS:
            cause = f"this sequence includes itself, or has more ops than the limit of {MAX_STEPS:,}"
            raise part.source.error(sequence.name_span.start, cause)
        if _name(step) == "include" and (callee := re.compile(SYMBOL).search(part.source.code, *step.inside)):
            waiting += list(_sequence(part, sequences, callee[1], callee.start(1)).children)[::-1]
    return steps


def _configs(part: Part, steps: list[Operation]) -> dict[Operation, Site]:
    found = {}
    for step in steps:
        if _name(step) == "param.constant":
            parameters = part.parameters(step)
            for node in (*parameters.positional[:1], *part.attributes(step, "value").values()):
                value = part.follow(node)
                if isinstance(value, Attribute) and value.name.endswith(
                    ("compilation_info", "lowering_config")
                ):
                    found[step] = Site(value.name.rpartition(".")[2], node)
    return found


def _entry(
    part: Part, sequence: Operation, steps: list[Operation], sites: list[Site], rank: int | None
) -> Entry:
    matcher = attrs.evolve(_Conditions(part, steps).matcher, rank=rank)
    reader = ConfigReader(part)
    fields: dict[str, Any] = {}
    try:
        fields["op"] = in_context(part, sequence, matcher.op())
    except UnsupportedError as error:
        fields["unsupported"] = str(error)
    try:
        if [site.key for site in sites] != ["compilation_info"]:
            raise UnsupportedError(
                "it does not attach just one compilation_info, and nothing else is modelled"
            )
        fields["config"] = reader.compilation(sites[0].node, fields.get("op"))
    except UnsupportedError as error:
        fields.setdefault("unsupported", str(error))
    name = part.symbol(sequence) or "matcher"
    return Entry(
        name=name,
        span=sequence.name_span,
        spans=reader.spans,
        matcher=matcher,
        sites=tuple(sites),
        scope=part,
        **fields,
    )


class _Conditions:
    """Gathers a Matcher from the ops of a sequence."""

    def __init__(self, part: Part, steps: list[Operation]) -> None:
        self._part = part
        self.matcher = Matcher()
        self._groups: dict[str, str] = {}  # by the name of the value that holds it
        self._operands: dict[str, int] = {}
        self._others: set[str] = set()  # handles to something else than the op
        for step in steps:
            values = part.operands(step)
            try:
                if self._others.intersection(values) or not self._read(step, _name(step), values):
                    self._others.update(step.results)
                    self._add(unknown=(step.name,))
            except UnsupportedError as error:
                self._add(unknown=(str(error),))

    def _add(self, **conditions: Any) -> None:
        """Lists of conditions grow. Others are given once, or alike each time."""
        for key, value in conditions.items():
            old = getattr(self.matcher, key)
            if key in ("groups", "shapes", "bounds", "unknown"):
                value = tuple(dict.fromkeys((*old, *value)))
            elif old and old != value:
                raise UnsupportedError(f"conflicting {key}")
            self.matcher = attrs.evolve(self.matcher, **{key: value})

    def _read(self, step: Operation, name: str, values: list[str]) -> bool:
        """Whether the op is understood."""
        part = self._part
        if name in _NEUTRAL:
            return True
        if name == "iree.match.cast_compatible_dag_from_root":
            return self._dag(step)
        if part.source[step.name_span].startswith('"') or not values:
            return False
        parameters = part.parameters(step)
        lists = [node.items for node in parameters.positional if isinstance(node, Array)]
        listed = [part.follow(node) for node in lists[0]] if lists else []
        numbers = [node.value for node in listed if isinstance(node, Integer)]
        kind = name.removeprefix("iree.match.")
        first = part.source[parameters.positional[0].span] if parameters.positional else ""
        if kind in GROUPS:
            self._interface(step, kind, parameters)
        elif kind == "dims_equal" and first in self._groups and lists and len(numbers) == len(listed):
            self._add(groups=((self._groups[first], tuple(None if n == -1 else n for n in numbers)),))
        elif name == "match.operation_name":
            self._add(names=tuple(unquote(part.source[node.span]) for node in listed))
        elif name == "get_operand" and len(numbers) == len(listed) == 1 and numbers[0] >= 0:
            self._operands |= dict.fromkeys(step.results, numbers[0])
        elif values[0] not in self._operands:
            return False
        else:
            return self._on_operand(kind, self._operands[values[0]], parameters, numbers)
        return True

    def _on_operand(self, kind: str, operand: int, parameters: Attribute, dimension: list[int]) -> bool:
        integers = [node.value for node in parameters.positional if isinstance(node, Integer)]
        if kind == "cast_compatible_type" and len(parameters.positional) > 2:
            wanted = read_type(self._part, parameters.positional[2])
            self._add(shapes=((operand, wanted.shape),))
            elements = self.matcher.elements
            return elements is not None and elements[operand : operand + 1] == (wanted.element,)
        if kind == "dim_is_multiple_of" and len(dimension) == len(integers) == 1:
            self._add(bounds=(Bound(operand, dimension[0], multiple_of=integers[0]),))
            return True
        if kind == "dim_bounds" and len(dimension) == 1:
            ends = {"least": parameters.named.get("umin"), "most": parameters.named.get("umax")}
            given = {key: node.value for key, node in ends.items() if isinstance(node, Integer)}
            self._add(bounds=(Bound(operand, dimension[0], **given),))
            return True
        return False

    def _interface(self, step: Operation, kind: str, parameters: Attribute) -> None:
        part, named = self._part, parameters.named
        keys = ("lhs_type", "rhs_type", "output_type")
        if not all(key in named for key in keys):
            raise part.source.error(step.name_span.start, f"{step.name} needs {', '.join(keys)}")
        self._add(kind=kind, elements=tuple(read_type(part, named[key]).element for key in keys))
        if len(step.results) == 1:  # %dims:4, used as %dims#0
            self._groups |= {f"{step.results[0]}#{at}": group for at, group in enumerate(GROUPS[kind])}
        self._groups |= dict(zip(step.results, GROUPS[kind], strict=False))
        given = named.get("indexing_maps") or part.attributes(step, "indexing_maps").get("indexing_maps")
        if given:
            maps = read_maps(part, given)
            if len(maps) != 3:
                raise UnsupportedError(f"{len(maps)} indexing maps, for an op with 3 operands")
            self._add(indices=tuple(each.indices for each in maps))

    def _dag(self, step: Operation) -> bool:
        operations = [each for each in step.children if _name(each) != "yield"]
        if not operations:
            return False
        self._add(names=(operations[-1].name,))
        if not is_structured(operations[-1]):
            return False
        root = read_structured(self._part, operations[-1])
        check_multiply_accumulate(self._part, root)
        if len(operations) > 1 and any(is_structured(each) for each in operations[:-1]):
            raise UnsupportedError("a fused producer")
        self._add(
            elements=tuple(value.type.element for value in root.values),
            indices=root.indices,
            shapes=tuple(enumerate(value.type.shape for value in root.values)),
        )
        return len(operations) == 1
