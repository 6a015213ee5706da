"""The layers of a transformer block, a ResNet and a MobileNet, as front ends lower them: a function each."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple


class Tensor(NamedTuple):
    name: str
    shape: tuple[int, ...]
    element: str

    @property
    def type(self) -> str:
        return f"tensor<{'x'.join([*map(str, self.shape), self.element])}>"


class Function:
    """Each method adds one op and returns its result."""

    def __init__(self) -> None:
        self.arguments: list[Tensor] = []
        self.lines: list[str] = []

    def text(self, name: str, result: Tensor) -> str:
        arguments = ", ".join(f"{each.name}: {each.type}" for each in self.arguments)
        body = "".join(f"  {line}\n" for line in [*self.lines, f"return {result.name} : {result.type}"])
        return f"func.func @{name}({arguments}) -> {result.type} {{\n{body}}}\n"

    def input(self, element: str, *shape: int) -> Tensor:
        self.arguments.append(Tensor(f"%arg{len(self.arguments)}", shape, element))
        return self.arguments[-1]

    def op(self, text: str, shape: tuple[int, ...], element: str) -> Tensor:
        """RESULT in the text stands for the result's type."""
        result = Tensor(f"%v{len(self.lines)}", shape, element)
        self.lines.append(f"{result.name} = {text.replace('RESULT', result.type)}")
        return result

    def empty(self, shape: tuple[int, ...], element: str) -> Tensor:
        return self.op("tensor.empty() : RESULT", shape, element)

    def zero(self, element: str) -> str:
        return self.op(f"arith.constant {'0.0' if 'f' in element else '0'} : {element}", (), element).name

    def zeros(self, element: str, *shape: int) -> Tensor:
        zero, empty = self.zero(element), self.empty(shape, element)
        return self.op(f"linalg.fill ins({zero} : {element}) {_outs(empty)} -> RESULT", shape, element)

    def named(self, name: str, inputs: list[Tensor], init: Tensor) -> Tensor:
        return self.op(f"linalg.{name} {_ins(inputs)} {_outs(init)} -> RESULT", init.shape, init.element)

    def generic(self, equation: str, inputs: list[Tensor], init: Tensor, body: str) -> Tensor:
        """`equation` is as einsum's. The body reads %x0, %x1, ... and %out, and yields %y."""
        operands = re.split(",|->", equation)
        loops = list(dict.fromkeys(operands[-1] + "".join(operands)))
        maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(each)})>" for each in operands)
        kinds = ", ".join('"parallel"' if loop in operands[-1] else '"reduction"' for loop in loops)
        block = "".join(f"%x{at}: {each.element}, " for at, each in enumerate(inputs))
        return self.op(
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} {_ins(inputs)} "
            f"{_outs(init)} {{\n  ^bb0({block}%out: {init.element}):\n    "
            + body.replace("; ", "\n    ")
            + f"\n    linalg.yield %y : {init.element}\n  }} -> RESULT",
            init.shape,
            init.element,
        )

    def einsum(self, equation: str, lhs: Tensor, rhs: Tensor, element: str = "f32") -> Tensor:
        left, right, out = re.split(",|->", equation)
        sizes = dict(zip(left + right, lhs.shape + rhs.shape, strict=True))
        kind, extend = ("f", "extf") if "f" in element else ("i", "extsi")
        body = f"%p = arith.mul{kind} %x0, %x1 : {element}"
        if lhs.element != element:
            body = (
                f"%a = arith.{extend} %x0 : {lhs.element} to {element}; "
                f"%b = arith.{extend} %x1 : {rhs.element} to {element}; "
                f"%p = arith.mul{kind} %a, %b : {element}"
            )
        init = self.zeros(element, *(sizes[loop] for loop in out))
        return self.generic(equation, [lhs, rhs], init, f"{body}; %y = arith.add{kind} %out, %p : {element}")

    def each(self, x: Tensor, body: str, *others: Tensor, element: str = "", along: int = -1) -> Tensor:
        """An elementwise op. Vectors among the others run `along` that dimension; T is the type of x."""
        loops = "abcdefg"[: len(x.shape)]
        read = [loops[along] if len(each.shape) == 1 else loops for each in (x, *others)]
        init = self.empty(x.shape, element or x.element)
        return self.generic(f"{','.join(read)}->{loops}", [x, *others], init, body.replace("T", x.element))

    def bias(self, x: Tensor, along: int = -1) -> Tensor:
        return self.each(
            x, "%y = arith.addf %x0, %x1 : T", self.input(x.element, x.shape[along]), along=along
        )

    def residual(self, x: Tensor) -> Tensor:
        return self.each(x, "%y = arith.addf %x0, %x1 : T", self.input(x.element, *x.shape))

    def norm(self, x: Tensor, along: int = -1) -> Tensor:
        vectors = [self.input(x.element, x.shape[along]) for _ in range(2)]
        return self.each(
            x, "%s = arith.mulf %x0, %x1 : T; %y = arith.addf %s, %x2 : T", *vectors, along=along
        )

    def relu(self, x: Tensor) -> Tensor:
        return self.each(x, "%z = arith.constant 0.0 : T; %y = arith.maximumf %x0, %z : T")

    def gelu(self, x: Tensor) -> Tensor:
        return self.each(x, "%e = math.erf %x0 : T; %m = arith.mulf %e, %x0 : T; %y = arith.addf %m, %x0 : T")

    def cast(self, x: Tensor, name: str, element: str) -> Tensor:
        return self.each(x, f"%y = arith.{name} %x0 : T to {element}", element=element)

    def transpose(self, x: Tensor, *order: int) -> Tensor:
        init = self.empty(tuple(x.shape[at] for at in order), x.element)
        text = f"linalg.transpose {_ins([x])} {_outs(init)} permutation = {list(order)}"
        return self.op(text, init.shape, x.element)

    def broadcast(self, shape: tuple[int, ...], element: str, along: int) -> Tensor:
        vector, init = self.input(element, shape[along]), self.empty(shape, element)
        added = [at for at in range(len(shape)) if at != along]
        return self.op(
            f"linalg.broadcast {_ins([vector])} {_outs(init)} dimensions = {added}", shape, element
        )

    def split(self, x: Tensor, at: int, outer: int) -> Tensor:
        shape = (*x.shape[:at], outer, x.shape[at] // outer, *x.shape[at + 1 :])
        groups = [[each, each + 1] if each == at else [each + (each > at)] for each in range(len(x.shape))]
        text = f"tensor.expand_shape {x.name} {groups} output_shape {list(shape)} : {x.type} into RESULT"
        return self.op(text, shape, x.element)

    def matmul(
        self, m: int, n: int, k: int, element: str = "f16", out: str = "f32", batch: int = 0
    ) -> Tensor:
        b = (batch,) * bool(batch)
        inputs = [self.input(element, *b, m, k), self.input(element, *b, k, n)]
        return self.named("batch_matmul" if batch else "matmul", inputs, self.zeros(out, *b, m, n))

    def conv(
        self,
        layout: str,
        sizes: str,
        stride: int = 1,
        *,
        element: str = "f32",
        out: str = "f32",
        dilation: int = 1,
        biased: bool = False,
    ) -> Tensor:
        """`sizes` is BATCHxSIDExINxOUTxWINDOW. The image is padded so that a stride of 1 keeps its side."""
        batch, side, channels, features, window = map(int, sizes.split("x"))
        image, kernel = layout.split("_")
        pad = dilation * (window // 2)

        def shape(letters: str, side: int, channels: int) -> tuple[int, ...]:
            return tuple({"n": batch, "c": channels, "f": features}.get(each, side) for each in letters)

        x = self.input(element, *shape(image, side, channels))
        if pad:
            pads, zero = [pad * (each in "hw") for each in image], self.zero(element)
            x = self.op(
                f"tensor.pad {x.name} low{pads} high{pads} {{\n  ^bb0(%i: index, %j: index, %k: index, "
                f"%l: index):\n    tensor.yield {zero} : {element}\n  }} : {x.type} to RESULT",
                shape(image, side + 2 * pad, channels),
                element,
            )
        result = shape(image, -(-side // stride), features)
        init = self.broadcast(result, out, image.index("c")) if biased else self.zeros(out, *result)
        steps = f"dilations = dense<{dilation}> : tensor<2xi64>, strides = dense<{stride}> : tensor<2xi64>"
        name = f"{'depthwise_' * ('f' not in kernel)}conv_2d_{layout} {{{steps}}}"
        return self.named(name, [x, self.input(element, *shape(kernel, window, channels))], init)


def _ins(inputs: list[Tensor]) -> str:
    return f"ins({', '.join(x.name for x in inputs)} : {', '.join(x.type for x in inputs)})"


def _outs(init: Tensor) -> str:
    return f"outs({init.name} : {init.type})"


def _half(f: Function, x: Tensor) -> Tensor:
    return f.cast(x, "truncf", "f16")


def _linear(f: Function, m: int, n: int, k: int, element: str = "f16") -> Tensor:
    """As PyTorch has it: the weights are stored transposed."""
    inputs = [f.input(element, m, k), f.transpose(f.input(element, n, k), 1, 0)]
    return f.named("matmul", inputs, f.zeros("f32", m, n))


def _einsum(f: Function, equation: str, element: str = "f16", out: str = "f32", **sizes: int) -> Tensor:
    lhs, rhs = (f.input(element, *map(sizes.__getitem__, each)) for each in re.split(",|->", equation)[:2])
    return f.einsum(equation, lhs, rhs, out)


def _gated(f: Function) -> Tensor:
    x = f.input("f16", 512, 1024)
    gate, up = (f.einsum("mk,nk->mn", x, f.input("f16", 2816, 1024)) for _ in range(2))
    return _half(f, f.each(up, "%y = arith.mulf %x0, %x1 : T", f.gelu(gate)))


def _widened_bias(f: Function) -> Tensor:
    """PyTorch's f16 linear adds its bias in f32."""
    bias = f.cast(f.input("f16", 768), "extf", "f32")
    return f.residual(_half(f, f.each(_linear(f, 64, 768, 768), "%y = arith.addf %x0, %x1 : T", bias)))


def _swish(f: Function) -> Tensor:
    x = f.matmul(256, 1024, 512, "f32")
    return f.each(x, "%y = arith.mulf %x0, %x1 : T", f.each(x, "%y = math.tanh %x0 : T"))


def _extended(f: Function) -> Tensor:
    inputs = [f.cast(f.input("f16", *shape), "extf", "f32") for shape in ((512, 256), (256, 1024))]
    return f.named("matmul", inputs, f.zeros("f32", 512, 1024))


def _added_to(f: Function, init: Tensor, element: str) -> Tensor:
    m, n = init.shape
    return f.named("matmul", [f.input(element, m, 512), f.input(element, 512, n)], init)


_SCALE = "%c = arith.constant 0.125 : T; %y = arith.mulf %x0, %c : T"
_NHWC, _FHWC, _NCHW = "nhwc_hwcf", "nhwc_fhwc", "nchw_fchw"

LAYERS: dict[str, Callable[[Function], Tensor]] = {
    # A transformer block
    "qkv": lambda f: _half(f, f.bias(_linear(f, 512, 2304, 768))),
    "linear_widened_bias": _widened_bias,
    "qkv_f32": lambda f: f.bias(_linear(f, 384, 768, 768, "f32")),
    "split_heads": lambda f: f.transpose(
        f.split(_half(f, f.bias(_linear(f, 512, 768, 768))), 1, 12), 1, 0, 2
    ),
    "heads": lambda f: _half(f, _einsum(f, "bmk,hnk->bhmn", b=2, m=1024, h=20, n=64, k=1280)),
    "scores": lambda f: f.each(_einsum(f, "hmk,hnk->hmn", h=12, m=512, n=512, k=64), _SCALE),
    "scores_masked": lambda f: f.residual(_einsum(f, "bhmk,bhnk->bhmn", b=2, h=8, m=128, n=128, k=64)),
    "scores_f32": lambda f: f.each(_einsum(f, "hmk,hnk->hmn", "f32", h=12, m=384, n=384, k=64), _SCALE),
    "context": lambda f: _half(f, f.matmul(512, 64, 512, batch=12)),
    "context_merged": lambda f: f.transpose(f.matmul(128, 64, 128, "f32", batch=12), 1, 0, 2),
    "projection": lambda f: f.residual(_half(f, _einsum(f, "hmk,nhk->mn", h=12, m=512, n=768, k=64))),
    "mlp_up": lambda f: f.gelu(_half(f, f.bias(_einsum(f, "bmk,nk->bmn", b=4, m=128, n=3072, k=768)))),
    "mlp_down": lambda f: f.residual(f.bias(f.matmul(512, 768, 3072, out="f16"))),
    "mlp_f32": lambda f: f.gelu(f.bias(f.matmul(384, 3072, 768, "f32"))),
    "swish": _swish,
    "gated": _gated,
    "vision": lambda f: f.bias(f.matmul(197, 768, 768)),
    "vision_f32": lambda f: f.bias(f.matmul(197, 768, 768, "f32")),
    "logits": lambda f: _linear(f, 128, 50257, 768),
    "decode": lambda f: _linear(f, 1, 4096, 4096),
    "decode_f32": lambda f: f.matmul(1, 1024, 1024, "f32"),
    "decode_batch": lambda f: f.matmul(4, 4096, 1024),
    "matvec": lambda f: f.named(
        "matvec", [f.input("f32", 512, 256), f.input("f32", 256)], f.zeros("f32", 512)
    ),
    "gradient": lambda f: _einsum(f, "km,kn->mn", m=768, n=3072, k=512),
    "gradient_f32": lambda f: _einsum(f, "km,kn->mn", "f32", m=256, n=512, k=128),
    "transposed_result": lambda f: f.transpose(f.matmul(256, 512, 128), 1, 0),
    "extended": _extended,
    "accumulating": lambda f: _added_to(f, f.input("f32", 256, 1024), "f16"),
    "bias_first": lambda f: _added_to(f, f.broadcast((256, 1024), "f32", 1), "f32"),
    "square_f16": lambda f: f.matmul(4096, 4096, 4096, out="f16"),
    "square_f32": lambda f: f.matmul(1024, 1024, 1024, "f32"),
    "square_bf16": lambda f: f.matmul(1024, 1024, 1024, "bf16"),
    "batch_of_one": lambda f: f.matmul(256, 256, 256, batch=1),
    "small": lambda f: f.matmul(6, 10, 14, "f32"),
    "int8": lambda f: f.matmul(512, 1024, 256, "i8", "i32"),
    "int8_scaled": lambda f: f.norm(
        f.cast(_einsum(f, "mk,nk->mn", "i8", "i32", m=512, n=768, k=768), "sitofp", "f32")
    ),
    # A ResNet
    "stem": lambda f: f.relu(f.norm(f.conv(_NHWC, "1x224x3x64x7", 2))),
    "reduce_1x1": lambda f: f.relu(f.norm(f.conv(_NHWC, "1x56x256x64x1"))),
    "conv_3x3": lambda f: f.relu(f.norm(f.conv(_NHWC, "1x56x64x64x3"))),
    "expand_1x1": lambda f: f.relu(f.residual(f.norm(f.conv(_NHWC, "1x56x64x256x1")))),
    "conv_stride_2": lambda f: f.relu(f.bias(f.conv(_NHWC, "1x56x128x128x3", 2))),
    "shortcut": lambda f: f.norm(f.conv(_NHWC, "1x56x256x512x1", 2)),
    "conv_7x7_image": lambda f: f.relu(f.bias(f.conv(_NHWC, "1x7x512x512x3"))),
    "conv_batch": lambda f: f.relu(f.bias(f.conv(_NHWC, "8x32x64x128x3"))),
    "conv_batch_1x1": lambda f: f.conv(_NHWC, "8x14x1024x256x1"),
    "conv_bias_first": lambda f: f.relu(f.conv(_NHWC, "2x32x32x64x3", biased=True)),
    "conv_dilated": lambda f: f.conv(_NHWC, "1x32x64x64x3", dilation=2),
    "conv_f16": lambda f: f.relu(f.bias(f.conv(_NHWC, "1x64x64x128x3", element="f16", out="f16"))),
    "conv_mixed": lambda f: _half(f, f.bias(f.conv(_NHWC, "2x32x320x320x3", element="f16"))),
    "conv_fhwc": lambda f: f.conv(_FHWC, "2x32x64x128x3", element="f16"),
    "conv_int8": lambda f: f.conv(_NHWC, "1x32x64x64x3", element="i8", out="i32"),
    "nchw_stem": lambda f: f.relu(f.norm(f.conv(_NCHW, "1x224x3x64x7", 2), 1)),
    "nchw_3x3": lambda f: f.relu(f.conv(_NCHW, "1x56x64x64x3", biased=True)),
    "nchw_1x1": lambda f: f.relu(f.norm(f.conv(_NCHW, "1x28x512x128x1"), 1)),
    "nchw_shortcut": lambda f: f.norm(f.conv(_NCHW, "1x28x128x256x1", 2), 1),
    "nchw_batch": lambda f: f.conv(_NCHW, "4x16x128x128x3", element="f16"),
    "classifier": lambda f: f.bias(_linear(f, 1, 1000, 2048, "f32")),
    "classifier_batch": lambda f: f.bias(f.matmul(8, 1000, 2048, "f32")),
    # A MobileNet
    "depthwise": lambda f: f.relu(f.bias(f.conv("nhwc_hwc", "1x112x32x32x3"))),
    "depthwise_stride_2": lambda f: f.relu(f.bias(f.conv("nhwc_hwc", "1x112x96x96x3", 2))),
    "depthwise_batch": lambda f: f.conv("nhwc_hwc", "4x16x192x192x5", element="f16", out="f16"),
    "depthwise_nchw": lambda f: f.conv("nchw_chw", "1x56x144x144x3"),
}


def program(layers: dict[str, Callable[[Function], Tensor]] = LAYERS) -> str:
    functions = {name: Function() for name in layers}
    return "\n".join(f.text(name, layers[name](f)) for name, f in functions.items())
