"""The elementwise ops that follow a matmul or convolution in its kernel, taken together."""

import re
from collections.abc import Mapping

from ...encodings.op import Epilogue, Index, Op, Operand
from ...solver.errors import UnsupportedError
from .contraction import element_bits, is_projection
from .dataflow import Dataflow
from .linalg import Structured, is_reduction, is_structured, loop_sizes, read_structured
from .operations import Operation
from .source import Span

USE_THE_DUMP = "give tilesat the dump of `iree-compile --compile-to=executable-configurations`"
RESHAPES = ("tensor.expand_shape", "tensor.collapse_shape")
_SPLAT = re.compile(r"dense\s*<\s*[-0-9]")


def is_elementwise(flow: Dataflow, operation: Operation) -> bool:
    return is_structured(operation) and not is_reduction(flow.part, operation)


def is_uniform(flow: Dataflow, operation: Operation) -> bool:
    """Whether its result is one number throughout."""
    if operation.name == "arith.constant":
        return bool(_SPLAT.search(flow.part.source.code, *operation.inside))
    return operation.name == "linalg.fill"


def read_epilogue(flow: Dataflow, root: Operation, op: Op) -> tuple[Epilogue | None, list[Operation]]:
    """The epilogue and its ops. It may fork and join, as x * sigmoid(x) does, but ends in one result."""
    reader = _Reader(flow, root, op)
    found: tuple[Epilogue | None, list[Operation]] = None, []
    waiting = set(flow.users[root])
    while waiting:
        waiting.remove(consumer := min(waiting, key=lambda each: each.end))
        try:
            if not reader.follows(consumer):
                break
            result = reader.add(consumer)
        except UnsupportedError:
            if waiting:  # a result that has other uses ends the kernel anyway
                break
            raise
        if not waiting:
            found = Epilogue(tuple(reader.inputs), result, tuple(reader.body)), list(reader.operations)
        if not flow.users[consumer]:
            break
        waiting.update(flow.users[consumer])
    return found


class _Reader:
    """Gathers the ops one by one. Every operand is indexed by the loops of the root."""

    def __init__(self, flow: Dataflow, root: Operation, op: Op) -> None:
        self._flow, self._dispatched = flow, op.dispatched
        self._results = {root: op.out}
        self._seen: set[tuple[str, Operand]] = set()
        self.inputs: list[Operand] = []
        self.body: list[str] = []
        self.operations: list[Operation] = []

    def follows(self, consumer: Operation) -> bool:
        """Whether this user of a result goes into the kernel."""
        flow = self._flow
        hidden = consumer.name in RESHAPES and any(is_elementwise(flow, op) for op in flow.users[consumer])
        if not self._dispatched and (hidden or consumer.name.startswith(("arith.", "math."))):
            raise UnsupportedError(
                f"IREE will rewrite the {flow.describe(consumer)} on its result: {USE_THE_DUMP}"
            )
        return is_elementwise(flow, consumer)

    def add(self, consumer: Operation) -> Operand:
        """Take in a user of results so far, with the ops that compute its other inputs. Gives its result."""
        structured, read = self._read(consumer)
        definitions = self._flow.definitions[consumer]
        own = [(name, each) for name, each in read if definitions.get(name) in self._results]
        if not own or not all(_is_permutation(each, structured) for _, each in own):
            raise self._not_plain(consumer)
        loops, *others = (self._loops(consumer, each, self._results[definitions[name]]) for name, each in own)
        if any(other != loops for other in others):
            raise self._not_plain(consumer)
        self._add_inputs(consumer, [(n, _moved(each, loops)) for n, each in read])
        self._results[consumer] = _moved(structured.operands[-1], loops)
        return self._results[consumer]

    def _add_inputs(self, consumer: Operation, operands: list[tuple[str, Operand]]) -> None:
        waiting = [(consumer, *pair) for pair in operands]
        for user, name, operand in waiting:  # it grows as it is read
            producer = self._flow.definitions[user].get(name)
            if producer in self._results or (name, operand) in self._seen:
                continue
            self._seen.add((name, operand))
            if producer and self._is_rival(producer):
                raise UnsupportedError(
                    f"IREE may fuse the {self._flow.describe(consumer)} with this op or with the "
                    f"{self._flow.describe(producer)}: {USE_THE_DUMP}"
                )
            if producer and self._joins(producer):
                structured, read = self._read(producer)
                loops = self._loops(producer, structured.operands[-1], operand)
                waiting += [(producer, each, _moved(moved, loops)) for each, moved in read]
            elif self._dispatched or not (producer and is_uniform(self._flow, producer)):
                self.inputs.append(operand)

    def _loops(self, operation: Operation, own: Operand, known: Operand) -> dict[int, Index]:
        """The root's index for each loop of the op, from one tensor as both index it."""
        if len(own.indices) != len(known.indices):
            cause = f"a tensor has {len(own.indices)} dimensions here, and {len(known.indices)} elsewhere"
            raise self._flow.part.source.error(operation.name_span.start, cause)
        return dict(zip(own.loops, known.indices, strict=True))

    def _joins(self, producer: Operation) -> bool:
        """Whether what computes another input, such as a widened bias, is in the kernel too."""
        flow = self._flow
        return is_elementwise(flow, producer) and (self._dispatched or len(flow.users[producer]) == 1)

    def _is_rival(self, producer: Operation) -> bool:
        """Whether it is another op that the epilogue could go with, as in a gated unit."""
        flow = self._flow
        return not self._dispatched and is_reduction(flow.part, producer) and len(flow.users[producer]) == 1

    def _read(self, operation: Operation) -> tuple[Structured, list[tuple[str, Operand]]]:
        """Note an elementwise op's body. Gives the op, and the tensors that it reads."""
        part = self._flow.part
        structured = read_structured(part, operation)
        loop_sizes(part, operation, structured.values, structured.indices, structured.parallel)
        if len(structured.outputs) != 1:
            described = self._flow.describe(operation)
            raise UnsupportedError(f"the fused {described} has several results, which is not modelled")
        count = len(structured.inputs) + self._reads_out(operation)
        pairs = list(zip(structured.values, structured.operands, strict=True))[:count]
        read = [(value.name, operand) for value, operand in pairs if value.type.container]
        body = [name for name in structured.body if name != "arith.constant"]
        if (
            not _is_permutation(structured.operands[-1], structured)
            or any(len(index) > 1 or index[0][1] != 1 for _, each in read for index in each.indices if index)
            or any(name.startswith(("tensor.", "memref.")) for name in body)
        ):
            raise self._not_plain(operation)
        self.body += body
        self.operations.append(operation)
        return structured, read

    def _reads_out(self, operation: Operation) -> bool:
        if operation.name != "linalg.generic" or not operation.regions:
            return False
        part, region = self._flow.part, operation.regions[0]
        used = part.values(Span(region.header.end, region.span.end))
        return any(name in used for name in part.values(region.header)[-1:])

    def _not_plain(self, operation: Operation) -> UnsupportedError:
        return UnsupportedError(f"the fused {self._flow.describe(operation)} is not plainly elementwise")


def _is_permutation(operand: Operand, structured: Structured) -> bool:
    return is_projection(operand) and sorted(operand.loops) == list(range(len(structured.parallel)))


def _moved(operand: Operand, loops: Mapping[int, Index]) -> Operand:
    element_bits(operand.element)  # raises for one that is not modelled
    return Operand(operand.element, tuple(loops[index[0][0]] if index else () for index in operand.indices))
