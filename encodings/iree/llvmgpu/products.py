"""Where IREE multiplies the wrong elements together: in a contraction without an intrinsic.

Each fault lies in a step that flattens several loops into one, and takes them in two different orders.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import z3

from ....solver.problem import Kind, Rule
from ...kernels.elements import is_float
from ...kernels.kernel import Kernel
from ...kernels.layouts import layout_name
from ...parts import loop_knob, parallel_loops, product, reduction_loops, size, tile
from ...rule_types import Evidence, RuleType
from ..release import IREE

CHAINED_PRODUCTS = f"{IREE}: ContractToChainFMA in LLVMGPUVectorLowering.cpp; wrong results on CUDA"
CHANNELS_FIRST_LAYOUTS = ("conv_1d_ncw_fcw", "conv_2d_nchw_fchw")
LARGEST_VECTOR = 64  # TileLargeTensors.cpp cuts a thread's tile down to this, from its outer loops inwards

SUMMED_ORDER = RuleType(
    id="product-order/summed-loops",
    kind=Kind.COMPILER,
    reason=(
        "To multiply a thread's tiles of floats, IREE flattens the summed loops of each operand in that "
        "operand's own order. Where the two orders differ, the wrong elements meet."
    ),
    source=CHAINED_PRODUCTS,
    evidence=Evidence.SOURCE,
    follows=("positive-size",),
)
RESULT_ORDER = RuleType(
    id="product-order/result-loops",
    kind=Kind.COMPILER,
    reason=(
        "To multiply a thread's tiles of floats, IREE flattens the products in the order of the result's "
        "dimensions, and the sums in the order of the op's loops. Where the two orders differ, products "
        "are added to the wrong sums."
    ),
    source=CHAINED_PRODUCTS,
    evidence=Evidence.SOURCE,
    follows=("positive-size",),
)
CHANNELS_FIRST = RuleType(
    id="product-order/channels-first",
    kind=Kind.COMPILER,
    reason=(
        "IREE vectorizes one row of a convolution with its channels last. Where the result has its "
        "channels first and a step takes one place of the filter, that leaves a matmul whose result is "
        "transposed, and products are added to the wrong sums."
    ),
    source=CHAINED_PRODUCTS,
    evidence=Evidence.SOURCE,
    follows=("positive-size",),
)


def summed_order_rules(
    op: Kernel, lengths: Sequence[z3.ArithRef], flattened: z3.BoolRef, knob: str
) -> Iterator[Rule]:
    """`lengths` has the elements of each loop that a thread multiplies at once, which `knob` names."""
    if not _multiplies_floats(op):
        return
    for first, second in _opposed(reduction_loops(op), op.lhs.loops, op.rhs.loops):
        names = op.names[first], op.names[second]
        yield SUMMED_ORDER(
            z3.Not(z3.And(flattened, lengths[first] > 1, lengths[second] > 1)),
            f"lhs and rhs have {names[0].upper()} and {names[1].upper()} in opposite orders, so IREE gives "
            f"wrong numbers where a thread takes several of both: make {knob}_{names[0]} or "
            f"{knob}_{names[1]} 1",
        )


def thread_order_rules(op: Kernel, shares: Sequence[z3.ArithRef]) -> Iterator[Rule]:
    """The rules for a thread that computes a tile of its own, with so many elements of each loop."""
    if not _multiplies_floats(op):
        return
    parallel = parallel_loops(op)
    # A single sum is a plain reduction, which IREE lowers in another way.
    yield from summed_order_rules(op, shares, product(shares[at] for at in parallel) > 1, "tile")
    # Sums that start from a constant and take one step are transposed only as they are stored.
    carried = z3.Or(op.accumulates, *(tile(op, at) < size(op, at) for at in reduction_loops(op)))
    yield from result_order_rules(op, shares, carried, "make thread_tile_{} or thread_tile_{} 1")


def result_order_rules(
    op: Kernel, shares: Sequence[z3.ArithRef], flattened: z3.BoolRef, advice: str
) -> Iterator[Rule]:
    """`shares` has the elements of each loop that a thread holds. `advice` takes the names of two loops."""
    if not _multiplies_floats(op):
        return
    parallel = parallel_loops(op)
    for first, second in _opposed(parallel, parallel, op.out.loops):
        names = op.names[first], op.names[second]
        yield RESULT_ORDER(
            z3.Not(z3.And(flattened, shares[first] > 1, shares[second] > 1)),
            f"the result has {names[0].upper()} and {names[1].upper()} in the opposite order to the op's "
            "loops, so IREE gives wrong numbers where a thread takes several of both: "
            + advice.format(*names),
        )


def convolution_order_rules(
    op: Kernel, shares: Sequence[z3.ArithRef], unmasked: z3.BoolRef
) -> Iterator[Rule]:
    """The same for a convolution. `unmasked` says whether all tiles are whole."""
    if layout_name(op) not in CHANNELS_FIRST_LAYOUTS or not is_float(op.out.element):
        return
    # After the batch and the channels, the result has its rows and columns.
    _, channels, *places = (shares[at] for at in op.out.loops)
    windows = op.positions("fh", "fw")
    # A tile of several rows and columns is not vectorized, unless IREE cuts it into rows.
    stays_square = z3.And(
        len(places) > 1,
        *(each > 1 for each in places),
        unmasked,
        product(shares[at] for at in parallel_loops(op)) <= LARGEST_VECTOR,
    )
    one_place = z3.And([shares[at] == 1 for at in windows])
    yield CHANNELS_FIRST(
        z3.Or(channels == 1, product(places) == 1, z3.Not(one_place), stays_square),
        "with the channels first, IREE gives wrong numbers where a thread takes several channels and columns "
        f"and one place of the filter: make {loop_knob(op, windows[-1])} larger, or thread_tile_oc 1",
    )


def _multiplies_floats(op: Kernel) -> bool:
    return op.family == "matmul" and is_float(op.out.element)


def _opposed(loops: Sequence[int], one: Sequence[int], other: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield each pair of these loops that the two orders have the opposite way round."""
    for first, second in combinations(loops, 2):
        if (one.index(first) < one.index(second)) != (other.index(first) < other.index(second)):
            yield first, second
