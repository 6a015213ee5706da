"""Short chains of StableHLO ops with their dimensions in any order, which no exporter's habits narrow."""

from math import prod
from random import Random

from .graph import Graph, Value
from .stablehlo_ops import constant, each, epilogue, op, reduced, spread

SIZES = [1, 2, 3, 4, 4, 6, 7, 8, 8, 10, 12, 14, 16, 16, 18, 24, 32, 32, 48, 50, 64, 64, 75, 96, 128]
MOST_ITERATIONS = 2e7
TYPES = [("f32", "f32")] * 2 + [("f16", "f16"), ("f16", "f32"), ("f16", "f32"), ("i8", "i32")]


def _sizes(r: Random, count: int, most: float = MOST_ITERATIONS) -> list[int]:
    while prod(sizes := r.choices(SIZES, k=count)) > most:
        pass
    return sizes


def _shuffled(r: Random, items: object) -> list:
    return r.sample(list(items), len(list(items)))


def _transposed(g: Graph, r: Random, x: Value) -> Value:
    order = _shuffled(r, range(len(x.shape)))
    return op(g, f"transpose {{}}, dims = {order}", [x], [x.shape[at] for at in order])


def _converted(g: Graph, x: Value, element: str) -> Value:
    return x if x.element == element else op(g, "convert {}", [x], x.shape, element)


def _operand(g: Graph, r: Random, element: str, shape: list[int], summed: int = 0) -> Value:
    """An input, or weights if `summed` products are added. Some are dequantized, or cut from a larger one."""
    if element == "i8":
        return g.input(element, *shape)
    if summed and r.random() < 0.2:
        at, most = r.randrange(len(shape)), 0.02 / summed**0.5
        scale = spread(g, g.input(element, shape[at], low=most / 2, high=most), shape, [at])
        return each(g, "multiply", _converted(g, g.input("i8", *shape), element), scale)
    if not summed and r.random() < 0.15:
        cuts = [(r.choice([0, 0, 1, 4]), r.choice([1, 1, 1, 2]), size) for size in shape]
        whole = g.input(element, *(start + step * size for start, step, size in cuts))
        ranges = ", ".join(f"{start}:{start + step * size}:{step}" for start, step, size in cuts)
        return op(g, f"slice {{}} [{ranges}]", [whole], shape)
    return g.weights(element, *shape, summed=summed) if summed else g.input(element, *shape)


def _finished(g: Graph, r: Random, x: Value) -> Value:
    if x.element == "i32":
        x = _converted(g, x, "f32")
        x = each(g, "multiply", x, constant(g, 1e-5, "f32", *x.shape))
    if len(x.shape) > 1 and r.random() < 0.35:
        x = _transposed(g, r, x)
    if x.shape and r.random() < 0.3:
        at = r.randrange(len(x.shape))
        x = each(g, "multiply", x, spread(g, g.input(x.element, x.shape[at]), x.shape, [at]))
    x = epilogue(g, r, x) if x.shape and r.random() < 0.5 else x
    return _converted(g, x, "f16") if r.random() < 0.2 else x


def einsum(g: Graph, r: Random) -> Value:
    counts = r.choice([0, 0, 1, 1, 2]), r.choice([0, 1, 1, 1, 2]), r.choice([1, 1, 2]), r.choice([1, 1, 1, 2])
    sizes, (element, sums) = _sizes(r, sum(counts)), r.choice(TYPES)
    loops = iter(range(len(sizes)))
    batch, rows, columns, summed = ([next(loops) for _ in range(count)] for count in counts)
    left, right = _shuffled(r, batch + rows + summed), _shuffled(r, batch + columns + summed)
    lhs = _operand(g, r, element, [sizes[at] for at in left])
    rhs = _operand(g, r, element, [sizes[at] for at in right], prod(sizes[at] for at in summed))

    def places(shared: list[int]) -> str:
        return f"{[left.index(at) for at in shared]} x {[right.index(at) for at in shared]}"

    result = batch + [at for at in left if at in rows] + [at for at in right if at in columns]
    text = f"dot_general {{}}, batching_dims = {places(batch)}, contracting_dims = {places(summed)}"
    return _finished(g, r, op(g, text, [lhs, rhs], [sizes[at] for at in result], sums))


