"""BaseVectorize on convolutions: their contract, and the faults that only they meet."""

import z3

from ...solver.problem import Kind, Rule
from ...targets.target import Target
from ..elements import bits, is_float
from ..op import Op, Operand
from ..terms import Part, product
from .notation import Level
from .threads import prefer_power_of_two
from .vectors import Steps, fused, is_wide, kernel_bits
from .workgroups import PUBLISHED, parallel_loops, tile

# By how much a config's IC tile passes IC, as IREE's 4 does for an image's three channels.
IC_EXCESS = "tile_ic_excess"
NVIDIA_PRIVATE_BYTES = 16384

# The loops that index lhs, rhs and the result in the named ops that IREE recognises, and so can vectorize.
NHWC = ("b oh fh ow fw ic", "fh fw ic oc", "b oh ow oc")
DEPTHWISE = ("b oh fh ow fw oc", "fh fw oc", "b oh ow oc")
NCHW = ("b ic oh fh ow fw", "oc ic fh fw", "b oc oh ow")


def window_level(op: Op) -> Level:
    return tuple(int(op.loops[at].role == "oh") for at in parallel_loops(op))


def contract(op: Op) -> Part:
    rules = [
        Rule(
            id="filter-tile",
            kind=Kind.CONTRACT,
            formula=tile(op, at) == 1,
            message=f"tile_{op.names[at]} is {{tile_{op.names[at]}:,}}; the filter's height and width are tiled by 1",
            reason="One filter position at a time makes each step a plain matmul.",
            source=PUBLISHED,
            follows=("positive-size",),
        )
        for at in op.positions("fh") + op.positions("fw")
    ]
    rules += [
        prefer_power_of_two("the IC tile", tile(op, at) + z3.Int(IC_EXCESS)) for at in op.positions("ic")
    ]
    return Part(tuple(rules), facts={IC_EXCESS: 0} if op.positions("ic") else {})


def _layout(op: Op) -> tuple[str, ...]:
    return tuple(" ".join(op.names[at] for at in operand.loops) for operand in (op.lhs, op.rhs, op.out))


def _whole_ic_tiles(op: Op) -> list[z3.BoolRef]:
    return [z3.Int(op.names[at].upper()) % tile(op, at) == 0 for at in op.positions("ic")]


def may_vectorize(op: Op, steps: Steps) -> z3.BoolRef:
    """False where IREE is known to leave scalar loops: it vectorizes only what is 1-D once tiled."""
    windows = [index[0][0] for index in op.lhs.indices if len(index) > 1]
    if len(windows) < 2:
        return z3.BoolVal(True)
    if not op.positions("b"):
        return z3.BoolVal(False)
    return z3.And(
        z3.Or([steps[at] == 1 for at in op.positions("oh") + op.positions("ow")]), *_whole_ic_tiles(op)
    )


def driver_rules(op: Op, target: Target, steps: Steps) -> Part:
    if target.vendor != "nvidia":
        return Part()
    return _private_memory(op, steps) if fused(op) else _output_reload(op, steps)


def _output_reload(op: Op, steps: Steps) -> Part:
    def as_words(operand: Operand) -> bool:
        narrow = bits(operand.element) <= 16 and bits(op.out.element) == 32
        return narrow and is_float(operand.element) == is_float(op.out.element)

    inputs = (op.lhs, op.rhs)
    # Wide vectors make a buffer of f16 one of f32 vectors, which may be just what the result's is.
    same_type = z3.Or(
        z3.BoolVal(any(operand.element == op.out.element for operand in inputs)),
        z3.And(may_vectorize(op, steps), z3.Or([is_wide(o, steps) for o in inputs if as_words(o)])),
    )
    if _layout(op) in (NHWC, DEPTHWISE, NCHW) and op.lhs.element == op.rhs.element:
        ones = parallel_loops(op)[: 3 if _layout(op) == NCHW else 2]
        in_registers = z3.And(*(steps[at] == 1 for at in ones), *_whole_ic_tiles(op))
        remedy = "set " + " and ".join(f"thread_tile_{op.names[at]}" for at in ones) + " to 1"
        remedy += ", with an IC tile that divides IC" if op.positions("ic") else ""
    else:
        in_registers = z3.BoolVal(False)
        remedy = (
            "no tile avoids that in this layout; fuse a bias or an activation, or widen the result's type"
        )
    rule = Rule(
        id="output-reload",
        kind=Kind.COMPILER,
        formula=z3.Or(in_registers, z3.Not(same_type)),
        message=f"the kernel reads back sums that it has stored, and NVIDIA's driver gives it stale ones: {remedy}",
        reason=(
            "IREE keeps a convolution's sums in registers only for one row of one image, in a layout that it "
            "recognises; otherwise it goes through the output buffer. It gives that buffer the same SPIR-V type "
            "as a NonWritable input of the same element type, and the driver then takes both for read-only."
        ),
        source="IREE 3.14 on an H100 under driver 580; lavapipe runs the same modules correctly",
        follows=("positive-size",),
    )
    return Part((rule,))


def _private_memory(op: Op, steps: Steps) -> Part:
    # An accumulating op is turned into a fill and an addition after the tiling to threads has been decided.
    extents = [steps[at] if op.accumulates else tile(op, at) for at in parallel_loops(op)]
    used = product(extents) * (kernel_bits(op, op.out) // 8)
    rule = Rule(
        id="private-memory",
        kind=Kind.COMPILER,
        formula=used <= NVIDIA_PRIVATE_BYTES,
        shows={"used": used},
        message=(
            f"each thread gets a private buffer of {{used:,}} B for the sums; NVIDIA's driver takes "
            f"{NVIDIA_PRIVATE_BYTES:,} B: use smaller workgroup tiles"
        ),
        reason="For a convolution with a fused epilogue, IREE gives every thread a copy of the whole workgroup's tile.",
        source="IREE 3.14 on an H100 under driver 580",
        follows=("positive-size",),
    )
    return Part((rule,))
