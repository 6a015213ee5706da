"""Small layers as exporters write them: ONNX, torch and StableHLO ops, with their real layouts."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from . import onnx_ops, shuffled, stablehlo_ops, torch_ops
from .graph import Graph, Value

KINDS: dict[str, Callable[[Graph, Random], Value]] = {
    f"{front_end}_{layer.__name__}": layer
    for front_end, module in {"onnx": onnx_ops, "torch": torch_ops, "stablehlo": stablehlo_ops}.items()
    for layer in module.LAYERS
}
# From the first of these numbers on, the layers are those of shuffled.py. From the second on, they are of
# both sorts, and also return some of their intermediates.
FIRST_SHUFFLED, FIRST_SAVING = 1_000_000, 2_000_000


class Layer(NamedTuple):
    name: str  # that of its function too
    text: str
    flags: list[str]
    inputs: list[Value]
    result: Value


def draw_layer(number: int) -> Layer:
    """The same layer for the same number. Successive numbers take the kinds in turn."""
    kind, r = list(KINDS)[number % len(KINDS)], Random(f"layer {number}")
    write = KINDS[kind]
    if FIRST_SHUFFLED <= number < FIRST_SAVING or (number >= FIRST_SAVING and r.random() < 0.3):
        write = shuffled.LAYERS[number % len(shuffled.LAYERS)]
        kind = f"stablehlo_shuffled_{write.__name__}"
    graph, name = Graph(kind.partition("_")[0]), f"{kind}_{number}"
    result = write(graph, r)
    flags = [f"--iree-opt-level={r.choice(['O0', 'O3'])}"]
    saved = graph.intermediates(result) if number >= FIRST_SAVING else []
    saved = r.sample(saved, min(len(saved), r.choice([1, 1, 2])))
    return Layer(name, graph.text(name, result, saved), flags, graph.inputs, result)
