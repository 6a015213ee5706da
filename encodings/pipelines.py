"""The pipelines that tilesat models."""

from functools import lru_cache
from importlib import import_module

import attrs

from ..solver.errors import UnsupportedError
from ..solver.smt.access import exclusive
from ..targets.target import Target
from .kernels.kernel import Kernel
from .kernels.rewrites import with_own_loops
from .pipeline import Encoding, Pipeline
from .rewrite_warnings import rewrite_warnings

# Each module is loaded when its pipeline is first asked for, which keeps start-up short.
PIPELINES = {
    "BaseVectorize": ".spirv.base_vectorize",
    "MatmulPromoteVectorize": ".spirv.matmul_promote_vectorize",
    "CooperativeMatrixVectorize": ".spirv.cooperative_matrix_vectorize",
    "VectorDistribute": ".llvmgpu.matrix.vector_distribute",
    "TileAndFuse": ".llvmgpu.matrix.tile_and_fuse",
}


def pipeline_named(name: str) -> Pipeline:
    if name not in PIPELINES:
        raise UnsupportedError(f"the pipeline {name} is not modelled; these are: {', '.join(PIPELINES)}")
    with exclusive:
        pipeline: Pipeline = import_module(PIPELINES[name], __package__).PIPELINE
    return pipeline


def pipelines_for(targets: tuple[Target, ...]) -> tuple[str, ...]:
    """The pipelines that compile for each of these targets."""
    return tuple(name for name in PIPELINES if {t.api for t in targets} <= pipeline_named(name).apis)


@lru_cache(maxsize=256)
def encode(op: Kernel, targets: tuple[Target, ...], name: str) -> Encoding:
    pipeline = pipeline_named(name)
    for target in targets:
        if target.api not in pipeline.apis:
            raise UnsupportedError(
                f"{name} is modelled for {' and '.join(sorted(pipeline.apis))} targets, not for {target.name}"
            )
    kernel = with_own_loops(op)
    _require_plain(kernel)
    with exclusive:
        encoding = pipeline.encode(kernel, targets)
        warnings = tuple(rewrite_warnings(op, targets[0].api))
    problem = attrs.evolve(encoding.problem, rules=(*encoding.problem.rules, *warnings))
    return attrs.evolve(encoding, problem=problem, kernel=kernel, origin=(op, targets, name))


def _require_plain(kernel: Kernel) -> None:
    for neighbour in kernel.neighbours:
        raise UnsupportedError(
            f"its dispatch also holds the {neighbour.description}, and that is not modelled"
        )
    causes = {
        f"{kernel.family} is not modelled": len(kernel.contractions) != 1,
        "dynamic shapes are not modelled": kernel.is_dynamic,
        "a fused producer is not modelled": kernel.producers,
        "a second reduction is not modelled": kernel.reductions,
        "several results are not modelled": kernel.stored[1:],
        "grouped and 3-D convolutions are not modelled": kernel.positions("g", "od"),
    }
    for cause in filter(causes.get, causes):
        raise UnsupportedError(cause)