def convolution(g: Graph, r: Random) -> Value:
    axes, (element, sums) = "01"[: r.choice([1, 2, 2])], r.choice(TYPES)
    groups, (inputs, outputs) = r.choice([1, 1, 1, 2, 4, 16]), _sizes(r, 2, 1024)
    if groups == 16:
        inputs, outputs = 1, r.choice([1, 1, 2])
    image = {"b": r.choice([1, 2, 4]), "f": groups * inputs}
    result, weights = image | {"f": groups * outputs}, {"i": inputs, "o": groups * outputs}
    strides, dilations = ([r.choice([1, 1, 2]) for _ in axes] for _ in range(2))
    for axis, stride, dilation in zip(axes, strides, dilations, strict=True):
        weights[axis], result[axis] = r.choice([1, 2, 3, 3, 4]), r.choice([4, 7, 8, 14, 16, 32])
        image[axis] = (result[axis] - 1) * stride + (weights[axis] - 1) * dilation + 1 + r.randrange(stride)
    first, last = f"bf{axes}", f"b{axes}f"
    orders = r.choice([first, last]), _shuffled(r, weights), r.choice([first, last])
    lhs = _operand(g, r, element, [image[name] for name in orders[0]])
    summed = prod(weights.values()) // weights["o"]
    rhs = _operand(g, r, element, [weights[name] for name in orders[1]], summed)
    layout = "[{}]x[{}]->[{}]".format(*map(", ".join, orders))
    text = (
        f"convolution({{}}) dim_numbers = {layout}, "
        f"window = {{stride = {strides}, rhs_dilate = {dilations}}} "
        f"{{batch_group_count = 1 : i64, feature_group_count = {groups} : i64}}"
    )
    return _finished(g, r, op(g, text, [lhs, rhs], [result[name] for name in orders[2]], sums))


def reduction(g: Graph, r: Random) -> Value:
    """A sum or a maximum over any dimensions, which may be spread over them again."""
    shape = _sizes(r, r.choice([1, 2, 2, 3, 3, 4]), 4e5)
    x = _converted(g, _operand(g, r, r.choice(["f32", "f16"]), shape), "f32")
    x = _transposed(g, r, x) if r.random() < 0.3 else x
    summed = sorted(r.sample(range(len(shape)), min(len(shape), r.choice([1, 1, 2]))))
    kept = [at for at in range(len(shape)) if at not in summed]
    if r.random() < 0.4:
        x = each(g, "multiply", x, g.input("f32", *x.shape))
    if r.random() < 0.4:
        x = each(g, "subtract", x, spread(g, reduced(g, "maximum", x, summed), x.shape, kept))
    x = each(g, "exponential", x) if r.random() < 0.5 else each(g, "abs", x)
    total = reduced(g, r.choice(["add", "add", "maximum"]), x, summed)
    if r.random() < 0.5:
        return _finished(g, r, total)
    total = each(g, "add", total, constant(g, 1, "f32", *total.shape))
    return _finished(g, r, each(g, "divide", x, spread(g, total, x.shape, kept)))


def elementwise(g: Graph, r: Random) -> Value:
    shape, element = _sizes(r, r.choice([1, 2, 3, 3, 4]), 4e5), r.choice(["f32", "f16", "i8"])
    x = _transposed(g, r, _operand(g, r, element, shape))
    x = _converted(g, x, r.choice(["f32", "f16"]) if element == "i8" else element)
    if r.random() < 0.5:
        x = each(g, "add", x, _operand(g, r, x.element, list(x.shape)))
    if r.random() < 0.3:
        low, high = ([r.choice([0, 0, 1, 3]) for _ in shape] for _ in range(2))
        text = f"pad {{}}, low = {low}, high = {high}, interior = {[0] * len(shape)}"
        x = op(g, text, [x, constant(g, 0, x.element)], list(map(sum, zip(low, x.shape, high, strict=True))))
    return _finished(g, r, x)


LAYERS = [einsum, convolution, reduction, einsum, convolution, elementwise]
