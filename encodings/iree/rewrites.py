"""What IREE does to a kernel before it tiles it. Nothing else in tilesat predicts that.

A dump shows the kernel afterwards, so these steps leave one from a dump as it is.
"""

from collections.abc import Iterator
from itertools import pairwise
from math import prod

import attrs

from ...solver.errors import UnsupportedError
from ..kernels import roles
from ..kernels.elements import bits, is_float
from ..kernels.kernel import Bounds, Fused, Kernel, Loop, Operand, Relation
from ..kernels.layouts import layout_name

USE_THE_DUMP = "give tilesat the dump of `iree-compile --compile-to=executable-configurations`"
_UNFORESEEN = {
    Relation.FOLDED: "IREE will rewrite the {} beside it",
    Relation.SHARED_INIT: "IREE will rewrite how it adds to the {}",
}
_EXTENSIONS = (("arith.extf",), ("arith.extsi",))


@attrs.frozen
class Tiled:
    """A kernel as IREE tiles it."""

    kernel: Kernel
    origins: tuple[tuple[int, ...], ...]  # for each of its loops, the written loops that it comes from

    def keeps_loops_of(self, written: Kernel) -> bool:
        return self.origins == tuple((at,) for at in range(len(written.loops)))


def with_own_loops(written: Kernel) -> Kernel:
    """The kernel if IREE leaves its loops alone, as a config that is written on the op needs it to.

    f64 becomes f32, and the ops around the main op either share its dispatch or get their own.
    """
    if written.dispatched:
        return written
    for other in written.unfused:
        if other.relation in _UNFORESEEN:
            raise UnsupportedError(f"{_UNFORESEEN[other.relation].format(other.description)}: {USE_THE_DUMP}")
    reduces_early = any(inner.parallel and not outer.parallel for outer, inner in pairwise(written.loops))
    if reduces_early and written.family != "attention":
        raise UnsupportedError(f"IREE will move its reduction loops innermost: {USE_THE_DUMP}")
    kernel = _with_initializer_last(_with_producers(written.mapped(_demoted), written.generic))
    # Of several ops that feed one epilogue, the last gets it.
    lost_to_another = any(other.relation is Relation.COMPETING_REDUCTION for other in written.unfused)
    if kernel.epilogue and (lost_to_another or _only_widens(kernel.epilogue, kernel.out)):
        kernel = attrs.evolve(kernel, epilogue=None)
    return attrs.evolve(_as_online_attention(kernel), dispatched=True, generic=False, unfused=())


def _as_online_attention(kernel: Kernel) -> Kernel:
    """Attention keeps f32 sums, with each row's maximum and total, and an epilogue divides by that total."""
    if kernel.family != "attention" or kernel.results[1:]:
        return kernel
    rows = tuple(index for index in kernel.out.indices if kernel.loops[index[0][0]].role != "n")
    after = kernel.epilogue or Fused((), kernel.results, ())
    narrowing = () if kernel.out.element == "f32" else ("arith.truncf",)
    body = ("arith.divf", "arith.mulf", *narrowing, *after.body)
    results = (Operand("f32", kernel.out.indices), *[Operand("f32", rows)] * 2)
    return attrs.evolve(kernel, results=results, epilogue=attrs.evolve(after, body=body))


def as_tiled(written: Kernel, api: str) -> Tiled:
    """The kernel that a dump for this API would show, and that a tuning spec is matched against."""
    tiled = Tiled(with_own_loops(written), tuple((at,) for at in range(len(written.loops))))
    if written.dispatched:
        return tiled
    # Named matmuls keep their loops. An op that has taken in an extension is no longer a named one.
    named = not written.generic and not any(each.body in _EXTENSIONS for each in written.producers)
    if not (named and written.family == "matmul" and layout_name(written)):
        folded = _without_unit_loops(tiled)
        tiled = _without_strides(folded)
        # A strided load is a slice, whose dimensions cannot be merged.
        merged = _with_merged_loops(tiled) if tiled == folded else tiled
        if merged != tiled and (cut := [each for each in written.unfused if each.relation is Relation.SLICE]):
            raise UnsupportedError(
                f"whether IREE merges its loops depends on the {cut[0].description}: {USE_THE_DUMP}"
            )
        tiled = merged
    return _split_by_divisors(tiled) if api in ("cuda", "hip") else tiled


