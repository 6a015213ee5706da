"""TileAndFuse pads the last tile of a loop with zeros, where the config has a `padding` list.

That list follows from the tiles, so it is no knob: tilesat writes it wherever a tile is partial.
"""

from collections.abc import Iterator
from typing import Self

import attrs
import z3

from .....solver.errors import UnsupportedError
from .....solver.problem import Fact, Kind, Rule, Values
from .....solver.smt.integers import choose
from ....dynamic import not_a_multiple
from ....kernels.kernel import Kernel
from ....parts import Part, as_written, ceil_div, power_of_two
from ....rule_types import Evidence, RuleType
from ...config import Setting
from ...release import IREE
from ..knobs import PROMOTE
from .intrinsics import INTRINSICS, chosen, is_sparse
from .notation import MatrixReader
from .tiling import Axis, Tiling, has_partial_tile, intrinsic_side

PADDED = Fact("padding", True)
SHRINKS_IMAGE = Fact("padding_conv_shrinks_image")
_SOURCE = "IREE's ConfigUtils.cpp and GPUPadOperands.cpp"

MATCHES_TILES = RuleType(
    id="padding-matches-tiles",
    kind=Kind.CONTRACT,
    reason="Padding gives every tile one static shape only if it rounds each loop up to its tile.",
    source=_SOURCE,
    evidence=Evidence.SOURCE,
)
UNPADDED = RuleType(
    id="tile-divides-loop/unpadded",
    kind=Kind.CONTRACT,
    reason=(
        "Intrinsics need tiles of one static shape. A last, partial tile makes the shape dynamic, unless "
        "the config pads it."
    ),
    source=_SOURCE,
    evidence=Evidence.SOURCE,
    follows=("positive-size",),
)
PADDING_RANGE = RuleType(
    id="padding-range",
    kind=Kind.SCOPE,
    reason=(
        "IREE never pads a loop that common tiles divide. Taking in every padded tile would bury the "
        "useful configs of such a shape."
    ),
    source="IREE's ConfigUtils.cpp",
    evidence=Evidence.CHOSEN,
    follows=("positive-size",),
)
PADDING_PROMOTION = RuleType(
    id="padding-promotion",
    kind=Kind.SCOPE,
    reason=(
        "The copy to shared memory writes the zeros of the padding. Without it IREE allocates other "
        "buffers, which are not modelled."
    ),
    source=f"{IREE} on CUDA and HIP",
    evidence=Evidence.CHOSEN,
    follows=("positive-size",),
)
DYNAMIC_CONVOLUTION = RuleType(
    id="padded-dynamic-convolution",
    kind=Kind.COMPILER,
    reason=(
        "IREE makes the padded tensors of a convolution with static sizes, or before the dynamic size is "
        "known, and the compile fails."
    ),
    source=f"{IREE} on CUDA and HIP: GPUPadConvs.cpp",
    evidence=Evidence.SOURCE,
    follows=("positive-size", "tile-divides-loop"),
)
UNREAD_ROWS = RuleType(
    id="padded-image-shrinks",
    kind=Kind.COMPILER,
    reason=(
        "IREE pads a convolution's image to the size that the padded loops reach. Where the image has rows "
        "that no window reads, that size can be smaller than the image, and the compile fails."
    ),
    source=f"{IREE} on CUDA and HIP: GPUPadConvs.cpp",
    evidence=Evidence.OBSERVED,
    follows=("positive-size", "tile-divides-loop"),
)


