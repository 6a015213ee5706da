"""An op among its neighbours: what it adds to, and what shares its kernel."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import attrs

from ...encodings.op import Epilogue, Op, Operand
from ...solver.errors import UnsupportedError
from .contraction import element_bits, is_projection
from .linalg import Structured, Value, is_reduction, is_structured, loop_sizes, read_op, read_structured
from .operations import Operation, Part
from .source import Span

# What moves data into and out of a dispatch, or computes its offsets, and so has no say in its tiling.
_PLUMBING = re.compile(
    r"(arith|affine|index)\..*|(func\.|util\.)?return|scf\.(for|yield)|tensor\.(empty|dim)|linalg\.init_tensor"
    r"|hal\.interface\..*|util\.assume\..*|stream\.binding\.subspan|(flow|iree_tensor_ext|stream)\.dispatch\..*"
    r"|iree_codegen\.(load_from_buffer|store_to_buffer|workgroup_count_hint|smt\.constraints)|amdgpu\.fat_raw_buffer_cast"
    r"|memref\.(subview|assume_alignment|expand_shape|collapse_shape|dim)"
)
_DUMP = "give tilesat the dump of `iree-compile --compile-to=executable-configurations`"


class Body:
    """A function's ops, in order, and who uses whose results. Those inside a linalg op are left out."""

    def __init__(self, part: Part, operations: Iterable[Operation]) -> None:
        self._part = part
        self.operations = list(_flatten(operations))
        self._definitions: dict[Operation, dict[str, Operation]] = {}
        self._users: defaultdict[Operation, list[Operation]] = defaultdict(list)
        self._previous: dict[Operation, dict[str, Operation]] = {}
        defined: dict[str, Operation] = {}
        used: dict[str, Operation] = {}
        for operation in self.operations:
            names = part.values(operation.inside) if _is_leaf(operation) else part.operands(operation)
            self._definitions[operation] = {name: defined[name] for name in names if name in defined}
            self._previous[operation] = {name: used[name] for name in names if name in used}
            for definition in set(self._definitions[operation].values()):
                self._users[definition].append(operation)
            defined |= dict.fromkeys(operation.results, operation)
            used |= dict.fromkeys(names, operation)

    def op(self, root: Operation, *, dispatched: bool) -> Op:
        """The root with what is fused to it; before dispatches are formed, with what IREE will fuse."""
        structured = read_structured(self._part, root)
        op = read_op(self._part, structured)
        out = structured.outputs[0]
        # A buffer holds what was last written to it.
        init = (self._previous if out.type.container == "memref" else self._definitions)[root].get(out.name)
        filled = init is not None and (
            init.name == "linalg.fill" or (not dispatched and self._is_splat(init))
        )
        fused = [root, init] if init and filled else [root]
        if not dispatched:
            self._check_producers(structured, None if filled else init)
            if list(structured.parallel) != sorted(structured.parallel, reverse=True):
                raise UnsupportedError(f"IREE will move its reduction loops innermost: {_DUMP}")
        op = attrs.evolve(op, accumulates=not filled, dispatched=dispatched)
        last = root
        while len(users := self._users[last]) == 1 and (longer := self._with_consumer(op, last, users[0])):
            op, last = longer, users[0]
            fused.append(last)
        if dispatched:
            self._check_alone(set(fused), root)
        return op

    def _is_splat(self, operation: Operation) -> bool:
        text = self._part.source[operation.inside]
        return operation.name == "arith.constant" and bool(re.search(r"dense\s*<\s*[-0-9]", text))

    def _with_consumer(self, op: Op, producer: Operation, operation: Operation) -> Op | None:
        """The op with this consumer added to its epilogue, if it is elementwise."""
        if operation.name.startswith(("arith.", "math.")):
            raise UnsupportedError(f"IREE will fuse the {operation.name} on its result with it: {_DUMP}")
        if not is_structured(operation) or is_reduction(self._part, operation):
            return None
        # What joins two results, as a gated unit does, goes with the later one.
        if any(
            each.end > producer.end and is_reduction(self._part, each)
            for each in self._definitions[operation].values()
        ):
            return None
        consumer = read_structured(self._part, operation)
        loop_sizes(self._part, operation, consumer.values, consumer.indices, consumer.parallel)
        so_far = op.epilogue or Epilogue((), op.out, ())
        operands = list(zip(consumer.values, consumer.operands, strict=True))
        read = operands[: len(consumer.inputs)] + [
            pair for pair in operands[-1:] if self._reads_out(consumer)
        ]
        own = {operand for value, operand in read if value.name in producer.results}
        others = [pair for pair in read if pair[0].name not in producer.results and pair[0].type.container]
        body = [name for name in consumer.body if name != "arith.constant"]
        whole = list(range(len(consumer.parallel)))
        if len(consumer.outputs) != 1:
            raise UnsupportedError(
                f"the fused {self._describe(operation)} has several results, which is not modelled"
            )
        if (
            len(own) != 1
            or not all(
                is_projection(each) and sorted(each.loops) == whole for each in (*own, operands[-1][1])
            )
            or any(
                len(index) > 1 or index[0][1] != 1 for _, each in others for index in each.indices if index
            )
            or any(name.startswith(("tensor.", "memref.")) for name in body)
        ):
            raise UnsupportedError(
                f"the {self._describe(operation)} that consumes its result is not plainly elementwise"
            )
        loops = dict(zip(own.pop().loops, so_far.result.loops, strict=True))

        def moved(operand: Operand) -> Operand:
            element_bits(operand.element)
            return Operand(
                operand.element, tuple(tuple((loops[at], 1) for at, _ in i) for i in operand.indices)
            )

        inputs = (*so_far.inputs, *(moved(operand) for _, operand in others))
        return attrs.evolve(op, epilogue=Epilogue(inputs, moved(operands[-1][1]), (*so_far.body, *body)))

    def _reads_out(self, structured: Structured) -> bool:
        if structured.operation.name != "linalg.generic" or not structured.operation.regions:
            return False
        region = structured.operation.regions[0]
        used = self._part.values(Span(region.header.end, region.span.end))
        return any(name in used for name in self._part.values(region.header)[-1:])

    def _check_producers(self, root: Structured, init: Operation | None) -> None:
        """IREE folds extensions, transposes and broadcasts into the op, and splits a computed init off it."""
        if init and init.name.startswith("linalg.") and root.outputs[0].type.container == "tensor":
            raise UnsupportedError(f"IREE will rewrite how it adds to the {self._describe(init)}: {_DUMP}")
        for value in root.inputs:
            producer = self._definitions[root.operation].get(value.name)
            if producer and self._will_fold(producer, value):
                raise UnsupportedError(f"IREE will fuse the {self._describe(producer)} into it: {_DUMP}")

    def _will_fold(self, producer: Operation, result: Value) -> bool:
        if producer.name == "linalg.broadcast" or producer.name.startswith("arith.ext"):
            return True
        if not is_structured(producer) or is_reduction(self._part, producer):
            return False
        structured = read_structured(self._part, producer)
        whole = [v.type.element for v in structured.inputs if len(v.type.shape) == len(result.type.shape)]
        widens = all(element_bits(each) < element_bits(result.type.element) for each in whole)
        return widens or not structured.body

    def _check_alone(self, fused: set[Operation], root: Operation) -> None:
        for operation in self.operations:
            on_tensors = operation.name.startswith("arith.") and any(
                each in fused for each in self._definitions[operation].values()
            )
            if operation not in fused and (on_tensors or not _PLUMBING.fullmatch(operation.name)):
                kind = "a fused producer" if operation.end < root.end else "more than one elementwise result"
                if is_reduction(self._part, operation):
                    kind = "a second reduction"
                elif not is_structured(operation):
                    kind = "that"
                raise UnsupportedError(
                    f"its dispatch also holds the {self._describe(operation)}, and {kind} is not modelled"
                )

    def _describe(self, operation: Operation) -> str:
        return f"{operation.name} at {self._part.source.place(operation.name_span.start)}"


def _is_leaf(operation: Operation) -> bool:
    return operation.name.startswith(("linalg.", "iree_codegen.smt."))


def _flatten(operations: Iterable[Operation]) -> Iterator[Operation]:
    for operation in operations:
        yield operation
        if not _is_leaf(operation):
            yield from _flatten(operation.children)
