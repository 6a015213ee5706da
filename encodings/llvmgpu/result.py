"""How TileAndFuse starts its accumulator and writes its result: the buffers, and what goes wrong."""

from collections.abc import Iterator

import attrs
import z3

from ...solver.problem import Kind, Rule
from ..elements import bits
from ..op import Op
from . import padding
from .copy_layout import VECTOR_BITS
from .intrinsics import chosen, property_of_chosen
from .memory import Buffer, buffer
from .tiling import Tiling, packed_role

CONVERT = "convert_acc_gemm"


def _in_place(op: Op) -> z3.BoolRef:
    """Whether the intrinsics start from the existing tensor, not from zeros with an addition after."""
    return z3.Not(z3.Bool(CONVERT)) if op.accumulates else z3.BoolVal(False)


def _one_vector_each(tiling: Tiling) -> z3.BoolRef:
    """Whether each thread copies one vector of the result. IREE then fuses copy and intrinsics."""
    return tiling.result_elements * bits(tiling.op.out.element) <= VECTOR_BITS * z3.Int("workgroup_x")


def buffers(tiling: Tiling) -> list[Buffer]:
    op, promoted = tiling.op, z3.Bool("promote_result")
    # Intrinsics that would write straight to the output get a second buffer, since the copy writes there too.
    second = z3.And(z3.Not(padding.ragged(tiling.parallel)), z3.Not(_one_vector_each(tiling)))
    count = 1 if op.accumulates or op.epilogue else z3.If(second, 2, 1)
    found = [buffer(tiling, "result", op.out, z3.If(promoted, count, 0))]
    if op.accumulates:
        staged = z3.And(_in_place(op), z3.Not(promoted), z3.Not(padding.ragged(tiling.parallel)))
        accumulator = buffer(tiling, "accumulator", op.out, z3.If(staged, 1, 0))
        role = packed_role(op, op.out.loops[-1])
        if role in ("m", "n"):
            # It has the intrinsic's shape, so each run of lanes is a row, with padding of its own.
            columns = property_of_chosen("accumulator_rows" if role == "m" else "n")
            accumulator = attrs.evolve(accumulator, rows=tiling.result_elements / columns, columns=columns)
        found.append(accumulator)
    return found


def rules(tiling: Tiling) -> Iterator[Rule]:
    if not tiling.op.accumulates:
        return

    def conversion(needed: z3.BoolRef, message: str) -> Rule:
        return Rule(
            id="accumulator-conversion",
            kind=Kind.COMPILER,
            formula=z3.Implies(needed, z3.Bool(CONVERT)),
            message=f"{message} cannot add to an existing tensor in place: add {CONVERT}",
            reason=(
                "IREE fails to bufferize this for NVIDIA's intrinsics, and so always sets the key for them. "
                "With a promoted result, it makes all threads keep their sums in the same shared buffer."
            ),
            source="IREE 3.14 on CUDA and HIP: ConfigUtils.cpp, and the IR after bufferization",
        )

    ragged = padding.ragged(tiling.parallel)
    yield conversion(chosen(lambda intrinsic: intrinsic.family == "NV_MMA_SYNC"), "{intrinsic}")
    yield conversion(z3.And(z3.Bool("promote_result"), z3.Not(ragged)), "a config that promotes its result")
    yield Rule(
        id="accumulator-distributed",
        kind=Kind.CONTRACT,
        formula=z3.Implies(ragged, z3.Bool(CONVERT)),
        shows={"elements": tiling.result_elements},
        message=(
            "the tensor that the op adds to is padded, so each thread would keep a copy of all "
            f"{{elements:,}} elements of the tile: add {CONVERT}"
        ),
        reason=(
            "The pipeline shares a tile out among the threads, but not the padding of an accumulator. IREE "
            "tolerates that, and its own configs do it; LLVM then takes minutes over a tile of common size."
        ),
        source="IREE 3.14 on HIP: GPUPadOperands.cpp, and the IR after bufferization",
        follows=("positive-size", "tile-divides-loop"),
    )
