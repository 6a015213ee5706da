"""Attention over sizes that its tiles do not divide. IREE masks what lies past a loop's end.

IREE never chooses intrinsics for such sizes itself. It falls back on lanes, which are many times slower.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import z3

from .....solver.problem import Kind, Rule
from ....dynamic import not_a_multiple, whole_tiles
from ....kernels.kernel import Kernel
from ....launch import in_scope, positive
from ....parts import ceil_div, least, loop_knob, power_of_two, product, size, tile
from ....rule_types import Evidence, RuleType
from ...release import IREE
from .matmuls import LARGEST_TILE

# A loop whose size is a multiple of this has enough whole tiles to choose from.
ALIGNED = 64

MASKED_RANGE = RuleType(
    id="padding-range/attention",
    kind=Kind.SCOPE,
    reason=(
        "A partial tile of attention is modelled where the size has few whole tiles to choose from. It is "
        "a power of two, or else the whole loop rounded up to whole intrinsics. Other partial tiles would "
        "bury the useful configs."
    ),
    source="tilesat",
    evidence=Evidence.CHOSEN,
    follows=("positive-size",),
)
SHARED_INDICES = RuleType(
    id="masked-step/shared-indices",
    kind=Kind.COMPILER,
    reason=(
        "IREE computes a mask from a vector of indices, and masks of one length share that vector. Where "
        "the mask of the keys shares it with a mask from before their loop, IREE cannot copy the mask for "
        "a second layout, and the compile fails."
    ),
    source=f"{IREE} on CUDA and HIP: collectDuplicatableChain in VectorLayoutAnalysis.cpp",
    evidence=Evidence.SOURCE,
    follows=("positive-size", "tile-holds-intrinsics"),
)
COMBINED_MASK = RuleType(
    id="masked-step/combined-mask",
    kind=Kind.COMPILER,
    reason=(
        "A tile that is partial along the keys and along another loop has a mask that is made partly "
        "before the loop over the keys. IREE cannot copy such a mask for a second layout, and the compile "
        "fails."
    ),
    source=f"{IREE} on CUDA and HIP: collectDuplicatableChain in VectorLayoutAnalysis.cpp",
    evidence=Evidence.SOURCE,
    follows=("positive-size", "tile-holds-intrinsics"),
)
COMPUTED_MASK = RuleType(
    id="masked-step/computed-mask",
    kind=Kind.COMPILER,
    reason=(
        "Where the dispatch computes attention's mask itself, as it does a causal one, IREE cannot share "
        "out that op in a partial step over the keys, and the compile fails."
    ),
    source=f"{IREE} on CUDA and HIP",
    evidence=Evidence.OBSERVED,
    follows=("positive-size",),
)
DYNAMIC_KEYS = RuleType(
    id="masked-step/dynamic-keys",
    kind=Kind.COMPILER,
    reason=(
        "A loop over a dynamic number of keys may not run at all, so IREE moves nothing out of it. The "
        "sums of a partial tile of results then stay in a private buffer, and the copy of a padded query "
        "needs its mask in two layouts. IREE can distribute neither."
    ),
    source=f"{IREE} on CUDA: the IR before LLVMGPUVectorDistribute.cpp",
    evidence=Evidence.OBSERVED,
    follows=("positive-size",),
)


def rounded_up(op: Kernel, at: int, unit: z3.ArithRef) -> z3.ArithRef:
    return ceil_div(size(op, at), unit) * unit


def is_partial(op: Kernel, at: int) -> z3.BoolRef:
    return z3.Not(whole_tiles(op, at, tile(op, at)))


def masked_tile_rules(
    op: Kernel, at: int, side: z3.ArithRef, subgroups: z3.ArithRef | int = 1
) -> Iterator[Rule]:
    """The range of a tile that may be partial. `side` is the intrinsic's side along the loop."""
    knob, loop = loop_knob(op, at), op.loops[at]
    # One padded step over the keys is left out: the two matmuls may round it up to different sizes.
    largest = rounded_up(op, at, side * subgroups) if loop.parallel else size(op, at)
    yield positive(knob)
    yield in_scope(knob, 1, least(largest, LARGEST_TILE))
    usual = z3.And(power_of_two(knob.variable), knob.variable < size(op, at), loop.role != "n")
    uneven, shows = not_a_multiple(op, at, knob.variable)
    no_idle_subgroup = knob.variable - knob.variable / subgroups < size(op, at)
    covers = z3.And(knob.variable == largest, no_idle_subgroup, not loop.dynamic)
    yield MASKED_RANGE(
        z3.Implies(is_partial(op, at), z3.And(size(op, at) % ALIGNED != 0, z3.Or(usual, covers))),
        f"{uneven} {knob} = {{{knob}:,}}; tilesat models a partial tile only on a loop that is no multiple "
        f"of {ALIGNED}, as one tile with work for each subgroup or, along M and K2, as a power of two",
        shows=shows,
    )


