"""Writes a function in the MLIR that an exporter gives, an op at a time."""

import re
from collections.abc import Sequence
from math import prod
from random import Random
from typing import NamedTuple

CHANNELS = [8, 16, 24, 32, 40, 48, 64, 96, 128, 144]
WIDTHS = [10, 48, 64, 80, 96, 128, 192, 256, 320, 384, 512, 768, 1000]
TOKENS = [1, 7, 16, 49, 50, 64, 77, 128, 197, 256]
MOST_PRODUCTS = 1e8  # so that the CPU and lavapipe take a second at most
_TORCH_INTEGERS = {"i8": "si8", "i32": "si32", "i64": "si64"}


class Value(NamedTuple):
    name: str
    shape: tuple[int, ...]
    element: str
    # Of an input, the range that its elements are drawn from.
    low: float = -1
    high: float = 1


class Graph:
    def __init__(self, front_end: str) -> None:
        self.front_end, self.inputs, self.lines = front_end, list[Value](), list[str]()

    def type(self, shape: Sequence[int], element: str) -> str:
        if self.front_end == "stablehlo":
            return f"tensor<{'x'.join([*map(str, shape), element])}>"
        return f"!torch.vtensor<[{','.join(map(str, shape))}],{_TORCH_INTEGERS.get(element, element)}>"

    def type_of(self, value: Value) -> str:
        return self.type(value.shape, value.element)

    def input(self, element: str, *shape: int, low: float = -1, high: float = 1) -> Value:
        if (low, high) == (-1, 1) and element in ("i8", "ui8"):
            low, high = (-127, 128) if element == "i8" else (0, 256)
        self.inputs.append(Value(f"%arg{len(self.inputs)}", shape, element, low, high))
        return self.inputs[-1]

    def weights(self, element: str, *shape: int, summed: int = 0) -> Value:
        """Scaled so that a sum of `summed` products, by default all but the first dimension, is about 1."""
        most = 3 / (summed or prod(shape[1:])) ** 0.5
        return self.input(element, *shape, low=-most, high=most)

    def line(self, text: str, results: int = 1) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name}:{results} = {text}" if results > 1 else f"{name} = {text}")
        return name

    def intermediates(self, result: Value) -> list[tuple[str, str]]:
        """The name and type of each tensor that an op computes from the inputs on the way to the result."""
        found = (re.fullmatch(r"(%v\d+) = .*%.* -> (\S*tensor<\S*>)", line) for line in self.lines)
        return [
            each.groups() for each in found if each and each[1] != result.name and "broadcast" not in each[0]
        ]

    def text(self, name: str, result: Value, saved: Sequence[tuple[str, str]] = ()) -> str:
        """The function also returns the `saved` intermediates, as a forward pass does for its gradients."""
        arguments = ", ".join(f"{each.name}: {self.type_of(each)}" for each in self.inputs)
        versions = "torch.onnx_meta.ir_version = 9 : si64, torch.onnx_meta.opset_version = 20 : si64"
        attributes = f" attributes {{{versions}}}" if self.front_end == "onnx" else ""
        names, types = map(", ".join, zip((result.name, self.type_of(result)), *saved, strict=True))
        body = "".join(f"  {line}\n" for line in [*self.lines, f"return {names} : {types}"])
        return f"func.func @{name}({arguments}) -> ({types}){attributes} {{\n{body}}}\n"


def floats(r: Random) -> str:
    return r.choice(["f16", "f32"])


def matrices(r: Random) -> tuple[tuple[int, ...], int, int]:
    """The leading dimensions of a linear layer's input, its width, and its result's."""
    while True:
        rows = (*r.choice([(), (1,), (2,), (4,)]), r.choice(TOKENS))
        inner, outer = r.choice(WIDTHS[1:]), r.choice(WIDTHS)
        if prod(rows) * inner * outer < MOST_PRODUCTS:
            return rows, inner, outer


class Convolution(NamedTuple):
    batch: int
    channels: int
    features: int
    groups: int
    sides: tuple[int, ...]
    window: int
    stride: int
    dilation: int
    padding: int

    @classmethod
    def draw(cls, r: Random, rank: int = 0, grouping: str = "") -> "Convolution":
        rank = rank or r.choice([1, 2, 2, 2, 2, 2, 3])
        grouping = grouping or r.choice(["dense", "dense", "dense", "grouped", "depthwise"])
        if rank == 3:  # IREE's importers take no groups in three dimensions
            grouping = "dense"
        while True:
            channels, features = (
                r.choice([3, *CHANNELS] if grouping == "dense" else CHANNELS),
                r.choice(CHANNELS),
            )
            groups = {"dense": 1, "grouped": r.choice([2, 4, 8]), "depthwise": channels}[grouping]
            side = r.choice([[50, 128, 200, 375], [7, 8, 14, 16, 19, 28, 32, 56], [4, 6, 8, 12]][rank - 1])
            window, dilation = (
                r.choice([1, 3, 3, 3, 3, 5, 7][: 5 if rank == 3 else 7]),
                r.choice([1] * 6 + [2]),
            )
            drawn = cls(
                r.choice([1, 1, 2, 4]),
                channels,
                channels if grouping == "depthwise" else features,
                groups,
                (side,) * rank,
                window,
                r.choice([1, 1, 2]),
                dilation,
                r.choice([dilation * (window // 2)] * 4 + [0]),
            )
            if min(drawn.out_sides) > 0 and prod(drawn.result) * prod(drawn.filter[1:]) < MOST_PRODUCTS:
                return drawn

    @property
    def reach(self) -> int:
        return self.dilation * (self.window - 1) + 1

    @property
    def out_sides(self) -> tuple[int, ...]:
        return tuple((side + 2 * self.padding - self.reach) // self.stride + 1 for side in self.sides)

    # The shapes have their channels first, as ONNX and torch do.
    @property
    def image(self) -> tuple[int, ...]:
        return self.batch, self.channels, *self.sides

    @property
    def filter(self) -> tuple[int, ...]:
        return self.features, self.channels // self.groups, *self.each(self.window)

    @property
    def result(self) -> tuple[int, ...]:
        return self.batch, self.features, *self.out_sides

    def each(self, number: int) -> list[int]:
        """The number, once for each dimension that the filter slides along."""
        return [number] * len(self.sides)


def feature_map(r: Random) -> tuple[int, int, int, int]:
    side = r.choice([7, 8, 14, 16, 28, 32])
    return r.choice([1, 2, 4]), r.choice(CHANNELS), side, side
