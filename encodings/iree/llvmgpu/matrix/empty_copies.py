"""A copy that lies wholly in the padding, whose test NVIDIA's driver can miscompile."""

from collections.abc import Iterator

import z3

from .....solver.problem import Kind, Rule
from .....targets.target import Target
from ....rule_types import Evidence, RuleType
from ..copy_layout import vector_shape
from ..knobs import THREADS
from .tiling import Tiling

# The architectures that take the minimum of two pairs of 16-bit integers in one instruction, VIMNMX.
_WITH_PAIRED_MINIMUM = ("sm_90", "sm_100", "sm_103")

EMPTY_COPY = RuleType(
    id="padding-range/empty-copy",
    kind=Kind.SCOPE,
    reason=(
        "A thread computes a padded producer in a loop, which it skips if its vector starts past the row's "
        "end. LLVM at times tests that with a 16-bit minimum, and NVIDIA's compiler for sm_90 and sm_100 "
        "then makes every thread skip. When LLVM does so is not modelled: `tune` looks for it in the PTX."
    ),
    source="Wrong results on an H200 under driver 580. ptxas 12.8 to 13.0 have the fault, and 13.4 has not",
    evidence=Evidence.CHOSEN,
    follows=("positive-size", "workgroup-subgroups"),
)


def miscompiles_narrow_minimum(target: Target) -> bool:
    """Whether its driver can get wrong a test of a 16-bit minimum or maximum against its own bound."""
    return target.api == "cuda" and target.device.architecture in _WITH_PAIRED_MINIMUM


def empty_copy_rules(tiling: Tiling, target: Target) -> Iterator[Rule]:
    for producer in tiling.op.producers if miscompiles_narrow_minimum(target) else ():
        row = tiling.axes[producer.result.loops[-1]]
        vector = vector_shape(tiling.tile_of(producer.result), THREADS.variable, producer.result.element)[0]
        yield EMPTY_COPY(
            z3.Or(row.extent <= row.size, row.extent - vector < row.size),
            f"a fused op computes rows of {{size:,}} that are padded to {{extent:,}}, and NVIDIA's driver "
            f"may miscompile such a copy: make {row.knob} smaller",
            shows={"size": row.size, "extent": row.extent},
        )
