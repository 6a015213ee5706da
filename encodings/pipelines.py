"""The pipelines that tilesat models."""

from functools import lru_cache
from importlib import import_module

from ..solver.access import exclusive
from ..solver.errors import UnsupportedError
from ..targets.target import Target
from .op import Op
from .pipeline import Encoding, Pipeline

# Each module is loaded when its pipeline is first asked for, which keeps start-up short.
PIPELINES = {
    "BaseVectorize": ".spirv.base_vectorize",
    "MatmulPromoteVectorize": ".spirv.matmul_promote_vectorize",
    "CooperativeMatrixVectorize": ".spirv.cooperative_matrix_vectorize",
    "VectorDistribute": ".llvmgpu.vector_distribute",
    "TileAndFuse": ".llvmgpu.tile_and_fuse",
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
def encode(op: Op, targets: tuple[Target, ...], name: str) -> Encoding:
    pipeline = pipeline_named(name)
    for target in targets:
        if target.api not in pipeline.apis:
            raise UnsupportedError(
                f"{name} is modelled for {' and '.join(sorted(pipeline.apis))} targets, not for {target.name}"
            )
    with exclusive:
        return pipeline.encode(op, targets)
