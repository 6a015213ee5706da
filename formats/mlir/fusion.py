"""An op among its neighbours: what it adds to, and what shares its kernel."""

import re

import attrs

from ...encodings.op import Op
from ...solver.errors import UnsupportedError
from .contraction import element_bits
from .dataflow import Dataflow
from .epilogue import USE_THE_DUMP, is_elementwise, is_uniform, read_epilogue
from .folding import as_dispatched
from .linalg import Structured, Value, is_reduction, is_structured, read_op, read_structured
from .operations import Operation

# What moves data into and out of a dispatch, or computes its offsets, and so has no say in its tiling.
_PLUMBING = re.compile(
    r"(arith|affine|index)\..*|(func\.|util\.)?return|scf\.(for|yield)|tensor\.(empty|dim)|linalg\.init_tensor"
    r"|hal\.interface\..*|util\.assume\..*|stream\.binding\.subspan|(flow|iree_tensor_ext|stream)\.dispatch\..*"
    r"|iree_codegen\.(load_from_buffer|store_to_buffer|workgroup_count_hint|smt\.constraints)|amdgpu\.fat_raw_buffer_cast"
    r"|memref\.(subview|assume_alignment|expand_shape|collapse_shape|dim)"
)
_EXTRACT, _INSERTS = "tensor.extract_slice", ("tensor.insert_slice", "tensor.pad", "tensor.concat")


def fused_op(flow: Dataflow, root: Operation, *, dispatched: bool) -> Op:
    """The root with what is fused to it; before dispatches are formed, with what IREE will fuse."""
    structured = read_structured(flow.part, root)
    op = read_op(flow.part, structured)
    out = structured.outputs[0]
    # A buffer holds what was last written to it.
    init = (flow.previous if out.type.container == "memref" else flow.definitions)[root].get(out.name)
    filled = init is not None and (init.name == "linalg.fill" if dispatched else is_uniform(flow, init))
    if not dispatched:
        _check_producers(flow, structured, None if filled else init)
        if list(structured.parallel) != sorted(structured.parallel, reverse=True):
            raise UnsupportedError(f"IREE will move its reduction loops innermost: {USE_THE_DUMP}")
    op = attrs.evolve(op, accumulates=not filled, dispatched=dispatched)
    epilogue, fused = read_epilogue(flow, root, op)
    if dispatched:
        _check_alone(flow, {root, *fused, *([init] if init and filled else [])}, root)
    op = attrs.evolve(op, epilogue=epilogue)
    if not dispatched:
        _check_slices(flow, op, [root, *fused])
    return op


def _check_slices(flow: Dataflow, op: Op, kernel: list[Operation]) -> None:
    """A slice becomes part of a load or a store, and may then keep IREE from merging loops."""
    neighbours = [each for one in kernel for each in flow.users[one] if each.name in _INSERTS]
    neighbours += [each for one in kernel for each in flow.definitions[one].values() if each.name == _EXTRACT]
    if neighbours and len(as_dispatched(op).loops) < sum(loop.size > 1 for loop in op.loops):
        raise UnsupportedError(
            f"whether IREE merges its loops depends on the {flow.describe(neighbours[0])}: {USE_THE_DUMP}"
        )


def _check_producers(flow: Dataflow, root: Structured, init: Operation | None) -> None:
    """IREE folds extensions, transposes and broadcasts into the op, and splits a computed init off it."""
    if init and init.name.startswith("linalg.") and root.outputs[0].type.container == "tensor":
        raise UnsupportedError(f"IREE will rewrite how it adds to the {flow.describe(init)}: {USE_THE_DUMP}")
    for value in root.inputs:
        producer = flow.definitions[root.operation].get(value.name)
        if producer and _will_fold(flow, producer, value):
            raise UnsupportedError(f"IREE will fuse the {flow.describe(producer)} into it: {USE_THE_DUMP}")


def _will_fold(flow: Dataflow, producer: Operation, result: Value) -> bool:
    if not is_elementwise(flow, producer):
        return producer.name.startswith("arith.ext")
    structured = read_structured(flow.part, producer)
    whole = [v.type.element for v in structured.inputs if len(v.type.shape) == len(result.type.shape)]
    widens = all(element_bits(each) < element_bits(result.type.element) for each in whole)
    return widens or not structured.body


def _check_alone(flow: Dataflow, fused: set[Operation], root: Operation) -> None:
    for operation in flow.operations:
        on_tensors = operation.name.startswith("arith.") and not fused.isdisjoint(
            flow.definitions[operation].values()
        )
        if operation not in fused and (on_tensors or not _PLUMBING.fullmatch(operation.name)):
            kind = "a fused producer" if operation.end < root.end else "more than one elementwise result"
            if is_reduction(flow.part, operation):
                kind = "a second reduction"
            elif not is_structured(operation):
                kind = "that"
            raise UnsupportedError(
                f"its dispatch also holds the {flow.describe(operation)}, and {kind} is not modelled"
            )
