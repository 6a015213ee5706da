"""A kernel: its main op, with the ops around it indexed by that op's loops."""

from collections.abc import Iterator, Sequence
from typing import Literal

import attrs

from ....encodings.kernels.elements import bits
from ....encodings.kernels.kernel import Fused, Index, Kernel, Member, Operand, Relation, Shift, UnfusedOp
from ....solver.errors import UnsupportedError
from ..syntax.operations import Operation
from ..syntax.source import Span
from .bodies import i64_ops, invariant_factor_loops
from .dataflow import Dataflow
from .linalg import Structured, Value, loop_sizes, read_structured
from .main_op import read_main_op
from .members import is_elementwise, is_uniform, of_dispatch, of_program
from .sizes import uses
from .slices import LOADS, STORES, row_start


def read_kernel(flow: Dataflow, root: Operation, *, dispatched: bool) -> tuple[Kernel, list[Operation]]:
    """The kernel, and the op of each of its companions."""
    main = read_structured(flow.part, root)
    kernel = read_main_op(flow, main)
    members, unfused = of_dispatch(flow) if dispatched else of_program(flow, main)
    out = main.outputs[0]
    on_buffers = out.type.container == "memref"
    # A buffer holds what was last written to it.
    init = (flow.previous if on_buffers else flow.definitions)[root].get(out.name)
    filled = init is not None and (init.name == "linalg.fill" if dispatched else is_uniform(flow, init))
    accumulates = not filled and not all(main.parallel) and kernel.family != "attention"
    initializer = None
    if accumulates and init and init.name.startswith("linalg.") and not on_buffers:
        own = init in members and is_elementwise(flow, init) and flow.users[init] == [root]
        if own and (dispatched or kernel.contractions):
            initializer = init
        else:
            relation = Relation.SAME_DISPATCH if dispatched else Relation.SHARED_INIT
            unfused.append(UnfusedOp(relation, flow.describe(init)))
    fusion = _Fusion(flow, main, kernel, members, dispatched)
    companions = fusion.companions()
    for op in companions:
        if not dispatched:
            unfused.append(UnfusedOp(Relation.FOLDED, flow.describe(op)))
        elif not fusion.has_main_loops(op) or fusion.is_isolated(op):
            unfused.append(UnfusedOp(Relation.SAME_DISPATCH, flow.describe(op)))
    plain = members[0] is root and len(members) <= 2 and not companions and not fusion.stores_sums()
    kernel = attrs.evolve(
        kernel,
        companions=tuple(map(fusion.companion_kind, companions)),
        accumulates=accumulates,
        producers=tuple(fusion.producers()),
        initializer=fusion.fused([initializer]) if initializer else None,
        reductions=tuple(fusion.reductions()),
        epilogue=fusion.epilogue(initializer),
        unfused=tuple(unfused),
        shifts=tuple(dict.fromkeys(fusion.shifts())),
        constants=tuple(fusion.constants()) if dispatched else (),
        members=tuple(fusion.members()) if dispatched and not plain else (),
        dispatched=dispatched,
        generic=root.name == "linalg.generic" and not dispatched,
        on_buffers=on_buffers and dispatched and not kernel.contractions,
        i64_ops=tuple(dict.fromkeys(name for op in members for name in i64_ops(flow.part, op))),
        invariant_factor_loops=fusion.invariant_factor_loops(),
    )
    return kernel, companions


