"""linalg's named matmuls and convolutions: their loops, and how each operand is indexed."""

from collections.abc import Sequence
from typing import NamedTuple

from ...encodings.op import Family, Index, Loop, Op, Operand


class Layout(NamedTuple):
    loops: str
    lhs: str
    rhs: str
    out: str

    @property
    def roles(self) -> list[str]:
        return self.loops.split()

    @property
    def family(self) -> Family:
        return "matmul" if "k" in self.roles else "convolution" if "ic" in self.roles else "depthwise"

    def indices(
        self, strides: Sequence[int] = (1, 1), dilations: Sequence[int] = (1, 1)
    ) -> list[tuple[Index, ...]]:
        """The indices of lhs, rhs and out."""
        steps = dict(zip(("oh", "ow", "fh", "fw"), (*strides, *dilations), strict=True))

        def index(text: str) -> Index:
            return tuple((self.roles.index(r), steps[r] if "+" in text else 1) for r in text.split("+"))

        return [tuple(map(index, operand.split())) for operand in (self.lhs, self.rhs, self.out)]

    def without_batch(self) -> "Layout":
        return Layout(*(text.removeprefix("b ") for text in self))

    def op(self, sizes: Sequence[int], elements: Sequence[str], stride: int = 1) -> Op:
        lhs, rhs, out = map(Operand, elements, self.indices((stride, stride)))
        return Op(family=self.family, loops=tuple(map(Loop, self.roles, sizes)), lhs=lhs, rhs=rhs, out=out)


_NHWC, _NCHW = "b oh+fh ow+fw ic", "b ic oh+fh ow+fw"
LAYOUTS = {
    "matmul": Layout("m n k", "m k", "k n", "m n"),
    "matmul_transpose_a": Layout("m n k", "k m", "k n", "m n"),
    "matmul_transpose_b": Layout("m n k", "m k", "n k", "m n"),
    "batch_matmul": Layout("b m n k", "b m k", "b k n", "b m n"),
    "batch_matmul_transpose_a": Layout("b m n k", "b k m", "b k n", "b m n"),
    "batch_matmul_transpose_b": Layout("b m n k", "b m k", "b n k", "b m n"),
    "matvec": Layout("m k", "m k", "k", "m"),
    "vecmat": Layout("n k", "k", "k n", "n"),
    "batch_matvec": Layout("b m k", "b m k", "b k", "b m"),
    "batch_vecmat": Layout("b n k", "b k", "b k n", "b n"),
    "conv_2d_nhwc_hwcf": Layout("b oh ow oc fh fw ic", _NHWC, "fh fw ic oc", "b oh ow oc"),
    "conv_2d_nhwc_fhwc": Layout("b oh ow oc fh fw ic", _NHWC, "oc fh fw ic", "b oh ow oc"),
    "conv_2d_nchw_fchw": Layout("b oc oh ow ic fh fw", _NCHW, "oc ic fh fw", "b oc oh ow"),
    "depthwise_conv_2d_nhwc_hwc": Layout("b oh ow oc fh fw", "b oh+fh ow+fw oc", "fh fw oc", "b oh ow oc"),
    "depthwise_conv_2d_nchw_chw": Layout("b oh ow oc fh fw", "b oc oh+fh ow+fw", "oc fh fw", "b oc oh ow"),
}


def steps(op: Op, *roles: str) -> tuple[int, ...]:
    """How far each of these loops moves in the image: strides for oh and ow, dilations for fh and fw."""
    found = {op.loops[loop].role: step for index in op.lhs.indices for loop, step in index}
    return tuple(found.get(role, 1) for role in roles)


def layout_name(op: Op) -> str | None:
    """The named op that has just these loops and indices, if there is one."""
    roles = [loop.role for loop in op.loops]
    indices = [op.lhs.indices, op.rhs.indices, op.out.indices]
    for name, layout in LAYOUTS.items():
        if layout.roles == roles and layout.indices(steps(op, "oh", "ow"), steps(op, "fh", "fw")) == indices:
            return name
    return None
