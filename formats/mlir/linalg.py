"""One linalg op, named or generic: its operands, how they are indexed, and its body."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

import attrs

from ...encodings.op import Index, Op, Operand
from ...solver.errors import UnsupportedError
from .contraction import MAX_DIMENSION, contraction
from .layouts import LAYOUTS
from .operations import Operation, Part
from .syntax import GROUP, Array, Attribute, Dictionary, Integer, Keyword, Node
from .types import Type, read_maps, read_type

# Named ops that index every operand alike, unless they bring indexing maps.
_ELEMENTWISE = re.compile(
    r"linalg\.(map|elementwise|elemwise_\w+|copy|add|sub|mul|div|max|min|powf|select|exp|log|abs|ceil|floor"
    r"|negf|reciprocal|round|sqrt|rsqrt|square|tanh|erf)"
)
_ITERATORS = re.compile(r'iterator_types = \[([a-z", ]++)\]')


@attrs.frozen
class Value:
    name: str
    type: Type


@attrs.frozen(kw_only=True)
class Structured:
    """What linalg calls a structured op."""

    operation: Operation
    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]
    indices: tuple[tuple[Index, ...], ...]  # of the inputs, then the outputs
    parallel: tuple[bool, ...]  # for each loop

    @property
    def values(self) -> tuple[Value, ...]:
        return (*self.inputs, *self.outputs)

    @property
    def operands(self) -> list[Operand]:
        return [Operand(v.type.element, each) for v, each in zip(self.values, self.indices, strict=True)]

    @property
    def body(self) -> list[str]:
        """The names of its scalar ops; a named op stands for its own."""
        names = [each.name for each in self.operation.walk() if each.name != "linalg.yield"]
        moves = self.operation.name in ("linalg.transpose", "linalg.broadcast", "linalg.copy")
        return names if self.operation.regions or moves else [self.operation.name]


def is_reduction(part: Part, operation: Operation) -> bool:
    """Whether it may be a matmul or a convolution."""
    if operation.name == "linalg.generic":
        if listed := _ITERATORS.search(part.source.code, *operation.inside):  # spares most a second reading
            return "reduction" in listed[1]
        kinds = part.attributes(operation, "iterator_types").get("iterator_types")
        return kinds is not None and not all(_parallel(part, kinds))
    return operation.name.startswith("linalg.") and bool(re.search("mat|conv|contract", operation.name))


def is_structured(operation: Operation) -> bool:
    """Whether `read_structured` knows it."""
    name = operation.name.removeprefix("linalg.")
    known = (
        name in LAYOUTS
        or name in ("generic", "contract", "transpose", "broadcast")
        or _ELEMENTWISE.fullmatch(operation.name)
    )
    return bool(known) and name != operation.name


def read_structured(part: Part, operation: Operation) -> Structured:
    if not is_structured(operation):
        raise UnsupportedError(f"{operation.name} is not modelled")
    source, start = part.source, operation.name_span.start
    parameters = part.parameters(operation)
    attributes = _attributes(part, parameters)
    inputs, outputs = _operands(part, operation, parameters, attributes)
    if "cast" in attributes and "unsigned" in source[part.follow(attributes["cast"]).span]:
        raise UnsupportedError("extending inputs as unsigned is not modelled")
    values, layout = (*inputs, *outputs), LAYOUTS.get(operation.name.removeprefix("linalg."))
    if not outputs:
        raise source.error(start, f"{operation.name} lacks its outs(...)")
    if "indexing_maps" in attributes:
        maps = read_maps(part, attributes["indexing_maps"])
        loops, indices = maps[0].loops, [each.indices for each in maps]
    elif layout:
        steps = [_steps(part, attributes.get(key)) for key in ("strides", "dilations")]
        loops, indices = len(layout.roles), layout.indices(*steps)
    elif operation.name == "linalg.transpose" and "permutation" in attributes:
        order = _integers(part.resolve(attributes["permutation"]))
        loops, identity = len(order), range(len(order))
        by_input = sorted(identity, key=lambda at: order[at])
        indices = [tuple(((at, 1),) for at in each) for each in (by_input, identity)]
    elif operation.name == "linalg.broadcast" and "dimensions" in attributes:
        loops, added = len(outputs[0].type.shape), _integers(part.resolve(attributes["dimensions"]))
        indices = [tuple(((at, 1),) for at in range(loops) if at not in gone) for gone in (added, [])]
    elif _ELEMENTWISE.fullmatch(operation.name):
        loops = len(outputs[0].type.shape)
        indices = [tuple(((at, 1),) for at in range(loops * bool(v.type.container))) for v in values]
    else:
        raise source.error(start, f"{operation.name} lacks its indexing_maps")
    if len(indices) != len(values):
        raise source.error(start, f"{operation.name} has {len(values)} operands, and needs {len(indices)}")
    for value, each in zip(values, indices, strict=True):
        if len(value.type.shape) != len(each):
            cause = (
                f"{value.name} has {len(value.type.shape)} dimensions, and {operation.name} needs {len(each)}"
            )
            raise source.error(start, cause)
    if operation.name != "linalg.generic":
        kept = {loop for index in indices[-1] for loop, _ in index}
        parallel = [loop in kept for loop in range(loops)]
    elif (
        "iterator_types" not in attributes
        or len(parallel := _parallel(part, attributes["iterator_types"])) != loops
    ):
        raise source.error(start, f"linalg.generic needs iterator_types for its {loops} loops")
    return Structured(
        operation=operation, inputs=inputs, outputs=outputs, indices=tuple(indices), parallel=tuple(parallel)
    )


def read_op(part: Part, structured: Structured) -> Op:
    """The matmul or convolution that it is."""
    check_multiply_accumulate(part, structured)
    sizes = loop_sizes(part, structured.operation, structured.values, structured.indices, structured.parallel)
    if not all(size is not None for value in structured.values for size in value.type.shape):
        raise UnsupportedError("dynamic shapes are not modelled")
    if any(size and size > MAX_DIMENSION for size in sizes):
        cause = f"a dimension is larger than the limit of {MAX_DIMENSION:,}"
        raise part.source.error(structured.operation.name_span.start, cause)
    if 0 in sizes:
        raise UnsupportedError("a loop of size 0 leaves nothing to tile")
    op = contraction([size or 1 for size in sizes], *structured.operands)
    if tuple(loop.parallel for loop in op.loops) != structured.parallel:
        raise UnsupportedError("its iterator types are those of neither a matmul nor a convolution")
    image = structured.inputs[0]
    for at, (size, reach) in enumerate(zip(image.type.shape, op.shape(op.lhs), strict=True)):
        if size is not None and size < reach:
            cause = f"dimension {at} of {image.name} is {size}, but the output and the filter need {reach}"
            raise part.source.error(structured.operation.name_span.start, cause)
    return op


def loop_sizes(
    part: Part,
    operation: Operation,
    values: Sequence[Value],
    indices: Sequence[tuple[Index, ...]],
    parallel: Sequence[bool],
) -> list[int | None]:
    """The range of each loop, where some operand fixes it."""
    fixed: dict[int, tuple[int, str]] = {}
    for value, each in zip(values, indices, strict=True):
        for size, index in zip(value.type.shape, each, strict=True):
            if size is not None and len(index) == 1 and index[0][1] == 1:
                first, name = fixed.setdefault(index[0][0], (size, value.name))
                if first != size:
                    cause = f"loop {index[0][0]} has size {first} in {name}, but {size} in {value.name}"
                    raise part.source.error(operation.name_span.start, cause)
    return [fixed[loop][0] if loop in fixed else None for loop in range(len(parallel))]


def check_multiply_accumulate(part: Part, structured: Structured) -> None:
    """The body must be out + a * b, with a and b extended to the type of out."""
    operation = structured.operation
    if all(structured.parallel):
        raise UnsupportedError("an elementwise op is neither a matmul nor a convolution")
    if len(structured.inputs) != 2 or len(structured.outputs) != 1:
        raise UnsupportedError(
            f"a reduction of {len(structured.inputs)} input(s) to {len(structured.outputs)} output(s) "
            "is neither a matmul nor a convolution"
        )
    if operation.name != "linalg.generic":
        return
    arguments = part.values(operation.regions[0].header) if operation.regions else []
    if len(arguments) != 3:
        raise part.source.error(operation.name_span.start, "linalg.generic needs a block with 3 arguments")
    terms = dict(zip(arguments, "abc", strict=True))
    steps = {
        ("ext", "a"): "a",
        ("ext", "b"): "b",
        ("mul", "ab"): "p",
        ("add", "cp"): "s",
        ("yield", "s"): "done",
    }
    term = None
    for scalar in operation.children:
        kind = re.fullmatch(r"arith\.(ext)(?:f|si)|arith\.(mul|add)[fi]|linalg\.(yield)", scalar.name)
        read = "".join(sorted(terms.get(name, "?") for name in part.operands(scalar)))
        term = steps.get((kind[kind.lastindex or 0], read)) if kind else None
        if term is None:
            break
        terms |= dict.fromkeys(scalar.results, term)
    if term != "done":
        body = ", ".join(dict.fromkeys(structured.body)) or "only a yield"
        raise UnsupportedError(f"its body ({body}) is not a plain multiply-accumulate with signed extensions")


def _attributes(part: Part, parameters: Attribute) -> dict[str, Node]:
    """Custom forms spread them over dictionaries, `attrs = {...}` and `key = value`."""
    found = dict(parameters.named)
    for node in (*map(part.follow, parameters.positional[:1]), *parameters.positional, found.get("attrs")):
        for each in node.positional if isinstance(node, Attribute) and not node.name else (node,):
            if isinstance(each, Dictionary):
                found |= each.entries
    return found


def _operands(
    part: Part, operation: Operation, parameters: Attribute, attributes: Mapping[str, Node]
) -> tuple[tuple[Value, ...], tuple[Value, ...]]:
    nodes = parameters.positional
    groups = {
        word.text: group.positional
        for word, group in pairwise(nodes)
        if isinstance(word, Keyword) and isinstance(group, Attribute) and group.name == GROUP
    }

    def values(names: Sequence[Node], types: Sequence[Node]) -> tuple[Value, ...]:
        texts = [part.source[name.span] for name in names]
        if len(texts) != len(types) or not all(text.startswith("%") for text in texts):
            cause = f"expected the operands of {operation.name}, ':' and a type for each"
            raise part.source.error((names[0].span if names else operation.name_span).start, cause)
        return tuple(
            Value(t.partition("#")[0], read_type(part, n)) for t, n in zip(texts, types, strict=True)
        )

    def typed(items: Sequence[Node]) -> tuple[Value, ...]:
        half = len(items) // 2  # the colon
        return values(items[:half], items[half + 1 :]) if len(items) != 1 else values(items, ())

    if not part.source[operation.name_span].startswith('"'):
        return typed(groups.get("ins", ())), typed(groups.get("outs", ()))
    first = nodes[0] if nodes else None
    operands = values(first.positional if isinstance(first, Attribute) else (), groups.get(":", ()))
    segments = attributes.get("operandSegmentSizes") or attributes.get("operand_segment_sizes")
    counts = _integers(part.resolve(segments)) if segments else []
    inputs = counts[0] if counts else len(operands) - 1
    return operands[:inputs], operands[inputs:]


def _integers(node: Node) -> list[int]:
    """Those of dense<2>, dense<[2, 1]> or array<i32: 2, 1>."""
    items = node.positional if isinstance(node, Attribute) else node.items if isinstance(node, Array) else ()
    return [node.value] if isinstance(node, Integer) else [each for item in items for each in _integers(item)]


def _steps(part: Part, node: Node | None) -> list[int]:
    steps = _integers(part.resolve(node)) if node else [1]
    if node and (len(steps) not in (1, 2) or not all(1 <= step <= MAX_DIMENSION for step in steps)):
        cause = f"expected one or two positive integers, as in dense<1>, found {part.source.quote(node.span)}"
        raise part.source.error(node.span.start, cause)
    return [steps[0], steps[-1]]


def _parallel(part: Part, node: Node) -> list[bool]:
    kinds = part.follow(node)
    texts = (
        [part.source[part.follow(each).span] for each in kinds.items] if isinstance(kinds, Array) else [""]
    )
    if not all("parallel" in text or "reduction" in text for text in texts):
        raise part.source.error(node.span.start, 'expected a list of "parallel" and "reduction"')
    return ["parallel" in text for text in texts]