@attrs.frozen
class Spelling:
    """Which keys pad an op. A convolution can be padded as a whole, by padding_conv."""

    key: str
    # Of an implicit GEMM, which may have both keys: the role of each loop of its convolution.
    convolution_roles: tuple[str, ...] = ()
    # And for each loop along which its image has unread rows: the loop, its stride, and those rows.
    unread_rows: tuple[tuple[int, int, int], ...] = ()

    @classmethod
    def of_implicit_gemm(cls, convolution: Kernel) -> Self:
        strides = {at: stride for index in convolution.lhs.indices for at, stride in index}
        unread = tuple((at, strides[at], rows) for at, rows in convolution.unread_rows)
        return cls("padding", tuple(loop.role for loop in convolution.loops), unread)

    @property
    def keys(self) -> tuple[str, ...]:
        return (self.key, "padding_conv") if self.convolution_roles else (self.key,)


def rules(tiling: Tiling, spelling: Spelling) -> Part:
    part = Part((rule for axis in tiling.axes for rule in _axis_rules(tiling.op, axis)), facts=[PADDED])
    for axis in tiling.axes:
        stray = Fact(f"stray_padding_{axis.name}", False)
        rule = MATCHES_TILES(
            z3.Not(stray.variable),
            f"the padding of {axis.name.upper()} must be its tile in elements, {{extent:,}}",
            shows={"extent": axis.extent},
        )
        part += Part([rule], facts=[stray])
    if tiling.op.is_dynamic and spelling.key == "padding_conv":
        rule = DYNAMIC_CONVOLUTION(
            z3.Not(has_partial_tile(tiling.axes)),
            f"{IREE} cannot pad a convolution that has a dynamic size: "
            "use a tile of 1 on the dynamic loop, and tiles that divide the others",
        )
        part += Part([rule])
    if spelling.key == "padding_conv":
        part += Part(_unread_row_rules(tiling))
    if spelling.unread_rows:
        part += as_written(
            UNREAD_ROWS,
            SHRINKS_IMAGE,
            f"no window reads the image's last elements, so {IREE} cannot pad it: leave padding_conv out",
        )
    return part + as_written(
        MATCHES_TILES,
        Fact("bad_padding_length"),
        f"padding must have {len(tiling.axes)} entries, one for each loop",
    )


def _unread_row_rules(tiling: Tiling) -> Iterator[Rule]:
    added = {axis.at: ceil_div(axis.size, axis.extent) * axis.extent - axis.size for axis in tiling.axes}
    for loop, unread in tiling.op.unread_rows:
        for index in (each for each in tiling.op.lhs.indices if loop in dict(each)):
            name = tiling.op.names[loop].upper()
            growth = z3.Sum([added[at] * stride for at, stride in index])
            yield UNREAD_ROWS(
                z3.Implies(has_partial_tile(tiling.axes), growth >= unread),
                f"no window reads the last {unread} of the image's elements along {name}, "
                f"so {IREE} cannot pad it: use tiles that divide every loop, or an implicit GEMM",
            )


def _axis_rules(op: Kernel, axis: Axis) -> Iterator[Rule]:
    padded, loop, bounds = PADDED.variable, axis.name.upper(), op.loops[axis.at].dynamic
    uneven, shows = not_a_multiple(op, axis.at, axis.extent)
    if bounds and bounds.divisor > 1:
        uneven, shows = f"{loop} is dynamic, so TileAndFuse takes it for no multiple of", {}
    uneven += f" {axis.knob} = {{{axis.knob}:,}}"
    if axis.in_intrinsics:
        uneven += " intrinsics, {extent:,} elements"
    shows = {"extent": axis.extent, **shows}
    yield UNPADDED(z3.Or(padded, axis.whole), f"{uneven}, and the config has no padding", shows=shows)
    if bounds:
        useful, why = power_of_two(axis.extent), "a dynamic loop is padded only to a power of two"
    elif axis.native is None or axis.batch:
        # IREE rounds a loop up to 128, or a short one to 32, and takes a tile that divides the result.
        step = choose(axis.size > 128, 128, choose(axis.size > 32, 32, 1))
        in_pairs = z3.And(axis.size <= 32, axis.extent == 2, not axis.batch)  # as it also takes odd rows
        useful = z3.Or(ceil_div(axis.size, step) * step % axis.extent == 0, in_pairs, _is_native(axis))
        why = "an outer loop is padded only as IREE pads it: to a multiple of 128 or 32, or a short one to 2"
    else:
        useful, why = axis.size % 128 != 0, "a multiple of 128 is not padded"
        if axis.in_intrinsics:  # for a sparse intrinsic, IREE takes a step that is twice a short K
            useful = z3.Or(useful, z3.And(chosen(is_sparse), axis.extent == 2 * axis.size))
    yield PADDING_RANGE(
        z3.Or(z3.Not(padded), axis.whole, useful), f"{uneven}; in tilesat's model {why}", shows=shows
    )
    yield PADDING_PROMOTION(
        z3.Or(z3.Not(padded), axis.whole, z3.And(PROMOTE["lhs"].variable, PROMOTE["rhs"].variable)),
        f"padding {loop} is modelled only where lhs and rhs are both promoted",
    )


