"""Ops of a matcher that IREE 3.14 no longer parses, and how they are spelled today."""

import re
from collections.abc import Iterable

from ....encodings.kernels.layouts import LAYOUTS
from ..kernels.module import indexing_maps
from ..syntax.operations import Operation, Part
from ..syntax.source import Span

_MAPS_IN_BRACES = re.compile(r"\s*,?\s*\{\s*(indexing_maps\s*=.*?)\s*\}", re.DOTALL)


def respellings(part: Part, steps: Iterable[Operation]) -> dict[Span, str]:
    edits = {}
    for op in (each for step in steps for each in (step, *step.walk())):
        if part.source[op.name_span].startswith('"'):
            continue
        name = op.name.removeprefix("linalg.")
        if name in LAYOUTS and "_transpose_" in name:
            kernel = LAYOUTS[name].kernel([1] * len(LAYOUTS[name].roles), ["f32"] * 3)
            maps = indexing_maps(range(len(kernel.loops)), kernel.tensors)
            edits[op.name_span] = f"{op.name.partition('_transpose_')[0]} {maps}"
        elif op.name.startswith("transform.iree.match.") and not op.regions:
            for found in _MAPS_IN_BRACES.finditer(part.source.code, *op.inside):
                edits[Span(*found.span())] = f", {found[1]}"
    return edits