class _Fusion:
    """Gives the loops of each op their index in the main op, from the tensors that the ops share."""

    def __init__(
        self, flow: Dataflow, main: Structured, kernel: Kernel, members: Sequence[Operation], dispatched: bool
    ) -> None:
        self._flow, self._main, self._kernel, self._dispatched = flow, main, kernel, dispatched
        root = main.operation
        self._ops = {op: main if op is root else read_structured(flow.part, op) for op in members}
        self._loops: dict[Operation, dict[int, Index]] = {
            root: {at: ((at, 1),) for at in range(len(kernel.loops))}
        }
        while waiting := [op for op in members if op not in self._loops]:
            if not any(self._place(self._ops[op], reads) for reads in (False, True) for op in waiting):
                raise self._not_plain(waiting[0])
        self._reducing = [op for op in members if op is not root and not all(self._ops[op].parallel)]
        self._before = self._elementwise_before([root, *self._reducing])

    def producers(self) -> Iterator[Fused]:
        main = self._main
        for value, operand in zip(main.inputs, main.operands, strict=False):
            if (op := self._definition(main, value)) in self._before:
                assert op
                yield attrs.evolve(self.fused([op, *self._elementwise_before([op])]), results=(operand,))

    def constants(self) -> Iterator[Operand]:
        for value, operand in zip(self._main.inputs, self._main.operands, strict=False):
            source = self._definition(self._main, value)
            if value.type.container and source and source.name == "arith.constant":
                yield operand

    def reductions(self) -> Iterator[Fused]:
        return (self.fused([op]) for op in self._reducing)

    def epilogue(self, initializer: Operation | None) -> Fused | None:
        others = {self._main.operation, initializer, *self._reducing, *self._before}
        after = [op for op in self._ops if op not in others]
        if not after:
            return None
        fused = self.fused(after)
        # What leaves the kernel: each result that no op of the kernel reads, or that is stored as well.
        results = [
            self._placed(self._ops[op], at)
            for op in (*after[::-1], self._main.operation)
            if self._leaves(op)
            for at in range(len(self._ops[op].inputs), len(self._ops[op].values))
        ]
        # When it forms the dispatch, IREE gives a consumer its producer's order of loops.
        order = self._order(after[-1]) if self._dispatched else ()
        return attrs.evolve(fused, results=tuple(results) or fused.results).in_order(order)

    def companions(self) -> list[Operation]:
        """The ops that need a config of their own, since no op that reads their result can tile them."""
        reduced = {((at, 1),) for at, loop in enumerate(self._kernel.loops) if not loop.parallel}

        def stands_alone(op: Operation) -> bool:
            read_on = any(user in self._ops for user in self._flow.users[op])
            if op in self._reducing or reduced.isdisjoint(self._loops[op].values()):
                return op in self._reducing
            return not read_on or self._is_configured_producer(op)

        return [op for op in self._ops if op is not self._main.operation and stands_alone(op)]

    def companion_kind(self, op: Operation) -> Literal["reduction", "elementwise", "producer"]:
        if op in self._reducing:
            return "reduction"
        return "producer" if self._is_configured_producer(op) else "elementwise"

    def is_isolated(self, op: Operation) -> bool:
        """Whether it is elementwise and only shares inputs with the others, so that none is tiled with it."""
        neighbours = (*self._flow.users[op], *self._flow.definitions[op].values())
        return op not in self._reducing and not any(each in self._ops for each in neighbours)

    def stores_sums(self) -> bool:
        """Whether the main op's result leaves the kernel, though an op after it reads that too."""
        root = self._main.operation
        return self._leaves(root) and any(user in self._ops for user in self._flow.users[root])

    def _is_configured_producer(self, op: Operation) -> bool:
        """Whether it has a config because IREE cannot compute it anew inside each op that reads it."""
        return (
            op in self._before
            and (self._leaves(op) or self._captures(op))
            and self.has_main_loops(op)
            and "lowering_config" in self._flow.part.attributes(op, "lowering_config")
        )

    def _captures(self, op: Operation) -> bool:
        """IREE's hasExternalCapture: its body uses a value from outside that is no scalar constant."""
        if not op.regions:
            return False
        part, region = self._flow.part, op.regions[0]
        own = {*part.values(region.header), *(name for each in op.walk() for name in each.results)}
        sources = map(self._flow.definitions[op].get, set(part.values(region.span)) - own)
        return any(
            not each or each.name != "arith.constant" or "tensor<" in part.source[each.inside]
            for each in sources
        )

    def members(self) -> Iterator[Member]:
        operations, companions = list(self._ops), self.companions()
        for operation, op in self._ops.items():
            sources = (each for each in self._flow.definitions[operation].values() if each in self._ops)
            outside = (user for user in self._flow.users[operation] if user not in self._ops)
            taken = {
                at for user in outside for name, at in uses(self._flow, user) if name in operation.results
            }
            yield Member(
                loops=tuple(index for _, index in sorted(self._loops[operation].items())),
                parallel=op.parallel,
                inputs=self.fused([operation]).inputs,
                sources=tuple(sorted(set(map(operations.index, sources)))),
                results=tuple(self._placed(op, len(op.inputs) + at) for at in range(len(op.outputs))),
                stored=tuple(at in taken or not self._flow.users[operation] for at in range(len(op.outputs))),
                body=tuple(op.body),
                is_main=op is self._main,
                is_companion=operation in companions,
                captures=self._captures(operation),
            )

    def shifts(self) -> Iterator[Shift]:
        for op in self._ops.values():
            loads = [(at, self._definition(op, value), LOADS) for at, value in enumerate(op.inputs)]
            stores = [(len(op.inputs), user, STORES) for user in self._flow.users[op.operation]]
            for at, other, names in [*loads, *stores]:
                if other and other.name.endswith(names) and (start := row_start(self._flow.part, other)):
                    yield Shift(self._placed(op, at), *start)

    def invariant_factor_loops(self) -> tuple[int, ...]:
        contracts = [self._main.operation] if self._kernel.contractions else []
        own = (
            self._loops[op][loop]
            for op in (self._main.operation, *self._reducing)
            if op not in contracts
            for loop in invariant_factor_loops(self._flow.part, self._ops[op])
        )
        return tuple(sorted({at for index in own for at, _ in index}))

    def has_main_loops(self, op: Operation) -> bool:
        """Whether it runs over the main op's loops, in any order, and reduces the same ones if any."""
        order = self._order(op)
        if sorted(order) != list(range(len(self._kernel.loops))):
            return False
        return op not in self._reducing or self._ops[op].parallel == tuple(
            self._main.parallel[at] for at in order
        )

    def _order(self, op: Operation) -> list[int]:
        """The main op's loop for each of its own. It is empty if one of them runs over a window."""
        indices = [index for _, index in sorted(self._loops[op].items())]
        return [index[0][0] for index in indices] if all(len(index) == 1 for index in indices) else []

    def _leaves(self, op: Operation) -> bool:
        """Whether its result leaves the kernel."""
        users = self._flow.users[op]
        return not users or any(user not in self._ops for user in users)

    def fused(self, operations: Sequence[Operation]) -> Fused:
        """These ops taken together. The first gives the results."""
        inputs: dict[tuple[str, int, Operand], None] = {}
        for op in map(self._ops.__getitem__, operations):
            for at, value in enumerate(op.values[: len(op.inputs) + 1] if self._reads_out(op) else op.inputs):
                source = self._definition(op, value)
                uniform = source is not None and not self._dispatched and is_uniform(self._flow, source)
                if value.type.container and source not in self._ops and not uniform:
                    inputs[value.name, value.result, self._placed(op, at)] = None
        last = self._ops[operations[0]]
        results = tuple(self._placed(last, at) for at in range(len(last.inputs), len(last.values)))
        body = tuple(name for op in operations for name in self._ops[op].body)
        fused = Fused(tuple(operand for _, _, operand in inputs), results, body)
        return fused.in_order(self._order(last.operation))

    def _elementwise_before(self, operations: Sequence[Operation]) -> list[Operation]:
        """The elementwise ops that these depend on, with no reduction in between."""
        found: list[Operation] = []
        waiting = list(operations)
        for op in waiting:  # it grows as it is read
            for value in self._ops[op].inputs:
                source = self._definition(self._ops[op], value)
                if source in self._ops and source not in waiting and all(self._ops[source].parallel):
                    assert source
                    waiting.append(source)
                    found.append(source)
        return found

    def _definition(self, op: Structured, value: Value) -> Operation | None:
        return self._flow.definitions[op.operation].get(value.name)

    def _place(self, op: Structured, by_inputs: bool) -> bool:
        """Try to give its loops their indices, from the results that it shares with the ops placed so far.

        With `by_inputs`, an input that it has in common with one of them counts too.
        """
        part, operation = self._flow.part, op.operation
        sizes = loop_sizes(part, operation, op.values, op.indices, op.parallel)
        loops: dict[int, Index] = {}
        for own, known, is_result in self._shared(op, by_inputs):
            if len(own) != len(known):
                cause = f"a tensor has {len(own)} dimensions here, and {len(known)} elsewhere"
                raise part.source.error(operation.name_span.start, cause)
            for index, placed in zip(own, known, strict=True):
                plain = len(index) == 1 and index[0][1] == 1
                agrees = not index or (plain and loops.setdefault(index[0][0], placed) == placed)
                # An input may be read in two ways; a result that it reads must be read in one.
                if not agrees and (is_result or not plain):
                    raise self._not_plain(operation)
        if loops and by_inputs:
            # A result that is broadcast again, as in a softmax, runs along the loop that was reduced.
            spare = [at for at in range(len(self._kernel.loops)) if ((at, 1),) not in loops.values()]
            for loop in (at for at in range(len(sizes)) if at not in loops):
                if alike := [at for at in spare if sizes[loop] in (None, self._kernel.loops[at].size)]:
                    loops[loop] = ((alike[0], 1),)
                    spare.remove(alike[0])
        if len(loops) == len(sizes) and (loops or by_inputs):
            self._loops[operation] = loops
        return operation in self._loops

    def _shared(
        self, op: Structured, by_inputs: bool
    ) -> Iterator[tuple[tuple[Index, ...], tuple[Index, ...], bool]]:
        """Each tensor shared with a placed op: its indices here and there, and if it is that op's result."""
        for other in map(self._ops.__getitem__, list(self._loops)):
            for at, value in enumerate(op.inputs):
                if self._definition(op, value) is other.operation and value.result < len(other.outputs):
                    yield op.indices[at], self._placed(other, len(other.inputs) + value.result).indices, True
            for at, value in enumerate(other.values):
                if self._definition(other, value) is op.operation and value.result < len(op.outputs):
                    yield op.indices[len(op.inputs) + value.result], self._placed(other, at).indices, False
                elif by_inputs and at < len(other.inputs) and value in op.inputs:
                    yield op.indices[op.inputs.index(value)], self._placed(other, at).indices, False

    def _placed(self, op: Structured, at: int) -> Operand:
        """One of its operands, indexed by the main op's loops."""
        operand, loops = op.operands[at], self._loops[op.operation]
        bits(operand.element)  # raises for a type that is not modelled
        if op is not self._main and any(
            len(index) > 1 or index[0][1] != 1 for index in operand.indices if index
        ):
            raise self._not_plain(op.operation)
        indices = (
            tuple((new, step * by) for old, step in index for new, by in loops[old])
            for index in operand.indices
        )
        return Operand(operand.element, tuple(indices))

    def _reads_out(self, op: Structured) -> bool:
        """Whether it is elementwise, and its body reads the old value of its result."""
        if op.operation.name != "linalg.generic" or not op.operation.regions or not all(op.parallel):
            return False
        part, region = self._flow.part, op.operation.regions[0]
        used = part.values(Span(region.header.end, region.span.end))
        return any(name in used for name in part.values(region.header)[len(op.inputs) :])

    def _not_plain(self, operation: Operation) -> UnsupportedError:
        return UnsupportedError(
            f"the fused {self._flow.describe(operation)} does not simply run over the main op's loops, "
            "and that is not modelled"
        )