def is_demoted(written: Kernel) -> bool:
    """Whether IREE will turn some of its tensors from f64 into f32."""
    return not written.dispatched and any(each.element == "f64" for each in written.tensors)


def _demoted(operand: Operand) -> Operand:
    return attrs.evolve(operand, element="f32") if operand.element == "f64" else operand


def _only_widens(fused: Fused, *computed: Operand) -> bool:
    """IREE's isBitExtendOp. Such an op goes with those that read its result, to spare them the wide load."""
    rank = len(fused.result.indices)
    whole = [each for each in (*computed, *fused.inputs) if len(each.indices) == rank]
    wider = bool(whole) and all(bits(each.element) < bits(fused.result.element) for each in whole)
    return wider and not any(name.startswith("math.") for name in fused.body)


def _with_producers(kernel: Kernel, generic: bool) -> Kernel:
    """A contraction takes in an extension or a transpose, and keeps a dequantization beside it."""
    if not kernel.contractions:
        return kernel
    operands, kept = list(kernel.operands), []
    for producer in kernel.producers:
        result = producer.result
        whole = [each for each in producer.inputs if len(each.indices) == len(result.indices)]
        extension = producer.body in _EXTENSIONS and kernel.family != "attention"
        if whole and (
            extension or (not producer.body and not generic and _swaps_matrix(kernel, whole[0], result))
        ):
            operands[operands.index(result)] = whole[0]
        elif not producer.body or not whole:
            raise UnsupportedError(
                f"IREE may fold the transpose or broadcast before it into it: {USE_THE_DUMP}"
            )
        elif _only_widens(producer):
            kept.append(producer)
    return attrs.evolve(kernel, operands=tuple(operands), producers=tuple(kept))


def _swaps_matrix(kernel: Kernel, source: Operand, result: Operand) -> bool:
    """Whether a matmul's only producer transposes an operand's last two dimensions, which IREE folds in."""
    swapped = source.indices == (*result.indices[:-2], *result.indices[:-3:-1])
    return swapped and len(kernel.producers) == 1 and layout_name(kernel) in ("matmul", "batch_matmul")


def _with_initializer_last(kernel: Kernel) -> Kernel:
    """An op that adds to a computed tensor, such as a bias, starts from 0 and adds it afterwards."""
    if kernel.initializer is None:
        return kernel
    after = kernel.epilogue or Fused((), kernel.results, ())
    body = (
        *kernel.initializer.body,
        "arith.addf" if is_float(kernel.out.element) else "arith.addi",
        *after.body,
    )
    epilogue = attrs.evolve(after, inputs=(*kernel.initializer.inputs, *after.inputs), body=body)
    return attrs.evolve(kernel, accumulates=False, initializer=None, epilogue=epilogue)


def _regrouped(tiled: Tiled, groups: list[list[int]]) -> Tiled:
    """The kernel with one loop for each group of its loops. A loop that is in no group is dropped."""
    kernel = tiled.kernel
    loops = [_joined([kernel.loops[at] for at in group]) for group in groups]
    kernel = kernel.renumbered(loops, {group[0]: (new,) for new, group in enumerate(groups)})
    origins = tuple(tuple(written for at in group for written in tiled.origins[at]) for group in groups)
    return Tiled(_reclassified(kernel), origins)


def _joined(loops: list[Loop]) -> Loop:
    """The one loop that runs over all of these."""
    if not any(loop.dynamic for loop in loops):
        return Loop(loops[0].role, prod(loop.size for loop in loops))
    bounds = [loop.dynamic or Bounds(loop.size, loop.size, loop.size) for loop in loops]
    most = prod(each.most or 0 for each in bounds)
    return Loop.of(
        loops[0].role,
        Bounds(
            prod(b.least for b in bounds),
            most or None,
            prod(b.divisor for b in bounds),
            wraps=any(b.wraps for b in bounds),
        ),
    )


def _reclassified(kernel: Kernel) -> Kernel:
    """Find its family and roles again: once its 1x1 filter is folded, a convolution is a matmul."""
    sizes = [loop.extent for loop in kernel.loops]
    if kernel.family == "attention":
        return kernel
    if kernel.contractions:
        plain = roles.contraction(sizes, kernel.lhs, kernel.rhs, kernel.out)
    else:
        plain = roles.structured(sizes, kernel.operands, kernel.results, kernel.body)
    return attrs.evolve(kernel, family=plain.family, loops=plain.loops)


