"""What a SPIR-V kernel needs of a device: a version, extensions and capabilities, for each type and op.

Each capability and extension is a Boolean fact, so a core can name the one that is missing.
"""

from collections.abc import Iterator
from functools import lru_cache

import attrs
import z3

from ..solver.errors import UnsupportedError
from ..solver.problem import Kind, Rule
from ..targets.spirv import Version, capability
from ..targets.target import Target
from .elements import bits
from .op import Op
from .terms import Part

MINOR_VERSION = "spirv_minor_version"

ARITHMETIC = {
    "f16": ("Float16",),
    "f32": (),
    "f64": ("Float64",),
    "i8": ("Int8",),
    "i16": ("Int16",),
    "i32": (),
    "i64": ("Int64",),
    # IREE holds bf16 as i16 and computes in f32.
    "bf16": ("BFloat16TypeKHR", "Int16"),
}
STORAGE = {8: "StorageBuffer8BitAccess", 16: "StorageBuffer16BitAccess"}


@attrs.frozen
class Need:
    """One group of alternative capabilities, and what in the kernel asks for it."""

    user: str
    capabilities: tuple[str, ...]


def needs(elements: tuple[str, ...], *, cooperative: bool) -> Iterator[Need]:
    """What a kernel needs whose buffers hold these element types."""
    for element in elements:
        if element not in ARITHMETIC:
            raise UnsupportedError(f"the element type {element} is not modelled for SPIR-V")
        if ARITHMETIC[element]:
            yield Need(element, ARITHMETIC[element])
        if bits(element) in STORAGE:
            yield Need(f"a buffer of {element}", (STORAGE[bits(element)],))
    if cooperative:
        yield Need("a cooperative matrix", ("CooperativeMatrixKHR", "CooperativeMatrixNV"))


def availability(op: Op, target: Target, *, cooperative: bool) -> Part:
    """The rules on what the op's kernel asks of the target. CUDA and HIP have none."""
    if target.spirv_version is None:
        return Part()
    operands = [op.lhs, op.rhs, op.out, *((*op.epilogue.inputs, op.epilogue.result) if op.epilogue else ())]
    elements = tuple(dict.fromkeys(operand.element for operand in operands))
    dot_product = op.family == "matmul" and op.lhs.element == op.rhs.element == "i8" and not cooperative
    return _availability(target, elements, cooperative, dot_product)


@lru_cache(maxsize=256)
def _availability(target: Target, elements: tuple[str, ...], cooperative: bool, dot_product: bool) -> Part:
    device = _Device(target)
    rules = [rule for need in needs(elements, cooperative=cooperative) for rule in device.meets(need)]
    if dot_product:
        rules.append(device.dot_product())
    return Part(tuple(rules), facts=device.facts)


class _Device:
    """Builds rules over one target, and collects the facts that they mention."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.name = target.name.replace("{", "{{").replace("}", "}}")
        self.version = target.spirv_version or (1, 0)
        self.facts: dict[str, int | bool] = {}

    def has(self, name: str) -> z3.BoolRef:
        self.facts[name] = name in self.target.capabilities or name in self.target.extensions
        return z3.Bool(name)

    def offers(self, version: Version | None, extensions: tuple[str, ...]) -> z3.BoolRef:
        ways = [self.has(extension) for extension in extensions]
        if version:
            self.facts[MINOR_VERSION] = self.version[1]
            ways.append(z3.Int(MINOR_VERSION) >= version[1])
        return z3.Or(ways)

    def meets(self, need: Need) -> Iterator[Rule]:
        yield Rule(
            id="capability",
            kind=Kind.DEVICE,
            formula=z3.Or([self.has(name) for name in need.capabilities]),
            message=f"{need.user} needs {' or '.join(need.capabilities)}, which {self.name} lacks",
            reason="A device refuses a module that uses a type or an op without the capability for it.",
            source="The SPIR-V specification, Capabilities; the spirv.vce of IREE 3.14's kernels",
        )
        choices = [capability(name) for name in need.capabilities]
        if any(choice.version == (1, 0) for choice in choices):
            return
        usable = [z3.And(self.has(c.name), self.offers(c.version, c.extensions)) for c in choices]
        present = [choice for choice in choices if choice.name in self.target.capabilities] or choices
        ways = [f"SPIR-V 1.{c.version[1]}" for c in present if c.version]
        ways += [extension for choice in present for extension in choice.extensions]
        yield Rule(
            id="version-or-extension",
            kind=Kind.DEVICE,
            formula=z3.Implies(z3.Or([self.has(name) for name in need.capabilities]), z3.Or(usable)),
            message=(
                f"{need.user} needs {' or '.join(ways)}; "
                f"{self.name} has SPIR-V 1.{self.version[1]} and no such extension"
            ),
            reason="A module may declare a capability only in a version that has it, or with its extension.",
            source="The SPIR-V grammar of KhronosGroup/SPIRV-Headers",
        )

    def dot_product(self) -> Rule:
        product = capability("DotProduct")
        return Rule(
            id="integer-dot-product",
            kind=Kind.ADVICE,
            formula=z3.And(
                self.has(product.name),
                z3.Or(self.has("DotProductInput4x8Bit"), self.has("DotProductInput4x8BitPacked")),
                self.offers(product.version, product.extensions),
            ),
            message=(
                f"{self.name} has no integer dot product for i8 (DotProduct, with DotProductInput4x8Bit or "
                "DotProductInput4x8BitPacked): each product is widened and added on its own"
            ),
            reason="One dot product does the work of four multiplications and four additions.",
            source="VK_KHR_shader_integer_dot_product",
        )
