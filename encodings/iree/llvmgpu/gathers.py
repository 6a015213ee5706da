"""How an implicit GEMM gathers its image, and where IREE gathers the wrong elements."""

from collections.abc import Iterator, Sequence
from typing import Self

import attrs
import z3

from ....solver.problem import Kind, Rule
from ....solver.smt.integers import choose
from ...kernels.kernel import Kernel, Operand
from ...parts import loop_knob, reduction_loops
from ...rule_types import Evidence, RuleType
from ..release import IREE
from ..rewrites import as_implicit_matmul, summed_groups
from .copy_layout import vector_shape
from .knobs import PROMOTE

GATHER_ORDER = RuleType(
    id="product-order/implicit-gemm",
    kind=Kind.COMPILER,
    reason=(
        "An implicit GEMM gathers the image with its loops over channels first, and reads the filter as "
        "if that were the filter's order too. For any other filter, the wrong elements meet, in IREE's "
        "own config as well."
    ),
    source=(
        f"{IREE}: ConvertConvToIm2ColOp.cpp, computeIm2colOutputPermutation in LinalgExt's Utils.cpp; "
        "wrong results on CUDA"
    ),
    evidence=Evidence.SOURCE,
)
DILATED_GATHER = RuleType(
    id="dilated-gather",
    kind=Kind.COMPILER,
    reason=(
        "Where a window slides along the image's last dimension, and a thread's run along K divides that "
        "window, IREE reads the run as one vector of neighbours. It overlooks the dilation, so the thread "
        "gets the wrong elements."
    ),
    source=f"{IREE}: chooseDimToVectorize in Im2colUtils.cpp; wrong results on an H200",
    evidence=Evidence.SOURCE,
    follows=("positive-size",),
)


@attrs.frozen(kw_only=True)
class Gather:
    """What the rules need to know of a convolution, once it has become a matmul."""

    in_filter_order: bool  # whether each element of the filter is paired with the right one
    dilated_window: int  # the length of a dilated window along the image's last dimension, or 0
    last_channels: int  # the input channels in the image's last dimension, or 1

    @classmethod
    def of(cls, convolution: Kernel) -> Self:
        loops, channels = convolution.loops, set(convolution.positions("ic"))
        groups = sorted(summed_groups(convolution), key=lambda group: not channels.issuperset(group))
        in_filter = [at for at in convolution.rhs.loops if not loops[at].parallel]
        summed = [(at, step) for at, step in convolution.lhs.indices[-1] if not loops[at].parallel]
        return cls(
            in_filter_order=[at for group in groups for at in group] == in_filter,
            dilated_window=next((loops[at].size for at, step in summed if step > 1), 0),
            last_channels=next((loops[at].size for at, _ in summed if at in channels), 1),
        )

    def rules(self, op: Kernel, tiles: Sequence[z3.ArithRef], threads: z3.ArithRef) -> Iterator[Rule]:
        """`op` is the matmul, and `tiles` has the elements of each loop in a workgroup's step."""
        if not self.in_filter_order:
            yield GATHER_ORDER(
                z3.BoolVal(False),
                f"{IREE} gives wrong numbers for an implicit GEMM whose filter has this layout: set "
                "use_igemm_convolution = false and tile the convolution's own loops, or give the filter its "
                "input channels and its window in the image's order",
            )
        if not self.dilated_window:
            return
        (side, image), last = image_of(op), reduction_loops(op)[-1]
        # The threads that copy the image to shared memory take runs of its last dimension alone.
        tile = [tiles[at] for at in image.loops]
        copied = vector_shape(tile, threads, image.element)[0] if image.loops[-1] == last else 1
        run = choose(PROMOTE[side].variable, copied, tiles[last])
        yield DILATED_GATHER(
            z3.Or(run <= 1, self.dilated_window % run != 0),
            f"each thread gathers {{run}} elements of a dilated window of {self.dilated_window} at once, and "
            f"{IREE} then reads the wrong ones: change {loop_knob(op, last)}, or set "
            "use_igemm_convolution = false and tile the convolution's own loops",
            shows={"run": run},
        )


def as_gathering_matmul(convolution: Kernel) -> tuple[Kernel, Gather]:
    """The implicit GEMM of a convolution, and how it gathers."""
    bare, gather = as_implicit_matmul(attrs.evolve(convolution, producers=())), Gather.of(convolution)
    # In the wrong order, every config is invalid. A producer that is not modelled must not hide that.
    return as_implicit_matmul(convolution) if gather.in_filter_order else bare, gather


def image_of(op: Kernel) -> tuple[str, Operand]:
    """The operand of an implicit GEMM that is gathered, and its side. It has no output channels."""
    is_filter = any(op.loops[at].name == "oc" for at in op.lhs.loops)
    return ("rhs", op.rhs) if is_filter else ("lhs", op.lhs)