def _without_unit_loops(tiled: Tiled) -> Tiled:
    loops = tiled.kernel.loops
    return _regrouped(tiled, [[at] for at, loop in enumerate(loops) if loop.extent != 1])


def _without_strides(tiled: Tiled) -> Tiled:
    """IREE moves a stride that has no window into the load, which then gives a dense tensor."""

    def dense(operand: Operand) -> Operand:
        return Operand(operand.element, tuple(((i[0][0], 1),) if len(i) == 1 else i for i in operand.indices))

    return Tiled(_reclassified(tiled.kernel.mapped(dense)), tiled.origins)


def _with_merged_loops(tiled: Tiled) -> Tiled:
    """Loops of one kind that stand side by side in every tensor become one."""
    kernel = tiled.kernel
    if not all(each.is_projection for each in kernel.operands):
        return tiled
    groups: list[list[int]] = []
    for inner, loop in enumerate(kernel.loops):
        outer = inner - 1
        if (
            groups
            and loop.role == kernel.loops[outer].role
            and all(
                (outer, inner) in pairwise(each.loops) or not {outer, inner} & set(each.loops)
                for each in kernel.tensors
            )
        ):
            groups[-1].append(inner)
        else:
            groups.append([inner])
    return _regrouped(tiled, groups)


def _split_by_divisors(tiled: Tiled) -> Tiled:
    """A dynamic loop with a stated divisor becomes a dynamic loop around a static one of that size."""
    kernel = tiled.kernel
    if kernel.family not in ("matmul", "attention"):
        return tiled

    def parts(loop: Loop) -> Iterator[Loop]:
        if not loop.dynamic or (divisor := loop.dynamic.divisor) == 1:
            yield loop
            return
        least, most = loop.dynamic.least, loop.dynamic.most
        yield Loop(
            loop.role,
            loop.size // divisor,
            Bounds(-(-least // divisor), most and most // divisor, 1, divisor, loop.dynamic.wraps),
        )
        yield Loop(loop.role, divisor)

    split = [(at, part) for at, loop in enumerate(kernel.loops) for part in parts(loop)]
    places = {at: tuple(new for new, (old, _) in enumerate(split) if old == at) for at, _ in split}
    return Tiled(
        kernel.renumbered([part for _, part in split], places), tuple(tiled.origins[at] for at, _ in split)
    )


def as_implicit_matmul(convolution: Kernel) -> Kernel:
    """The matmul that ConvolutionToIGEMM.cpp makes of a convolution.

    The filter's loops and the input channels become its K loops, in the order that the gathered image has
    them. Neighbours in that order merge only where the filter has them side by side as well, so a backward
    convolution, or an NHWC image under an FCHW filter, keeps several K loops.
    """
    if convolution.family != "convolution" or not convolution.positions("fd", "fh", "fw"):
        raise UnsupportedError("only a convolution with a filter window becomes an implicit GEMM")
    parallel = [loop for loop in convolution.loops if loop.parallel]
    if parallel != list(convolution.loops[: len(parallel)]) or not convolution.positions("oc"):
        raise UnsupportedError(
            "an implicit GEMM is modelled where it has output channels, and its summed loops come last"
        )
    if any(loop.dynamic and loop.role != "b" for loop in convolution.loops):
        raise UnsupportedError("an implicit GEMM is modelled with no dynamic size but the batch")
    if any(each.result == convolution.lhs for each in convolution.producers):
        raise UnsupportedError(
            "an implicit GEMM is not modelled where a fused op computes the image, all of which IREE then "
            "keeps in shared memory"
        )
    image, groups, out = _gathered_image(convolution), summed_groups(convolution), convolution.out.loops
    merged = {at: len(parallel) + number for number, group in enumerate(groups) for at in group}

    def regrouped(tensor: Operand) -> Operand:
        gathered = tensor == convolution.lhs
        order = image if gathered else tensor.loops
        whole = all(set(group) <= set(order) or set(group).isdisjoint(order) for group in groups)
        pairs = {pair for group in groups if group[0] in order for pair in pairwise(group)}
        if not (whole and pairs <= set(pairwise(order)) and (gathered or tensor.is_projection)):
            raise UnsupportedError(
                "an implicit GEMM is not modelled where a fused op reads a part of a merged loop"
            )
        return Operand(
            tensor.element, tuple(((at, 1),) for at in dict.fromkeys(merged.get(at, at) for at in order))
        )

    # Where the result has its channels before its rows, the filter is the left operand.
    swapped = out.index(convolution.positions("oc")[-1]) < out.index(_windows(convolution)[0][0])
    roles = {"g": "b", "oc": "m" if swapped else "n"}
    loops = [
        attrs.evolve(loop, role=roles.get(loop.role, "n" if swapped else "m"), name=loop.role)
        for loop in parallel
    ]
    operands = (regrouped(convolution.lhs), regrouped(convolution.rhs))
    return attrs.evolve(
        convolution,
        family="matmul",
        loops=(*loops, *(Loop("k", convolution.count(group)) for group in groups)),
        operands=operands[::-1] if swapped else operands,
        constants=tuple(map(regrouped, convolution.constants)),
        producers=tuple(each.mapped(regrouped).in_order(()) for each in convolution.producers),
    )


def summed_groups(convolution: Kernel) -> list[list[int]]:
    """The convolution's loops that make up each K loop of its implicit GEMM, in the image's order."""
    orders = _gathered_image(convolution), convolution.rhs.loops
    groups: list[list[int]] = []
    for at in (at for at in orders[0] if not convolution.loops[at].parallel):
        if groups and all((groups[-1][-1], at) in pairwise(order) for order in orders):
            groups[-1].append(at)
        else:
            groups.append([at])
    return groups


def _windows(convolution: Kernel) -> list[tuple[int, int]]:
    """The output loop and the filter loop of each window, in the order of the output loops."""
    sums = (index for index in convolution.lhs.indices if len(index) == 2)
    pairs = ((first, second) for (first, _), (second, _) in sums)
    return sorted((a, b) if convolution.loops[a].parallel else (b, a) for a, b in pairs)


def _gathered_image(convolution: Kernel) -> list[int]:
    """The loops of the image once its windows are gathered, as IREE's insertFilterLoopDims orders them.

    A filter loop goes before the next input channel, or else after the previous one, or else after the rows.
    """
    windows, channels = dict(_windows(convolution)), convolution.positions("ic")
    filters = set(windows.values())
    order = [at for at in convolution.lhs.loops if at not in filters]
    for row, window in windows.items():
        later = [place for place, at in enumerate(order) if at in channels and place > order.index(row)]
        earlier = [place for place, at in enumerate(order) if at in channels]
        if later:
            place = later[0]
        elif earlier:
            place = earlier[-1] + 1
            while place < len(order) and order[place] in filters:
                place += 1
        else:
            place = 1 + max(place for place, at in enumerate(order) if at in windows or at in filters)
        order.insert(place, window)
    return order


def as_direct_matmul(convolution: Kernel) -> Kernel:
    """The matmul that a convolution does for one filter position, with the filter's loops around it."""
    roles = {"g": "b", "oc": "n", "ic": "k", "b": "m", "od": "m", "oh": "m", "ow": "m"}
    loops = [
        attrs.evolve(loop, role=roles.get(loop.role, loop.role), name=loop.role) for loop in convolution.loops
    ]
    windows = convolution.positions("fd", "fh", "fw")
    image = tuple(
        tuple(term for term in index if term[0] not in windows) for index in convolution.lhs.indices
    )
    operands = (Operand(convolution.lhs.element, image), convolution.rhs)
    return attrs.evolve(convolution, family="matmul", loops=tuple(loops), operands=operands)


def loops_without_divisor(kernel: Kernel, divisor: int) -> list[int]:
    """The dynamic loops of which a program could still state this divisor."""
    return [
        at
        for at, loop in enumerate(kernel.loops)
        if loop.dynamic
        and loop.dynamic.divisor * loop.dynamic.scale == 1
        and (loop.dynamic.most or divisor) >= divisor
    ]


def with_divisor(kernel: Kernel, divisor: int, api: str) -> Kernel:
    """The kernel as IREE would tile it if the program stated this divisor of its dynamic sizes."""
    loops = list(kernel.loops)
    for at in loops_without_divisor(kernel, divisor):
        bounds = attrs.evolve(loops[at].dynamic or Bounds(), least=divisor, divisor=divisor, wraps=False)
        loops[at] = attrs.evolve(loops[at], size=bounds.nearest(loops[at].size), dynamic=bounds)
    stated = Tiled(attrs.evolve(kernel, loops=tuple(loops)), tuple((at,) for at in range(len(loops))))
    return (_split_by_divisors(stated) if api in ("cuda", "hip") else stated).kernel
