"""What the scalar ops in the body of a linalg op compute."""

import re

from ....encodings.kernels.layouts import LAYOUTS
from ..syntax.operations import Operation, Part
from .linalg import NO_WORK, Structured

_I64 = re.compile(r"= \d+ : i64|(\bi64\b)")  # the first is an attribute, as in the generic form


def multiplies_and_adds(part: Part, structured: Structured) -> bool:
    """Whether its body is out + a * b, with a and b extended to the type of out."""
    operation = structured.operation
    if all(structured.parallel) or len(structured.inputs) != 2 or len(structured.outputs) != 1:
        return False
    if operation.name != "linalg.generic":
        return operation.name.removeprefix("linalg.") in (*LAYOUTS, "contract")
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
    return term == "done"


def invariant_factor_loops(part: Part, structured: Structured) -> set[int]:
    """If it sums a product, the summed loops along which one of the factors reads no other element."""
    operation = structured.operation
    if all(structured.parallel) or operation.name != "linalg.generic" or not operation.regions:
        return set()
    arguments = part.values(operation.regions[0].header)
    sums, summed = (
        arguments[len(structured.inputs) :],
        {at for at, p in enumerate(structured.parallel) if not p},
    )
    varies = {name: set(each.loops) for name, each in zip(arguments, structured.operands, strict=False)}
    products: dict[str, set[int]] = {}
    found: set[int] = set()
    loaded = set(arguments)  # the values that depend on a tensor, and not on constants and indices alone
    for scalar in operation.children:
        read = part.operands(scalar)
        loops = [varies.get(name, set()) for name in read]
        if scalar.name == "linalg.index":
            loops = [set(map(int, re.findall(r"\d+", part.source[scalar.inside])[:1]))]
        elif scalar.name in ("arith.mulf", "arith.muli"):
            shared = summed.intersection(*loops) if loaded.issuperset(read) else set()
            products |= dict.fromkeys(scalar.results, summed - shared)
        elif scalar.name in ("arith.addf", "arith.addi") and not set(sums).isdisjoint(read):
            found.update(*(products.get(name, ()) for name in read))
        varies |= dict.fromkeys(scalar.results, set[int]().union(*loops))
        if scalar.name == "tensor.extract" or not loaded.isdisjoint(read):
            loaded.update(scalar.results)
    return found


def i64_ops(part: Part, operation: Operation) -> list[str]:
    """The names of the scalar ops in its body that take or give a 64-bit integer."""
    if not _I64.search(part.source.code, operation.name_span.end, operation.end):
        return []
    scalars = (each for each in operation.walk() if not each.regions and each.name not in NO_WORK)
    return [each.name for each in scalars if any(_I64.findall(part.source.code, *each.inside))]


def wiring(part: Part, operation: Operation) -> str | None:
    """A linalg.generic's scalar ops with their operands, whatever the values are called."""
    if operation.name != "linalg.generic" or not operation.regions:
        return None
    names = [
        *part.values(operation.regions[0].header),
        *(name for op in operation.children for name in op.results),
    ]
    numbers = {name: str(at) for at, name in enumerate(names)}
    return " ".join(
        f"{op.name}({','.join(numbers.get(name, '?') for name in part.operands(op))})"
        for op in operation.children
    )