def _is_native(axis: Axis) -> z3.BoolRef:
    return z3.BoolVal(False) if axis.native is None else axis.extent == axis.native


def _extents(op: Kernel, values: Values) -> tuple[int, ...]:
    """Each loop's tile in elements: the list that `padding` holds."""
    k = INTRINSICS[str(values["intrinsic"])].k
    return tuple(
        int(values[f"tile_{name}"]) * (k if intrinsic_side(op, at) == "k" else 1)
        for at, name in enumerate(op.names)
    )


def settings(op: Kernel, values: Values, spelling: Spelling) -> dict[str, Setting]:
    tiles = _extents(op, values)
    return {spelling.key: tiles} if any(_partial(op, tiles)) else {}


def _partial(op: Kernel, tiles: tuple[int, ...]) -> list[bool]:
    return [
        tile > 0 and (1 if loop.dynamic else loop.size) % tile != 0
        for loop, tile in zip(op.loops, tiles, strict=True)
    ]


def read(reader: MatrixReader, spelling: Spelling) -> None:
    op, key = reader.op, spelling.key
    given, tiles = key in reader.config.lowering, _extents(op, reader.values)
    partial = _partial(op, tiles)
    if any(partial) and not given:
        reader.put("padding", False, "lowering", "workgroup")
    elif given and len(reader.integers(key)) != len(op.loops):
        reader.put("bad_padding_length", 1, "lowering", key)
    elif given:
        staged = reader.values[PROMOTE["lhs"].name] and reader.values[PROMOTE["rhs"].name]
        for at, multiple, place in reader.entries(key):
            # Where the tile is whole already, any of its divisors adds nothing either.
            adds_nothing = not partial[at] and multiple >= 1 and tiles[at] % multiple == 0
            # A sum may be padded by whole steps, as IREE pads it for a blocked intrinsic.
            adds_steps = (
                staged
                and not op.loops[at].parallel
                and 0 < tiles[at] < multiple
                and multiple % tiles[at] == 0
            )
            if not (multiple == tiles[at] or adds_nothing or adds_steps):
                reader.put(f"stray_padding_{op.names[at]}", True, *place)
    if spelling.convolution_roles and "padding_conv" in reader.config.lowering:
        parallel = [tile for tile, loop in zip(tiles, op.loops, strict=True) if loop.parallel]
        summed = [tiles[-1] if role == "ic" else 0 for role in spelling.convolution_roles[len(parallel) :]]
        usual, listed = [*parallel, *summed], reader.integers("padding_conv")
        if len(listed) != len(usual) or any(
            each not in (0, own) for each, own in zip(listed, usual, strict=True)
        ):
            raise UnsupportedError(
                f"padding_conv is modelled as IREE writes it, here {usual}, or with zeros in it"
            )
        for at, stride, unread in spelling.unread_rows:
            if listed[at] and -op.loops[at].size % listed[at] * stride < unread:
                reader.put(SHRINKS_IMAGE.name, 1, "lowering", "padding_conv")