def dynamic_key_rules(
    op: Kernel, extents: Sequence[z3.ArithRef], staged_query: z3.BoolRef, one_intrinsic: z3.BoolRef
) -> Iterator[Rule]:
    """`staged_query` says whether the query is promoted, and `one_intrinsic` whether both matmuls agree."""
    if not any(op.loops[at].dynamic for at in op.positions("k2")):
        return
    partial, queries = _partial_loops(op, extents), op.positions("m")[-1]
    name = op.names[queries].upper()
    yield DYNAMIC_KEYS(
        z3.Or(z3.Not(partial["m"]), tile(op, queries) >= size(op, queries)),
        f"with a dynamic number of keys, IREE cannot mask a partial tile along {name}: use a tile that "
        f"divides {name} or covers it, and give a dynamic {name} a divisor in util.assume.int",
    )
    yield DYNAMIC_KEYS(
        z3.Not(z3.And(staged_query, z3.Or(partial["m"], partial["k1"]))),
        "with a dynamic number of keys, IREE cannot pass a padded query through shared memory: "
        "do not promote the query",
    )
    yield DYNAMIC_KEYS(
        z3.Implies(partial["m"], one_intrinsic),
        "with a dynamic number of keys, a padded query can share its mask with the scores, so they need one "
        "layout: use the same intrinsic for both matmuls",
    )


def partial_value_rules(op: Kernel, at: int) -> Iterator[Rule]:
    """The range of the tile along the elements of a value, for attention on lanes."""
    knob = loop_knob(op, at)
    yield positive(knob)
    yield in_scope(knob, 1, least(size(op, at), LARGEST_TILE))
    uneven, shows = not_a_multiple(op, at, knob.variable)
    yield MASKED_RANGE(
        z3.Implies(is_partial(op, at), z3.And(size(op, at) % ALIGNED != 0, power_of_two(knob.variable))),
        f"{uneven} {knob} = {{{knob}:,}}; tilesat models a partial tile only as a power of two, "
        f"on a loop that is no multiple of {ALIGNED}",
        shows=shows,
    )
    if any(op.loops[keys].dynamic for keys in op.positions("k2")):
        yield DYNAMIC_KEYS(
            z3.Not(is_partial(op, at)),
            f"with a dynamic number of keys, IREE cannot mask a partial tile along {op.names[at].upper()}: "
            f"make {knob} a divisor of its loop",
        )


def _partial_loops(op: Kernel, extents: Sequence[z3.ArithRef]) -> dict[str, z3.BoolRef]:
    """For each role, whether IREE masks the loop that the intrinsics lie along."""
    head = op.positions("k1")[-1]
    tiled = {role: is_partial(op, op.positions(role)[-1]) for role in ("m", "n", "k2")}
    return tiled | {"k1": extents[head] != size(op, head)}


def combined_mask_rules(
    op: Kernel, extents: Sequence[z3.ArithRef], staged: Mapping[str, z3.BoolRef]
) -> Iterator[Rule]:
    """`staged` says which of the key, the value and the weights go through shared memory."""
    partial = _partial_loops(op, extents)
    for name, role, advice in (
        ("key", "k1", "do not promote the key"),
        ("value", "n", "do not promote the value"),
        ("weights", "m", "use an MFMA with col_major, which keeps them in registers"),
    ):
        yield COMBINED_MASK(
            z3.Not(z3.And(partial["k2"], partial[role], staged[name])),
            f"IREE cannot pass the {name} through shared memory while both K2 and {role.upper()} end in a "
            f"partial tile: {advice}",
        )
    if any(each.result in op.operands[3:] for each in op.producers):
        yield COMPUTED_MASK(
            z3.Not(partial["k2"]),
            "IREE cannot compute the mask in a partial step along K2: use a step that divides K2, or do "
            "without intrinsics",
        )
    same_shape = extents[op.positions("k1")[-1]] == extents[op.positions("n")[-1]]
    yield COMBINED_MASK(
        z3.Not(z3.And(partial["k2"], partial["k1"], partial["n"], same_shape)),
        "the key and the value are padded to one shape, so in a partial step along K2 they share a mask "
        "that IREE cannot lay out: use a step that divides K2, or do without intrinsics",
    )


def shared_indices(op: Kernel, extents: Sequence[z3.ArithRef], sides: Mapping[str, z3.ArithRef]) -> Rule:
    """`sides` gives the intrinsics' side along m, n and k1, and along the keys in each matmul: qk and pv.

    Each partial loop has a mask for its elements, and one for its intrinsics.
    """
    m, n, k1, keys = (extents[op.positions(role)[-1]] for role in ("m", "n", "k1", "k2"))
    partial = _partial_loops(op, extents)

    def made_earlier(length: z3.ArithRef) -> z3.BoolRef:
        return z3.Or(
            [
                z3.And(partial[role], z3.Or(length == extent, length == extent / sides[role]))
                for role, extent in (("m", m), ("n", n), ("k1", k1))
            ]
        )

    # The mask of the keys' intrinsics is spread over each operand that has keys. Two operands share it
    # where they have as many intrinsics along the keys, and one size across them.
    rows = product(extents[at] for at in op.positions("m")[:-1]) * m
    uses = [
        (keys / sides["qk"], k1),
        (keys / sides["qk"], rows),
        (keys / sides["pv"], rows),
        (keys / sides["pv"], n),
    ]
    clashes = [
        z3.And(length == other_length, across == other_across, length > 1, made_earlier(length))
        for (length, across), (other_length, other_across) in combinations(uses, 2)
    ]
    knob = loop_knob(op, op.positions("k2")[-1])
    return SHARED_INDICES(
        z3.Not(z3.And(partial["k2"], z3.Or(made_earlier(keys), *clashes))),
        f"the last step along K2 is partial, and with {knob} = {{{knob}:,}} its mask has the length of "
        "another loop's, which IREE can fail to compile: use another step, or another tile along M",
    )
